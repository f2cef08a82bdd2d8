import followSource from '../../../../shaders/kmeans/follow-moves.wgsl'
import movesSource from '../../../../shaders/kmeans/moves.wgsl'
import sortSource from '../../../../shaders/kmeans/sort-moves.wgsl'
import source from '../../../../shaders/kmeans/sum-moves.wgsl'
import localTotals from '../../../../shaders/shared/local-totals.wgsl'
import totalsSource from '../../../../shaders/shared/totals.wgsl'
import type {Commands} from '../../../backends/webgpu/commands.ts'
import type {Anchors} from '../../../primitives/nearest/passes.ts'
import type {Follower} from '../../../primitives/nearest/webgpu/filter.ts'
import type {GpuPoints, Shader} from '../../../primitives/nearest/webgpu/points.ts'
import type {GpuSearch} from '../../../primitives/nearest/webgpu/search.ts'
import {totalsPerCluster} from '../kernels.ts'

const MOVES_SOURCES = [totalsSource, localTotals, movesSource]

const ROUND_ROWS = 1024
/** The shader's list of moves takes 8 KiB of workgroup memory, and a total 8 bytes. */
const LIST_BYTES = 8 * ROUND_ROWS + 16
const LOCAL_TOTAL_COUNTS = [1100, 3000]
/** More rounds mean fewer flushes, until there are too few workgroups to fill the device. */
const MIN_WORKGROUP_COUNT = 900
/** Narrower rows take too few atomics each for sorting to pay. */
const MIN_SORTED_FEATURES = 16
/** As in sort-moves.wgsl. */
const RUN_LENGTH = 32
const SORTING = ['COUNTS', 'SCANS', 'PLACES', 'ADDS'].map(
  (stage, _, stages): Shader => ({
    label: `sort-moves-${stage.toLowerCase()}`,
    sources: [totalsSource, sortSource],
    constants: Object.fromEntries(stages.map((name) => [name, name === stage])),
  }),
)

/** The invocations that share a row. Their quads are one slice of it. */
const rowLanesOf = ({quadCount}: GpuPoints): number => Math.min(8, 2 ** Math.ceil(Math.log2(quadCount)))

/** The totals of one slice lie in workgroup memory if they fit. */
function sumsShader(points: GpuPoints, k: number): Shader {
  const {featureCount, chunk, space} = points
  const room = (chunk.gpu.device.limits.maxComputeWorkgroupStorageSize - LIST_BYTES) / 8
  const ROW_LANES = rowLanesOf(points)
  const LOCAL_FEATURES = Math.min(featureCount, 4 * ROW_LANES)
  const totalCount = k * (totalsPerCluster(space) - featureCount + LOCAL_FEATURES)
  const localCount = LOCAL_TOTAL_COUNTS.find((size) => totalCount <= size && size <= room)
  return {
    label: 'sum-moves',
    sources: [...MOVES_SOURCES, source],
    constants: {LOCAL: localCount !== undefined, LOCAL_FEATURES, LOCAL_TOTALS: localCount ?? 1, ROW_LANES},
  }
}

export function summingShaders(points: GpuPoints, k: number): Shader[] {
  const shader = sumsShader(points, k)
  return shader.constants?.LOCAL || points.featureCount < MIN_SORTED_FEATURES ? [shader] : SORTING
}

type Summing = (commands: Commands) => void

/** Adds to `totals` what one chunk's moved rows change in the sums of k clusters. */
export class ClusterSums implements Follower {
  readonly shader: Shader
  readonly workgroupBytes: number
  readonly buffers: [summed: GPUBuffer, totals: GPUBuffer]
  private readonly points: GpuPoints
  private readonly summing: Promise<Summing>
  private restarts = true
  private isDone = false

  constructor(points: GpuPoints, k: number, totals: GPUBuffer) {
    const totalCount = k * totalsPerCluster(points.space)
    const constants = {LOCAL: true, LOCAL_FEATURES: points.featureCount, LOCAL_TOTALS: totalCount}
    this.points = points
    this.shader = {label: 'follow-moves', sources: [...MOVES_SOURCES, followSource], constants}
    this.workgroupBytes = 8 * totalCount
    this.buffers = [points.byRow('summed'), totals]
    this.summing = this.prepare(k)
    this.summing.catch(() => {})
  }

  follows(commands: Commands): void {
    if (this.restarts) commands.clear(this.buffers[0])
    this.isDone = true
  }

  async appendTo(commands: Commands): Promise<void> {
    if (this.isDone) return
    const sum = await this.summing
    this.follows(commands)
    sum(commands)
  }

  /** Assigns the rows, and submits the sums of those that moved. With `restarts`, none is counted in any cluster yet. */
  async update(search: GpuSearch, anchors: Anchors, restarts: boolean): Promise<void> {
    this.restarts = restarts
    this.isDone = false
    await search.assignWith(anchors, this)
    if (this.isDone) return
    const commands = this.points.chunk.commands()
    await this.appendTo(commands)
    await commands.finish()
  }

  /** It takes its buffers before it first waits, so that they last as long as this does. */
  private async prepare(k: number): Promise<Summing> {
    const {points, buffers} = this
    const {chunk, quadCount} = points
    const assignments = points.byRow('assignments')
    const planned = (...words: number[]): GPUBuffer[] => [
      chunk.buffer('sum plan', Uint32Array.of(k, ...words)),
      assignments,
      ...buffers,
    ]
    const allRounds = Math.ceil(chunk.rowCount / ROUND_ROWS)
    const sliceCount = Math.ceil(quadCount / rowLanesOf(points))
    const dispatches = (sliceCount > 1 ? [sliceCount, 0] : [1]).map((slices) => {
      const sweepCount = Math.max(1, slices)
      const roundCount = Math.max(1, Math.min(16, Math.floor((allRounds * sweepCount) / MIN_WORKGROUP_COUNT)))
      return {bindings: planned(roundCount, slices), groupCount: Math.ceil(allRounds / roundCount) * sweepCount}
    })
    const sorts = summingShaders(points, k) === SORTING
    const places = chunk.buffer('places of moves', sorts ? 4 * (k + 1) : 4)
    const moves = sorts && (await chunk.spareBuffer('sorted moves', 16 * chunk.rowCount))
    if (!moves) {
      const kernels = await Promise.all(dispatches.map(({bindings}) => points.bind(sumsShader(points, k), bindings)))
      return (commands) => kernels.forEach((kernel, at) => commands.dispatch(kernel, dispatches[at].groupCount))
    }
    const [count, scan, place, add] = await Promise.all(
      SORTING.map((stage) => points.bind(stage, [...dispatches[0].bindings, places, moves])),
    )
    const byRow = Math.ceil(chunk.rowCount / 256)
    const byRun = Math.ceil((Math.ceil((2 * chunk.rowCount) / RUN_LENGTH) * quadCount) / 256)
    return (commands) =>
      void commands.clear(places).dispatch(count, byRow).dispatch(scan, 1).dispatch(place, byRow).dispatch(add, byRun)
  }
}
