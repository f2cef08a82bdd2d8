import type {CpuChunk} from '../../../backends/cpu/chunk.ts'
import {TOTAL_BYTES, TOTAL_WORDS, type Totals} from '../../../primitives/fixed-point.ts'
import {AssignedCentroids, type KMeansEngine, type RowSpan} from '../engine-kernels.ts'
import {type ChoiceParameters, type KMeansPartial, MOMENT_COUNT} from '../kernels.ts'
import {type Space, totalsPerCluster} from '../space.ts'
import {chooseCandidates} from './choose.ts'
import {BATCH_ROWS, inBatches, PointRows} from './sweeps.ts'

/** The gaps between centroids cost as much as k / 2 rows, so they need this many rows a cluster to pay. */
const MIN_ROWS_PER_GAP = 16

export class CpuEngine implements KMeansEngine {
  protected readonly chunk: CpuChunk
  protected readonly space: Space
  protected readonly rows: PointRows
  private readonly assigned = new AssignedCentroids()

  constructor(chunk: CpuChunk, space: Space) {
    this.chunk = chunk
    this.space = space
    this.rows = new PointRows(chunk, space)
    for (const name of ['kmeans.bounds', 'kmeans.sums']) chunk.forget(name)
  }

  moments(centres: Float32Array): Totals {
    const {chunk, rows} = this
    const {featureCount, pointLength} = rows
    const address = rows.writePoints(centres)
    const sums = chunk.allocate(MOMENT_COUNT * pointLength * 8)
    const totals = chunk.allocate(MOMENT_COUNT * featureCount * TOTAL_BYTES)
    const sweeps = rows.sweeps()
    inBatches(0, chunk.rowCount, (from, to) => {
      sweeps.sumMoments(from, to, address, sums)
      sweeps.flush(sums, pointLength, totals, 1, MOMENT_COUNT, MOMENT_COUNT, featureCount)
    })
    return chunk.view(Uint32Array, totals, MOMENT_COUNT * featureCount * TOTAL_WORDS).slice()
  }

  assign(centroids: Float32Array): void {
    if (this.assigned.are(centroids)) return
    this.findNearest(centroids, this.byRow('assignments'))
    this.assigned.set(centroids)
  }

  step(centroids: Float32Array): KMeansPartial {
    this.assign(centroids)
    const {chunk, space} = this
    const {featureCount, pointLength} = this.rows
    const k = centroids.length / featureCount
    const [sumStride, totalStride] = [pointLength + 2, totalsPerCluster(space)]
    const {scales, summed, sums, totals} = chunk.cached('kmeans.sums', String(k), () => ({
      scales: chunk.copyIn(space.sumScales),
      summed: chunk.allocate(4 * chunk.rowCount),
      sums: chunk.allocate(8 * k * sumStride),
      totals: chunk.allocate(TOTAL_BYTES * k * totalStride),
    }))
    const assignments = this.byRow('assignments')
    const sweeps = this.rows.sweeps()
    let pendingCount = 0
    inBatches(0, chunk.rowCount, (from, to) => {
      pendingCount += sweeps.sumMoves(from, to, scales, assignments, summed, sums)
      if (pendingCount < BATCH_ROWS && to < chunk.rowCount) return
      sweeps.flush(sums, sumStride, totals, totalStride, 1, k, featureCount)
      const tail = totals + TOTAL_BYTES * featureCount
      sweeps.flush(sums + 8 * pointLength, sumStride, tail, totalStride, 1, k, totalStride - featureCount)
      pendingCount = 0
    })
    return {totals: chunk.view(Uint32Array, totals, TOTAL_WORDS * k * totalStride).slice(), settledCount: 0}
  }

  measure(centroids: Float32Array, {isWeighted, keepsLower}: {isWeighted: boolean; keepsLower: boolean}): void {
    const hasChoice = centroids.length > this.rows.featureCount
    if (hasChoice) this.assign(centroids)
    const assignments = hasChoice ? this.byRow('assignments') : 0
    const address = centroids.length > 0 ? this.rows.writePoints(centroids) : 0
    const costs = this.byRow('costs')
    const sweeps = this.rows.sweeps()
    inBatches(0, this.chunk.rowCount, (from, to) =>
      sweeps.measure(from, to, address, assignments, costs, isWeighted, keepsLower),
    )
  }

  potentials(trials: Float32Array, scale: number): number[][] {
    const {chunk, rows} = this
    const trialCount = trials.length / rows.featureCount
    const sums = chunk.allocate(16 * (1 + trialCount))
    const room = {trials: rows.writePoints(trials), trialCount, costs: this.byRow('costs'), sums}
    return chunk.blocks.map((block) => rows.potentials(block, room, scale))
  }

  assignments({start, rowCount}: RowSpan): Uint32Array {
    return this.chunk.view(Uint32Array, this.byRow('assignments') + 4 * start, rowCount).slice()
  }

  costs(spans: readonly RowSpan[]): Float32Array[] {
    const costs = this.byRow('costs')
    return spans.map(({start, rowCount}) => this.chunk.view(Float32Array, costs + 4 * start, rowCount).slice())
  }

  gather(rows: Uint32Array): Float32Array {
    const {slots} = this.space
    const cells = this.chunk.cells()
    return new Float32Array(rows.length * slots.length).map(
      (_, at) => cells[rows[Math.floor(at / slots.length)] * this.chunk.width + slots[at % slots.length]],
    )
  }

  choose(parameters: ChoiceParameters): number[] {
    return chooseCandidates(this.chunk, parameters)
  }

  /** Writes each row's cluster as u32 at the address `assignments`, where the last call's still are. */
  protected findNearest(centroids: Float32Array, assignments: number): void {
    const {chunk, rows} = this
    const k = centroids.length / rows.featureCount
    const state = chunk.cached('kmeans.bounds', String(k), () => {
      const bounds = chunk.allocate(8 * chunk.rowCount)
      rows.sweeps().resetBounds(chunk.rowCount, assignments, bounds)
      const [now, before] = [rows.allocatePoints(k), rows.allocatePoints(k)]
      return {bounds, motion: chunk.allocate(16 * k), now, before, callCount: 0}
    })
    ;[state.before, state.now] = [state.now, rows.writePoints(centroids, state.before)]
    const {bounds, motion, now, before} = state
    const sweeps = rows.sweeps()
    sweeps.measureGaps(before, now, k, motion, state.callCount++ > 0 && chunk.rowCount >= MIN_ROWS_PER_GAP * k)
    inBatches(0, chunk.rowCount, (from, to) => sweeps.assign(from, to, now, k, motion, assignments, bounds))
  }

  /** Four bytes a row. */
  private byRow(name: 'assignments' | 'costs'): number {
    return this.chunk.cached(`kmeans.${name}`, '', () => this.chunk.allocate(4 * this.chunk.rowCount))
  }
}
