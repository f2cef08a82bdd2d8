import grid from '../shaders/shared/grid.wgsl'
import {ALL_KERNELS} from '../src/algorithms/index.ts'
import {openBackend} from '../src/backends/open.ts'
import {Commands} from '../src/backends/webgpu/commands.ts'
import type {Gpu} from '../src/backends/webgpu/gpu.ts'
import {specialize} from '../src/backends/webgpu/wgsl.ts'
import type {Backend, BackendOptions} from '../src/core/backend.ts'
import type {Fleet} from '../src/core/fleet.ts'
import {Member} from '../src/fleet/member.ts'
import {fleetOf} from '../src/fleet/open.ts'
import {WorkerService} from '../src/worker/service.ts'
import {median} from './harness.ts'
import readOnce from './read-once.wgsl'

export interface Bench {
  /** A plain run's fleet. */
  fleet: Fleet
  backend: Backend
  /** Present on `webgpu`. Set its `profileMs` for the time of each shader. */
  gpu?: Gpu
}

/** Opens one backend, with its device in reach for profiles and floors. */
export async function withBackend<Result>(
  options: BackendOptions,
  use: (bench: Bench) => Promise<Result>,
): Promise<Result> {
  const backend: Backend & {gpu?: Gpu} = await openBackend(ALL_KERNELS, options)
  const member = new Member({host: 'local'}, new WorkerService({openBackend: async () => backend}), {isLocal: true})
  const fleet = fleetOf(options, async () => ({members: [member]}), 1)
  try {
    return await use({fleet, backend, gpu: backend.gpu})
  } finally {
    await fleet.close()
    await backend.close()
  }
}

/** Bytes a millisecond of a shader that only reads: the floor of any pass. */
export async function readRate(gpu: Gpu): Promise<number> {
  const [bytes, passCount] = gpu.isSoftware ? [2 ** 24, 2] : [Math.min(2 ** 31 - 2 ** 20, gpu.maxBindingBytes), 20]
  const buffer = gpu.createBuffer('read floor', bytes)
  const sink = gpu.createBuffer('sink', 16)
  const sweeps = async (FILL: boolean, count: number): Promise<void> => {
    const kernel = gpu.bind(await gpu.pipeline('read-once', specialize({FILL}, grid, readOnce)), [
      buffer,
      FILL ? undefined : sink,
    ])
    const commands = new Commands(gpu)
    for (let pass = 0; pass < count; pass++) commands.dispatch(kernel, Math.ceil(bytes / 16_384))
    await commands.finish({buffer, bytes: 4})
  }
  await sweeps(true, 1)
  // By the device's own clock, because any wait on the host would lower the floor.
  const times: number[] = []
  while (times.length < 7) {
    const byShader = (gpu.profileMs = new Map<string, number>())
    await sweeps(false, passCount).finally(() => (gpu.profileMs = undefined))
    times.push(byShader.get('read-once') as number)
  }
  buffer.destroy()
  sink.destroy()
  return (bytes * passCount) / median(times)
}

/** Milliseconds on the device by shader, the longest first, each divided by `count`. */
export async function profile(gpu: Gpu, count: number, work: () => Promise<unknown>): Promise<string> {
  const times = (gpu.profileMs = new Map<string, number>())
  await work().finally(() => (gpu.profileMs = undefined))
  const ordered = [...times].sort((left, right) => right[1] - left[1])
  return ordered.map(([label, ms]) => `${label} ${(ms / count).toFixed(3)}`).join(', ')
}
