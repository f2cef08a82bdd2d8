import type {CpuChunk} from '../../../backends/cpu/chunk.ts'
import type {Anchors} from '../passes.ts'
import {type Measuring, type RowSpan, Search, searchKernels} from '../search.ts'
import type {Space} from '../space.ts'
import {CpuPoints, inBatches} from './points.ts'

/** The gaps between anchors cost as much as k / 2 rows, so they need this many rows an anchor to pay. */
const MIN_ROWS_PER_GAP = 16

export class CpuSearch extends Search {
  readonly chunk: CpuChunk
  readonly points: CpuPoints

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

  protected setCosts({anchors, lone, isWeighted, keepsLower}: Measuring): void {
    const assignments = lone ? 0 : this.byRow('assignments')
    const address = anchors.value.length > 0 ? this.points.writePoints(lone ?? anchors.value) : 0
    const costs = this.byRow('costs')
    const sweeps = this.points.sweeps()
    inBatches(0, this.chunk.rowCount, (from, to) =>
      sweeps.measure(from, to, address, assignments, costs, isWeighted, keepsLower),
    )
  }

  protected find({value: anchors}: Anchors): void {
    const {chunk, points} = this
    const assignments = this.byRow('assignments')
    const k = anchors.length / points.featureCount
    const state = chunk.cached('nearest.bounds', String(k), () => {
      const bounds = chunk.allocate(8 * chunk.rowCount)
      points.sweeps().resetBounds(chunk.rowCount, assignments, bounds)
      const [now, before] = [points.allocatePoints(k), points.allocatePoints(k)]
      return {bounds, motion: chunk.allocate(16 * k), now, before, callCount: 0}
    })
    ;[state.before, state.now] = [state.now, points.writePoints(anchors, state.before)]
    const {bounds, motion, now, before} = state
    const sweeps = points.sweeps()
    sweeps.measureGaps(before, now, k, motion, state.callCount++ > 0 && chunk.rowCount >= MIN_ROWS_PER_GAP * k)
    inBatches(0, chunk.rowCount, (from, to) => sweeps.assign(from, to, now, k, motion, assignments, bounds))
  }
}

export const cpuSearchOf = (chunk: CpuChunk, space: Space): CpuSearch =>
  chunk.cached('nearest', space.key, () => new CpuSearch(chunk, space))

export const kernels = searchKernels(cpuSearchOf)
