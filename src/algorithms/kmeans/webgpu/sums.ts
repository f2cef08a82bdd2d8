import followSource from '../../../../shaders/kmeans/follow-moves.wgsl'
import movesSource from '../../../../shaders/kmeans/moves.wgsl'
import source from '../../../../shaders/kmeans/sum-moves.wgsl'
import localTotals from '../../../../shaders/shared/local-totals.wgsl'
import totalsSource from '../../../../shaders/shared/totals.wgsl'
import type {Commands, Read} from '../../../backends/webgpu/commands.ts'
import type {BoundKernel} from '../../../backends/webgpu/gpu.ts'
import {TOTAL_BYTES} from '../../../primitives/fixed-point.ts'
import type {Follower} from '../../../primitives/nearest/webgpu/filter.ts'
import type {GpuPoints, Shader} from '../../../primitives/nearest/webgpu/points.ts'
import {totalsPerCluster} from '../kernels.ts'

const MOVES_SOURCES = [totalsSource, localTotals, movesSource]

const ROUND_ROWS = 1024
/** The shader's list of moves takes 8 KiB of workgroup memory, and a total 8 bytes. */
const LIST_BYTES = 8 * ROUND_ROWS + 16
const LOCAL_TOTAL_COUNTS = [1100, 3000]
/** More rounds mean fewer flushes, until there are too few workgroups to fill the device. */
const MIN_WORKGROUP_COUNT = 2000

/** All the totals lie in workgroup memory if they fit, or else those of a slice of the features, or else none. */
function sumsShader({featureCount, chunk, space}: GpuPoints, k: number): Shader {
  const room = (chunk.gpu.device.limits.maxComputeWorkgroupStorageSize - LIST_BYTES) / 8
  const lanes = Math.min(32, 2 ** Math.ceil(Math.log2(featureCount)))
  const fitting = (count: number): number | undefined =>
    LOCAL_TOTAL_COUNTS.find((size) => count <= size && size <= room)
  const whole = fitting(k * totalsPerCluster(space))
  const localCount = whole ?? fitting(k * (lanes + 2))
  return {
    label: 'sum-moves',
    sources: [...MOVES_SOURCES, source],
    constants: {
      LOCAL: localCount !== undefined,
      LOCAL_FEATURES: localCount === whole ? featureCount : lanes,
      LOCAL_TOTALS: localCount ?? 1,
      ROW_LANES: lanes,
    },
  }
}

let madeCount = 0

/** The sums of k clusters. They stay on the device, and only the rows that moved change them. */
export class ClusterSums implements Follower {
  readonly key: string
  readonly shader: Shader
  readonly workgroupBytes: number
  readonly buffers: GPUBuffer[]
  readonly totals: Read
  /** For each row, one more than the cluster that it is counted in, or 0. */
  private readonly summed: GPUBuffer
  private readonly points: GpuPoints
  private readonly summing: Shader
  private readonly plan: GPUBuffer
  private readonly workgroupCount: number
  private kernel?: BoundKernel
  private latest?: Commands

  static of(points: GpuPoints, k: number): ClusterSums {
    return points.chunk.cached('kmeans.sums', `${points.space.key} ${k}`, () => new ClusterSums(points, k))
  }

  private constructor(points: GpuPoints, k: number) {
    const {chunk} = points
    const totalCount = k * totalsPerCluster(points.space)
    const bytes = TOTAL_BYTES * totalCount
    const allRounds = Math.ceil(chunk.rowCount / ROUND_ROWS)
    const roundCount = Math.max(1, Math.min(16, Math.floor(allRounds / MIN_WORKGROUP_COUNT)))
    this.points = points
    this.summing = sumsShader(points, k)
    this.workgroupCount = Math.ceil(allRounds / roundCount)
    this.totals = {buffer: chunk.buffer('cluster sums', bytes), bytes, into: new ArrayBuffer(bytes)}
    this.summed = points.byRow('summed')
    this.plan = chunk.buffer('sum plan', Uint32Array.of(k, roundCount))
    this.key = String(madeCount++)
    const constants = {LOCAL: true, LOCAL_FEATURES: points.featureCount, LOCAL_TOTALS: totalCount}
    this.shader = {label: 'follow-moves', sources: [...MOVES_SOURCES, followSource], constants}
    this.workgroupBytes = 8 * totalCount
    this.buffers = [this.summed, this.totals.buffer]
    void points.compile(this.summing)
  }

  /** Brings the sums in line with the assignments, unless these commands already do. */
  async update(commands: Commands): Promise<void> {
    if (commands === this.latest) return
    const {points, plan, summed, totals} = this
    this.kernel ??= await points.bind(this.summing, [plan, points.byRow('assignments'), summed, totals.buffer])
    this.follows(commands)
    commands.dispatch(this.kernel, this.workgroupCount)
  }

  follows(commands: Commands): void {
    if (!this.latest) commands.clear(this.summed)
    this.latest = commands
  }
}
