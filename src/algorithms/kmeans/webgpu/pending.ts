import source from '../../../../shaders/kmeans/take-changes.wgsl'
import grid from '../../../../shaders/shared/grid.wgsl'
import {Commands} from '../../../backends/webgpu/commands.ts'
import type {Gpu} from '../../../backends/webgpu/gpu.ts'
import {SerialQueue} from '../../../core/serial-queue.ts'
import {TOTAL_BYTES, TOTAL_WORDS} from '../../../primitives/fixed-point.ts'
import type {GpuPoints} from '../../../primitives/nearest/webgpu/points.ts'
import {sharedOnDevice} from '../../../primitives/nearest/webgpu/shared.ts'
import {type Changes, noChanges, takeChanges} from '../changes.ts'
import {totalsPerCluster} from '../kernels.ts'
import {readInPieces} from './pieces.ts'

/** Smaller totals are read whole, which spares a round trip. */
const MIN_PACKED_BYTES = 2 ** 19

/** Changes to the clusters' totals that the combiner has not had yet. A device's chunks all add to the same. */
export class PendingChanges {
  readonly buffer: GPUBuffer
  private readonly gpu: Gpu
  private readonly k: number
  private readonly clusterBytes: number
  private readonly packing?: {
    plans: GPUBuffer[]
    listed: GPUBuffer
    packed: GPUBuffer
    pipeline: Promise<GPUComputePipeline>
  }
  private readonly takes = new SerialQueue()
  private workingCount = 0
  private lastBytes = 0
  /** Fresh memory for a large model would cost more than reading it. */
  private memory?: {words: Uint32Array<ArrayBuffer>; step: string}

  static of({chunk, space}: GpuPoints, k: number, fit: string): PendingChanges {
    const clusterBytes = TOTAL_BYTES * totalsPerCluster(space)
    const key = `${fit} ${chunk.isStreamed}`
    return sharedOnDevice(
      chunk,
      'kmeans.pending',
      key,
      (buffer) => new PendingChanges(chunk.gpu, k, clusterBytes, buffer),
    )
  }

  private constructor(gpu: Gpu, k: number, clusterBytes: number, buffer: (label: string, bytes: number) => GPUBuffer) {
    this.gpu = gpu
    this.k = k
    this.clusterBytes = clusterBytes
    this.buffer = buffer('cluster sums', k * clusterBytes)
    if (k * clusterBytes < MIN_PACKED_BYTES) return
    this.packing = {
      plans: [buffer('listing plan', 12), buffer('packing plan', 12)],
      listed: buffer('changed clusters', 4 * (2 + k)),
      packed: buffer('changed sums', k * clusterBytes),
      pipeline: gpu.specialized('take-changes', {}, grid, source),
    }
    for (const [packs, plan] of this.packing.plans.entries())
      gpu.write(plan, Uint32Array.of(k, clusterBytes / TOTAL_BYTES, packs))
  }

  /** Runs work that submits changes. Of the chunks that work side by side, the last to end takes the changes of all. */
  async after(step: string, work: () => Promise<void>): Promise<Changes> {
    this.workingCount++
    let isLast = false
    await work().finally(() => (isLast = --this.workingCount === 0))
    return isLast ? this.takes.run(() => this.take(step)) : noChanges()
  }

  private async take(step: string): Promise<Changes> {
    const {gpu, k, clusterBytes, buffer, packing} = this
    if (!packing) {
      const [bytes] = await new Commands(gpu).finish({buffer, bytes: k * clusterBytes, clears: true})
      return takeChanges(new Uint32Array(bytes), k)
    }
    const {plans, listed, packed} = packing
    const pipeline = await packing.pipeline
    const commands = new Commands(gpu).clear(listed)
    for (const plan of plans) commands.dispatch(gpu.bind(pipeline, [plan, buffer, listed, packed]), k)
    const listing = commands.finish({buffer: listed, bytes: 4 * (2 + k)})
    // As many bytes as last time are read beside the list, which as a rule spares a round trip.
    const [totals, guessedBytes] = [this.memoryFor(step), this.lastBytes]
    const [[list]] = await Promise.all([listing, readInPieces(gpu, packed, totals, 0, guessedBytes)])
    const [count, isWide] = new Uint32Array(list)
    const wordCount = isWide ? TOTAL_WORDS : 2
    this.lastBytes = (count * clusterBytes * wordCount) / TOTAL_WORDS
    await readInPieces(gpu, packed, totals, guessedBytes, this.lastBytes)
    return {clusters: new Uint32Array(list, 8, count), totals: totals.subarray(0, this.lastBytes / 4), wordCount}
  }

  /** What an earlier take of the same step returned may not have been combined yet. */
  private memoryFor(step: string): Uint32Array {
    const {memory} = this
    this.memory = {
      words: memory && memory.step !== step ? memory.words : new Uint32Array((this.k * this.clusterBytes) / 4),
      step,
    }
    return this.memory.words
  }
}
