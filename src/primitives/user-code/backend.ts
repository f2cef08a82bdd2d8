import type {KernelSources} from '../../backends/kernel-sources.ts'
import type {Fleet} from '../../core/fleet.ts'
import type {JobOptions} from '../../core/job.ts'
import type {Run} from '../../core/run.ts'
import {withFleet} from '../../fleet/job.ts'
import {userFault} from './module.ts'

/** `withFleet` for a user's file. If it `lacks` some WGSL, which this names, `auto` means the CPU. */
export async function withFleetFor<Result>(
  {file, lacks}: {file: string; lacks?: string},
  kernels: KernelSources,
  options: JobOptions,
  job: (fleet: Fleet, run: Run) => Promise<Result>,
): Promise<Result> {
  if (lacks === undefined || (options.backend ?? 'auto') !== 'auto') {
    return withFleet(kernels, {...options, checksIndices: true}, job)
  }
  if (options.requireGpu) {
    throw userFault(file, undefined, `it has no ${lacks}, so --require-gpu cannot be met.`, 'Add `wgsl` to the file.')
  }
  return withFleet(kernels, {...options, backend: 'cpu', gpus: undefined}, (fleet, run) => {
    run.note('no-wgsl', `${file} has no ${lacks}, so it runs on the CPU.`)
    return job(fleet, run)
  })
}
