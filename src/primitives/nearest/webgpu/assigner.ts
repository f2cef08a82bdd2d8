// Chooses among the kernels that assign rows. They all give the same assignments, so the choice is about time alone.
import directSource from '../../../../shaders/nearest/assign-direct.wgsl'
import type {Commands, Read} from '../../../backends/webgpu/commands.ts'
import type {Gpu} from '../../../backends/webgpu/gpu.ts'
import {UserError} from '../../../core/errors.ts'
import type {Assign, AssignBuffers, Filter, Follower} from './filter.ts'
import {narrowFilter} from './narrow.ts'
import {ANCHORS_SOURCE, type GpuPoints, type Shader} from './points.ts'
import {tensorFilter} from './tensor.ts'

export const MAX_DIRECT_TILE = 24

/** Each tile of anchors reads the rows again. Wide rows do not stay in the cache, so they get larger tiles. */
export function directShader({featureCount}: GpuPoints, k = 1): Shader {
  const [ROWS, TILE] = featureCount <= 64 || k <= 8 ? [4, 8] : k > 16 && k <= 24 ? [2, MAX_DIRECT_TILE] : [4, 16]
  return {label: 'assign-direct', sources: [ANCHORS_SOURCE, directSource], constants: {ROWS, TILE}}
}

const COUNTER_BYTES = 12
/** Rows × anchors × features that the direct kernel does in about the time that a filter takes to compile. */
const WORK_WORTH_COMPILING = 4e11
/** Below these, a filter's fixed costs for each row outweigh the arithmetic that it saves. */
const MIN_NARROW_FEATURES = 8
const MIN_TENSOR_FEATURES = 8
const MIN_TENSOR_K = 48
/** A filter that left too many run-offs sits out this many passes. */
const BENCHED_PASS_COUNT = 32

/** By device, then by shader: the work done without it, and whether it has been compiled. */
const ledgers = new WeakMap<Gpu, Map<string, {work: number; isReady: boolean}>>()

/**
 * For tests and benchmarks, GPUMINE_KMEANS_KERNEL names a kernel to use wherever it can run. `eager` leaves the choice
 * as it is, but compiles a filter at once.
 */
function chooseFilter(points: GpuPoints, k: number, forced?: string, follower?: Follower): Filter | undefined {
  if (forced === 'direct') return undefined
  if (forced === 'narrow') return narrowFilter(points, k, follower)
  if (forced === 'tensor') return tensorFilter(points, k)
  if (forced && forced !== 'eager') {
    const cure = 'Set it to direct, narrow, tensor or eager, or unset it.'
    throw new UserError(`GPUMINE_KMEANS_KERNEL is "${forced}".`, {code: 'bad-flag', cure})
  }
  const {featureCount, chunk} = points
  if (chunk.gpu.isSoftware) return undefined
  if (k >= MIN_TENSOR_K) return featureCount >= MIN_TENSOR_FEATURES ? tensorFilter(points, k) : undefined
  return featureCount >= MIN_NARROW_FEATURES ? narrowFilter(points, k, follower) : undefined
}

/** Assigns one chunk's rows to k anchors. */
export class Assigner {
  private readonly buffers: AssignBuffers
  private readonly points: GpuPoints
  private readonly k: number
  private readonly forced = process.env.GPUMINE_KMEANS_KERNEL
  private filter?: Filter
  private filtered?: Assign
  private direct?: Assign
  private benchedCount = 0

  constructor(points: GpuPoints, k: number, anchors: GPUBuffer, follower?: Follower) {
    const {chunk} = points
    this.points = points
    this.k = k
    this.filter = chooseFilter(points, k, this.forced, follower)
    this.buffers = {
      anchors,
      anchorCount: chunk.buffer('index count', Uint32Array.of(k)),
      counters: chunk.buffer('run-offs', COUNTER_BYTES),
      assignments: points.byRow('assignments'),
    }
  }

  /** Starts the commands that assign every row. Add to them, and end them with `finish`. */
  async begin(anchors: Float32Array): Promise<Commands> {
    const assign = (await this.usableFilter(anchors)) ?? (this.direct ??= await this.prepareDirect())
    const {chunk} = this.points
    chunk.gpu.write(this.buffers.anchors, this.points.padded(anchors))
    const commands = chunk.commands()
    assign(commands, anchors)
    return commands
  }

  async finish(commands: Commands, ...reads: Read[]): Promise<{results: ArrayBuffer[]; runOffCount: number}> {
    const {counters} = this.buffers
    const [counts, ...results] = await commands.finish({buffer: counters, bytes: COUNTER_BYTES}, ...reads)
    const [runOffCount, low, high] = new Uint32Array(counts)
    const {chunk} = this.points
    if (runOffCount > 0) chunk.gpu.write(counters, new Uint8Array(COUNTER_BYTES))
    const limit = (this.filter?.maxRunOffDistancesPerRow ?? 0) * chunk.rowCount
    if (low + high * 2 ** 32 > limit && (!this.forced || this.forced === 'eager'))
      this.benchedCount = BENCHED_PASS_COUNT
    return {results, runOffCount}
  }

  private async usableFilter(anchors: Float32Array): Promise<Assign | undefined> {
    if (!this.filter || this.benchedCount-- > 0) return undefined
    if (!this.filtered && (this.forced || this.isWorthUsing(this.filter))) {
      this.filtered = await this.filter.prepare(this.buffers, anchors)
      if (!this.filtered) this.filter = undefined
    }
    return this.filtered
  }

  /** A filter is compiled once the direct kernel has spent as long as that takes, and waited for if one pass would. */
  private isWorthUsing({shaders}: Filter): boolean {
    const {points} = this
    const {gpu, rowCount} = points.chunk
    const ledger = ledgers.get(gpu) ?? new Map<string, {work: number; isReady: boolean}>()
    ledgers.set(gpu, ledger)
    const key = `${points.shapeKey} ${Object.values(shaders[0].constants ?? {}).join()}`
    const entry = ledger.get(key) ?? {work: 0, isReady: false}
    ledger.set(key, entry)
    const work = rowCount * this.k * points.featureCount
    entry.work += work
    if (entry.isReady || entry.work < WORK_WORTH_COMPILING) return entry.isReady
    // A failure shows when the shader is used.
    void Promise.allSettled(shaders.map((shader) => points.compile(shader))).then(() => (entry.isReady = true))
    return work >= WORK_WORTH_COMPILING
  }

  private async prepareDirect(): Promise<Assign> {
    const {anchors, anchorCount, assignments} = this.buffers
    const kernel = await this.points.bind(directShader(this.points, this.k), [anchors, anchorCount, assignments])
    return (commands) => void commands.dispatch(kernel, Math.ceil(this.points.chunk.rowCount / 256))
  }
}
