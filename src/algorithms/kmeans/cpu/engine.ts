import {BATCH_ROWS, inBatches} from '../../../backends/cpu/batches.ts'
import {addToTotal, createTotals, TOTAL_BYTES, TOTAL_WORDS, type Totals} from '../../../primitives/fixed-point.ts'
import type {CpuSearch} from '../../../primitives/nearest/cpu/search.ts'
import type {Anchors} from '../../../primitives/nearest/passes.ts'
import {slotsOf} from '../../../primitives/nearest/space.ts'
import {type Changes, takeChanges} from '../changes.ts'
import type {KMeansEngine} from '../engine-kernels.ts'
import {type ChoiceParameters, type SpreadParameters, totalsPerCluster} from '../kernels.ts'
import {chooseCandidates, sumPotentials} from './choose.ts'

export class CpuEngine implements KMeansEngine {
  readonly search: CpuSearch

  constructor(search: CpuSearch) {
    this.search = search
  }

  async step(centroids: Anchors, fit: string, restarts: boolean): Promise<Changes> {
    await this.search.assign(centroids)
    const {chunk, space, points} = this.search
    const {featureCount, pointLength} = points
    const k = centroids.value.length / featureCount
    const [sumStride, totalStride] = [pointLength + 2, totalsPerCluster(space)]
    const {scales, summed, sums, totals} = chunk.cached('kmeans.sums', fit, () => ({
      scales: chunk.copyIn(space.sumScales),
      summed: chunk.allocate(4 * chunk.rowCount),
      sums: chunk.allocate(8 * k * sumStride),
      totals: chunk.allocate(TOTAL_BYTES * k * totalStride),
    }))
    if (restarts) chunk.view(Uint32Array, summed, chunk.rowCount).fill(0)
    const assignments = this.search.byRow('assignments')
    const sweeps = points.sweeps<'sumMoves'>('kmeans')
    let pendingCount = 0
    inBatches(0, chunk.rowCount, (from, to) => {
      pendingCount += sweeps.sumMoves(from, to, scales, assignments, summed, sums)
      if (pendingCount < BATCH_ROWS && to < chunk.rowCount) return
      sweeps.flush(sums, sumStride, totals, totalStride, 1, k, featureCount)
      const tail = totals + TOTAL_BYTES * featureCount
      sweeps.flush(sums + 8 * pointLength, sumStride, tail, totalStride, 1, k, totalStride - featureCount)
      pendingCount = 0
    })
    return takeChanges(chunk.view(Uint32Array, totals, TOTAL_WORDS * k * totalStride), k)
  }

  potentials(trials: Float32Array, scale: number): number[][] {
    const {chunk, points} = this.search
    const trialCount = trials.length / points.featureCount
    const sums = chunk.allocate(16 * (1 + trialCount))
    const room = {trials: points.writePoints(trials), trialCount, costs: this.search.byRow('costs'), sums}
    const marks = this.search.marksFor(trials)
    return chunk.blocks.map((block) => sumPotentials(points, block, room, scale, marks))
  }

  spreads({means, distanceScale, squareScale}: SpreadParameters): Totals {
    const {chunk, points} = this.search
    const k = means.length / points.featureCount
    const [address, assignments, costs] = [
      points.writePoints(means),
      this.search.byRow('assignments'),
      chunk.allocate(4 * chunk.rowCount),
    ]
    const sweeps = points.sweeps()
    inBatches(0, chunk.rowCount, (from, to) =>
      sweeps.measure(from, to, address, assignments, costs, false, false, 0, 0),
    )
    const [clusters, squares] = [
      chunk.view(Uint32Array, assignments, chunk.rowCount),
      chunk.view(Float32Array, costs, chunk.rowCount),
    ]
    const totals = createTotals(k + 1)
    for (let row = 0; row < chunk.rowCount; row++) {
      addToTotal(totals, clusters[row], Math.round(Math.sqrt(squares[row]) * distanceScale))
      addToTotal(totals, k, Math.round(squares[row] * squareScale))
    }
    return totals
  }

  gather(rows: Uint32Array): Float32Array {
    const {chunk, space} = this.search
    return slotsOf(chunk.cells(), chunk.width, rows, space.slots)
  }

  choose(parameters: ChoiceParameters): number[] {
    return chooseCandidates(this.search.chunk, parameters)
  }
}
