import type {KernelSources} from '../backends/kernel-sources.ts'
import type {Fleet} from '../core/fleet.ts'
import type {JobOptions} from '../core/job.ts'
import {Run} from '../core/run.ts'

/** Opens a fleet for one job, and closes it however the job ends. */
export async function withFleet<Result>(
  kernels: KernelSources,
  options: JobOptions,
  job: (fleet: Fleet, run: Run) => Promise<Result>,
): Promise<Result> {
  const run = new Run(options)
  const {openFleet} = await import('./open.ts')
  const fleet = await openFleet(kernels, options)
  try {
    return await job(fleet, run)
  } finally {
    await fleet.close()
  }
}
