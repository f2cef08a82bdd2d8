import {inBatches} from '../../../backends/cpu/batches.ts'
import type {CpuChunk} from '../../../backends/cpu/chunk.ts'
import {driftsOf} from '../drift.ts'
import type {Anchors} from '../passes.ts'
import {type Measuring, type RowSpan, Search, searchKernels, startsWith} from '../search.ts'
import type {Space} from '../space.ts'
import {CpuPoints} from './points.ts'

/** The gaps between anchors cost as much as k / 2 rows, so they need this many rows an anchor to pay. */
const MIN_ROWS_PER_GAP = 16
/** From these on, a row keeps bounds for groups of anchors. They take at most half as much room as the row. */
const MIN_WIDE_FEATURES = 64
const MIN_WIDE_ANCHORS = 16
const WIDE_BATCH_WORK = 2e7
const MOST_MARKED_TRIALS = 8

export class CpuSearch extends Search {
  readonly chunk: CpuChunk
  readonly points: CpuPoints
  /** Those that the marks tell of, until the costs change. */
  private marked: Float32Array[] = []

  constructor(chunk: CpuChunk, space: Space) {
    super(space)
    this.chunk = chunk
    this.points = new CpuPoints(chunk, space)
    chunk.forget('nearest.bounds')
  }

  assignments({start, rowCount}: RowSpan): Uint32Array {
    return this.chunk.view(Uint32Array, this.byRow('assignments') + 4 * start, rowCount).slice()
  }

  costs(spans: readonly RowSpan[]): Float32Array[] {
    const costs = this.byRow('costs')
    return spans.map(({start, rowCount}) => this.chunk.view(Float32Array, costs + 4 * start, rowCount).slice())
  }

  /** The address of four bytes a row. */
  byRow(name: 'assignments' | 'costs'): number {
    return this.chunk.cached(`nearest.${name}`, '', () => this.chunk.allocate(4 * this.chunk.rowCount))
  }

  /**
   * Room for a byte a row, or 0. The caller sets a bit for each trial that would lower the row's cost. When one of them
   * becomes an anchor, the other rows need not be read.
   */
  marksFor(trials: Float32Array): number {
    const {featureCount} = this.points
    const count = trials.length / featureCount
    if (count === 0 || count > MOST_MARKED_TRIALS) return 0
    this.marked = Array.from({length: count}, (_, trial) =>
      trials.slice(trial * featureCount, (trial + 1) * featureCount),
    )
    return this.marks()
  }

  private marks(): number {
    return this.chunk.cached('nearest.marks', '', () => this.chunk.allocate(this.chunk.rowCount))
  }

  protected setCosts({anchors, lone, isWeighted, keepsLower}: Measuring): void {
    const assignments = lone ? 0 : this.byRow('assignments')
    const address = anchors.value.length > 0 ? this.points.writePoints(lone ?? anchors.value) : 0
    const costs = this.byRow('costs')
    const trial = keepsLower ? this.marked.findIndex((point) => lone?.every((value, at) => value === point[at])) : -1
    const [marks, mark] = trial < 0 ? [0, 0] : [this.marks(), 1 << trial]
    this.marked = []
    const sweeps = this.points.sweeps()
    inBatches(0, this.chunk.rowCount, (from, to) =>
      sweeps.measure(from, to, address, assignments, costs, isWeighted, keepsLower, marks, mark),
    )
  }

  protected find(anchors: Anchors, before?: Anchors): void {
    const {chunk, points} = this
    const k = anchors.value.length / points.featureCount
    const beforeCount = (before?.value.length ?? 0) / points.featureCount
    // Seeding only adds anchors, and then the rows need not be compared with the earlier ones again.
    const knownCount = before && beforeCount < k && startsWith(anchors, before) ? beforeCount : 0
    if (beforeCount !== k) chunk.forget('nearest.bounds')
    if (beforeCount !== k && knownCount === 0)
      chunk.view(Uint32Array, this.byRow('assignments'), chunk.rowCount).fill(0)
    if (points.featureCount < MIN_WIDE_FEATURES || k < MIN_WIDE_ANCHORS) this.findNarrow(anchors.value, k, knownCount)
    else this.findWide(anchors, k, knownCount, beforeCount === k ? before : undefined)
  }

  private findNarrow(anchors: Float32Array, k: number, knownCount: number): void {
    const {chunk, points} = this
    const assignments = this.byRow('assignments')
    const state = chunk.cached('nearest.bounds', '', () => {
      const bounds = chunk.allocate(8 * chunk.rowCount)
      points.sweeps().resetBounds(chunk.rowCount, bounds)
      const [now, before] = [points.allocatePoints(k), points.allocatePoints(k)]
      return {bounds, motion: chunk.allocate(16 * k), now, before, callCount: 0}
    })
    ;[state.before, state.now] = [state.now, points.writePoints(anchors, state.before)]
    const {bounds, motion, now, before} = state
    const sweeps = points.sweeps()
    sweeps.measureGaps(before, now, k, motion, state.callCount++ > 0 && chunk.rowCount >= MIN_ROWS_PER_GAP * k)
    inBatches(0, chunk.rowCount, (from, to) => sweeps.assign(from, to, now, knownCount, k, motion, assignments, bounds))
  }

  private findWide(anchors: Anchors, k: number, knownCount: number, before?: Anchors): void {
    const {chunk, points} = this
    const groupSize = Math.ceil(k / (points.pointLength / 2))
    const boundCount = 4 * Math.ceil(k / groupSize / 4)
    const bounds = chunk.cached('nearest.bounds', '', () => chunk.allocate(4 * (boundCount + 4) * chunk.rowCount))
    const drifts = before && driftsOf(anchors, before, points.featureCount)
    const groupDrifts = new Float32Array(boundCount)
    for (const [anchor, drift] of drifts?.entries() ?? []) {
      const group = Math.floor(anchor / groupSize)
      groupDrifts[group] = Math.max(groupDrifts[group], drift)
    }
    const motion = [drifts ? chunk.copyIn(drifts) : 0, chunk.copyIn(groupDrifts)]
    const assignments = this.byRow('assignments')
    const sweeps = points.sweeps()
    const copies = chunk.allocate(4 * points.pointLength + 2 * (points.pointLength + 4) * (k + 1))
    sweeps.configureGroups(points.writePoints(anchors.value), k, groupSize, chunk.allocate(8 * (k + 8)), copies)
    // Short calls let V8 swap in optimised code early.
    const batch = Math.ceil(WIDE_BATCH_WORK / anchors.value.length)
    for (let from = 0; from < chunk.rowCount; from += batch) {
      sweeps.assignWide(from, Math.min(chunk.rowCount, from + batch), knownCount, ...motion, assignments, bounds)
    }
  }
}

export const cpuSearchOf = (chunk: CpuChunk, space: Space): CpuSearch =>
  chunk.cached('nearest', space.key, () => new CpuSearch(chunk, space))

export const kernels = searchKernels(cpuSearchOf)
