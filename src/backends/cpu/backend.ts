import {availableParallelism} from 'node:os'
import {type Backend, type BackendOptions, DEFAULT_STATE_BYTES_PER_ROW, type ShardShape} from '../../core/backend.ts'
import {EventLoopTurns} from '../../core/event-loop-turns.ts'
import {hostBudget} from '../budget.ts'
import type {ChunkHandle} from '../chunk.ts'
import type {KernelTable} from '../kernel-table.ts'
import {ChunkedShard, spreadUnits} from '../shard.ts'
import {CpuChunk} from './chunk.ts'
import {ComputeThread} from './thread.ts'

/** WebAssembly arithmetic is the same on every processor, so all CPU workers are alike. */
export const CPU_DEVICE = 'CPU (WebAssembly SIMD)'

/** A thread takes about 20 ms to start, so each must have this much to do. Less runs on the calling thread. */
const MIN_BYTES_PER_THREAD = 2 ** 20
const MIN_OPERATIONS_PER_THREAD = 2e7
/** Leaves most of a 4 GiB WebAssembly memory to the kernels. */
const MAX_CHUNK_BYTES = 2 ** 30
const MAX_BUSY_MS = 20

/** A chunk on the calling thread. */
export class InlineChunk extends CpuChunk {
  private readonly turns = new EventLoopTurns(MAX_BUSY_MS)

  override async run(name: string, parameters: unknown, blockId?: number): Promise<unknown> {
    const result = await super.run(name, parameters, blockId)
    await this.turns.takeIfDue()
    return result
  }
}

export function cpuRowCosts(shape: ShardShape): {bytesPerRow: number; maxChunkRowCount: number} {
  const bytesPerRow =
    (shape.width + (shape.viewWidth ?? 0)) * 4 + (shape.stateBytesPerRow ?? DEFAULT_STATE_BYTES_PER_ROW)
  return {bytesPerRow, maxChunkRowCount: Math.floor(MAX_CHUNK_BYTES / bytesPerRow)}
}

export function openCpu(
  kernels: KernelTable<CpuChunk>,
  {threads: threadLimit = availableParallelism(), hostMemoryBytes}: BackendOptions,
): Backend {
  const memory = hostBudget(hostMemoryBytes)
  const threads: ComputeThread[] = []
  let nextThread = 0

  /** Successive shards start on successive threads, so that a stream of one-block shards uses them all. */
  function claimLanes(wanted: number): {
    laneCount: number
    open: (width: number, rows: number, lane: number) => ChunkHandle
  } {
    if (wanted < 1) return {laneCount: 1, open: (width, rowCapacity) => new InlineChunk(width, rowCapacity, kernels)}
    const laneCount = Math.min(threadLimit, Math.floor(wanted))
    const first = nextThread++
    const open = (width: number, rowCapacity: number, lane: number): ChunkHandle =>
      (threads[(first + lane) % threadLimit] ??= new ComputeThread()).openChunk(width, rowCapacity)
    return {laneCount, open}
  }

  return {
    info: {backend: 'cpu', device: CPU_DEVICE, isGpu: false, warnings: []},
    openShard(shape) {
      const {bytesPerRow, maxChunkRowCount} = cpuRowCosts(shape)
      const rowsPerThread = Math.max(MIN_BYTES_PER_THREAD / bytesPerRow, shape.leastRowsPerThread ?? 0)
      const {laneCount, open} = claimLanes(shape.expectedRowCount / rowsPerThread)
      return new ChunkedShard(shape, {
        kernels,
        laneCount,
        bytesPerRow,
        maxChunkRowCount,
        memory,
        openChunk: async (rowCapacity, lane) => open(shape.width, rowCapacity, lane),
      })
    },
    openUnits(operationCount) {
      const {laneCount, open} = claimLanes(operationCount / MIN_OPERATIONS_PER_THREAD)
      return spreadUnits(kernels, laneCount, (lane) => open(0, 0, lane))
    },
    async close() {
      await Promise.all(threads.splice(0).map((thread) => thread.close()))
    },
  }
}
