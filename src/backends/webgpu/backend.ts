import type {BlockRows} from '../../core/table.ts'
import {Room} from './room.ts'
import {type Backend, type BackendOptions, DEFAULT_STATE_BYTES_PER_ROW, type ShardShape} from '../../core/backend.ts'
import {Budget, hostBudget} from '../budget.ts'
import type {KernelTable} from '../kernel-table.ts'
import {ChunkedShard, spreadUnits} from '../shard.ts'
import type {OwnAdapter} from './open-card.ts'
import {GpuChunk, type GpuContext, ROW_PADDING, rowBytesOf} from './chunk.ts'
import {Gpu} from './gpu.ts'
import {Uploader} from './uploader.ts'

const MEBIBYTE = 2 ** 20

/** A device that has failed makes any later step go wrong, each in its own way. Only the first failure tells the cause. */
class ExplainedChunk extends GpuChunk {
  private readonly explain = async (error: unknown): Promise<never> => {
    await this.gpu.check()
    throw error
  }

  override load(blocks: BlockRows[]): Promise<void> {
    return super.load(blocks).catch(this.explain)
  }

  override run(name: string, parameters: unknown, blockId?: number): Promise<unknown> {
    return super.run(name, parameters, blockId).catch(this.explain)
  }
}

/** Whatever fails here fails again, and is told, where the shader is used. */
function warmUp(context: GpuContext, shape: ShardShape, maxChunkRowCount: number): void {
  const {width, viewWidth, expectedRowCount, warmUps} = shape
  // A view's shaders are for another width.
  if (!warmUps || viewWidth) return
  const rowCount = Number.isFinite(expectedRowCount) ? Math.min(expectedRowCount, maxChunkRowCount) : 0
  const chunk = new GpuChunk(context, width, 0)
  void Promise.allSettled([
    ...warmUps.map(({name, parameters}) => chunk.run(name, {parameters, rowCount})),
    chunk.close(),
  ])
}

export async function openWebGpu(
  kernels: KernelTable<GpuChunk>,
  found: OwnAdapter,
  options: BackendOptions,
): Promise<Backend & {gpu: Gpu}> {
  const gpu = await Gpu.open(found)
  const hostMemory = hostBudget(options.hostMemoryBytes)
  const {gpuMemoryBytes = Infinity} = options
  const stagingBytes = MEBIBYTE * Math.max(1, Math.min(16, Math.floor(gpuMemoryBytes / 8 / MEBIBYTE)))
  const ownMemory = new Budget(Math.max(0, gpuMemoryBytes - stagingBytes))
  const memory = found.isSoftware && gpuMemoryBytes === Infinity ? hostMemory : ownMemory
  const context: GpuContext = {gpu, memory, kernels, uploader: new Uploader(gpu, stagingBytes)}
  await gpu.check().catch((error: unknown) => {
    gpu.close()
    throw error
  })
  const softwareWarning = {code: 'software-adapter', message: `WebGPU runs on ${found.name}, not on a GPU.`}

  return {
    gpu,
    info: {
      backend: 'webgpu',
      device: found.name,
      isGpu: !found.isSoftware,
      card: found.card?.index,
      warnings: found.isSoftware ? [softwareWarning] : found.warnings,
    },
    openShard(shape) {
      const {width, viewWidth = 0, stateBytesPerRow = DEFAULT_STATE_BYTES_PER_ROW} = shape
      const rowBytes = rowBytesOf(width) + rowBytesOf(viewWidth)
      // A chunk's state may lie in one buffer, as its rows do.
      const boundRowBytes = Math.max(rowBytesOf(Math.max(width, viewWidth)), stateBytesPerRow)
      const maxChunkRowCount = Math.floor(gpu.maxBindingBytes / boundRowBytes / ROW_PADDING) * ROW_PADDING
      warmUp(context, shape, maxChunkRowCount)
      const room = new Room(gpu)
      return new ChunkedShard(shape, {
        kernels,
        laneCount: 1,
        bytesPerRow: rowBytes + stateBytesPerRow,
        maxChunkRowCount,
        memory,
        overflowMemory: hostMemory,
        openChunk: (rowCapacity) =>
          room.tryChunk({rowBytes: rowCapacity * rowBytes, stateBytes: rowCapacity * stateBytesPerRow}, () =>
            new ExplainedChunk(context, width, rowCapacity).reserveView(viewWidth, rowCapacity),
          ),
        freeClaims: () => room.freeClaims(),
      })
    },
    openUnits: () => spreadUnits(kernels, 1, () => new ExplainedChunk(context, 0, 0)),
    close: async () => gpu.close(),
  }
}
