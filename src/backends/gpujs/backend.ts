import type {Backend, BackendOptions} from '../../core/backend.ts'
import {hostBudget} from '../budget.ts'
import {cpuRowCosts} from '../cpu/backend.ts'
import type {KernelTable} from '../kernel-table.ts'
import {ChunkedShard, spreadUnits} from '../shard.ts'
import type {Absence} from '../webgpu/adapter.ts'
import {GpuJsChunk} from './chunk.ts'
import {absenceOf, deviceOf, type FoundContext} from './context.ts'
import {GpuJs} from './gpujs.ts'

/** A GL context belongs to one thread, so everything runs on the caller's. */
export function openGpuJs(
  kernels: KernelTable<GpuJsChunk>,
  found: FoundContext | Absence,
  {hostMemoryBytes}: BackendOptions,
): Backend {
  const gpuJs = new GpuJs('context' in found ? found.context : undefined)
  const memory = hostBudget(hostMemoryBytes)
  const {device, isGpu} = deviceOf(found)
  const {reason, cure} = absenceOf(found)
  const warning = {code: 'software-adapter', message: `GPU.js does not run on a GPU, because ${reason}. ${cure}`}
  return {
    info: {backend: 'gpujs', device, isGpu, warnings: isGpu ? [] : [warning]},
    openShard: (shape) =>
      new ChunkedShard(shape, {
        kernels,
        laneCount: 1,
        ...cpuRowCosts(shape),
        memory,
        openChunk: async (rowCapacity) => new GpuJsChunk(gpuJs, shape.width, rowCapacity, kernels),
      }),
    openUnits: () => spreadUnits(kernels, 1, () => new GpuJsChunk(gpuJs, 0, 0, kernels)),
    close: () => gpuJs.close(),
  }
}
