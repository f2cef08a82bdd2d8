import {type Backend, type BackendOptions, DEFAULT_STATE_BYTES_PER_ROW} from '../../core/backend.ts'
import {Budget, hostBudget} from '../budget.ts'
import type {KernelTable} from '../kernel-table.ts'
import {ChunkedShard, spreadUnits} from '../shard.ts'
import type {FoundAdapter} from './adapter.ts'
import {GpuChunk, type GpuContext, ROW_PADDING} from './chunk.ts'
import {Gpu} from './gpu.ts'
import {Uploader} from './uploader.ts'

const MEBIBYTE = 2 ** 20
/** Left free on the device for models, and for the chunks through which rows are streamed. */
const HEADROOM_BYTES = 384 * MEBIBYTE

/** WebGPU does not tell how much memory is free, so this asks for the chunk and its headroom, and listens for a refusal. */
async function tryChunk(
  context: GpuContext,
  width: number,
  rowCapacity: number,
  stateBytes: number,
): Promise<GpuChunk | undefined> {
  const {gpu} = context
  gpu.device.pushErrorScope('out-of-memory')
  const chunk = new GpuChunk(context, width, rowCapacity)
  if (chunk.rows.size > HEADROOM_BYTES / 3) {
    gpu.createBuffer('headroom', Math.min(gpu.maxBindingBytes - 16, HEADROOM_BYTES + stateBytes)).destroy()
  }
  if (!(await gpu.device.popErrorScope())) return chunk
  await chunk.close()
  return undefined
}

export async function openWebGpu(
  kernels: KernelTable<GpuChunk>,
  found: FoundAdapter,
  options: BackendOptions,
): Promise<Backend & {gpu: Gpu}> {
  const gpu = await Gpu.open(found)
  const hostMemory = hostBudget(options.hostMemoryBytes)
  const {gpuMemoryBytes = Infinity} = options
  const stagingBytes = MEBIBYTE * Math.max(1, Math.min(16, Math.floor(gpuMemoryBytes / 8 / MEBIBYTE)))
  const ownMemory = new Budget(Math.max(0, gpuMemoryBytes - stagingBytes))
  const memory = found.isSoftware && gpuMemoryBytes === Infinity ? hostMemory : ownMemory
  const context: GpuContext = {gpu, memory, kernels, uploader: new Uploader(gpu, stagingBytes)}
  const softwareWarning = {code: 'software-adapter', message: `WebGPU runs on ${found.name}, not on a GPU.`}

  return {
    gpu,
    info: {
      backend: 'webgpu',
      device: found.name,
      isGpu: !found.isSoftware,
      warnings: found.isSoftware ? [softwareWarning] : [],
    },
    openShard(shape) {
      const rowBytes = Math.ceil(shape.width / 4) * 16
      const {stateBytesPerRow = DEFAULT_STATE_BYTES_PER_ROW} = shape
      // A chunk's state may lie in one buffer, as its rows do.
      const boundRowBytes = Math.max(rowBytes, stateBytesPerRow)
      return new ChunkedShard(shape, {
        kernels,
        laneCount: 1,
        bytesPerRow: rowBytes + stateBytesPerRow,
        maxChunkRowCount: Math.floor(gpu.maxBindingBytes / boundRowBytes / ROW_PADDING) * ROW_PADDING,
        memory,
        overflowMemory: hostMemory,
        openChunk: (rowCapacity) => tryChunk(context, shape.width, rowCapacity, rowCapacity * stateBytesPerRow),
      })
    },
    openUnits: () => spreadUnits(kernels, 1, () => new GpuChunk(context, 0, 0)),
    close: async () => gpu.close(),
  }
}
