import type {Dataset} from '../../core/fleet.ts'
import {drawBelow, hashKeys} from '../../core/random.ts'
import type {Run} from '../../core/run.ts'
import {toPoints} from '../../primitives/nearest/space.ts'
import type {Geometry} from './geometry.ts'
import {choosePass, stepPass} from './kernels.ts'
import {clusterWeights, MovingCentroids} from './means.ts'
import {firstAbove, joinPoints, type Potential, Potentials} from './potential.ts'

/** Greedy k-means++ sweeps the rows twice for each centroid. Above this k, candidates are drawn in a few rounds. */
const MAX_SEQUENTIAL_K = 64
const ROUND_COUNT = 4
const MAX_ROUND_COUNT = 24
const NO_POINTS = new Float32Array()

/** Rows with no two equal, in stored units and in the order drawn. */
class DistinctRows {
  readonly rows: Float32Array[] = []
  private readonly seen = new Set<string>()

  /** Returns those of f32[row][feature] that are new, end to end. */
  add(values: Float32Array, featureCount: number): Float32Array {
    const known = this.rows.length
    for (let start = 0; start < values.length; start += featureCount) {
      const row = values.subarray(start, start + featureCount)
      const key = Buffer.from(row.buffer, row.byteOffset, row.byteLength).toString('latin1')
      if (!this.seen.has(key)) this.rows.push(row)
      this.seen.add(key)
    }
    return new Float32Array(endToEnd(this.rows.slice(known), this.rows.length - known))
  }
}

/** The first `count` rows. Where the data has too few distinct ones, the first stands in, and its copies stay empty. */
function endToEnd(rows: ArrayLike<number>[], count: number): Float64Array {
  const featureCount = rows[0]?.length ?? 0
  const joined = new Float64Array(count * featureCount)
  for (let index = 0; index < count; index++) joined.set(rows[index] ?? rows[0], index * featureCount)
  return joined
}

/** Starting centroids in stored units. They follow from the rows, their order and `keys`, never from the fleet. */
export class Seeding {
  private readonly dataset: Dataset
  private readonly geometry: Geometry
  private readonly potentials: Potentials
  private readonly featureCount: number
  private readonly keys: number[]
  private readonly run: Run

  constructor(dataset: Dataset, geometry: Geometry, keys: number[], run: Run) {
    this.dataset = dataset
    this.geometry = geometry
    this.potentials = new Potentials(dataset, geometry)
    this.featureCount = geometry.space.slots.length
    this.keys = keys
    this.run = run
  }

  async random(k: number): Promise<Float64Array> {
    const byWeight = await this.potentials.of(NO_POINTS)
    const drawn = new DistinctRows()
    for (let round = 0; round < MAX_ROUND_COUNT && drawn.rows.length < k; round++) {
      drawn.add(await this.potentials.draw(byWeight, k, [...this.keys, round]), this.featureCount)
    }
    return endToEnd(drawn.rows, k)
  }

  async plusPlus(k: number): Promise<Float64Array> {
    const first = await this.potentials.draw(await this.potentials.of(NO_POINTS), 1, [...this.keys, 0])
    const potential = await this.potentials.of(toPoints(this.geometry.space, first))
    const trialCount = 2 + Math.floor(Math.log(k))
    if (k <= MAX_SEQUENTIAL_K) return this.oneByOne(first, potential, k, trialCount)
    return this.chooseAmong(await this.oversample(first, potential, k), k, trialCount)
  }

  private async oneByOne(first: Float32Array, potential: Potential, k: number, trials: number): Promise<Float64Array> {
    const rows = [first]
    while (rows.length < k && potential.total > 0) {
      this.run.progress({stage: 'seeding', done: rows.length, total: k, unit: 'centroids'})
      const drawn = await this.potentials.draw(potential, trials, [...this.keys, rows.length])
      const best = await this.potentials.bestWith(potential, toPoints(this.geometry.space, drawn))
      rows.push(drawn.subarray(best.trial * this.featureCount, (best.trial + 1) * this.featureCount))
      potential = best.potential
    }
    return endToEnd(rows, k)
  }

  /** k-means‖: each round draws k rows by their distance from all those of the earlier rounds. */
  private async oversample(first: Float32Array, potential: Potential, k: number): Promise<Float32Array[]> {
    const drawn = new DistinctRows()
    drawn.add(first, this.featureCount)
    for (let round = 1; potential.total > 0; round++) {
      this.run.progress({stage: 'seeding', done: round - 1, total: Math.max(round, ROUND_COUNT) + 1, unit: 'rounds'})
      const added = drawn.add(await this.potentials.draw(potential, k, [...this.keys, round]), this.featureCount)
      if (round >= MAX_ROUND_COUNT || (round >= ROUND_COUNT && drawn.rows.length >= 2 * k)) break
      const centroids = joinPoints(potential.centroids, toPoints(this.geometry.space, added))
      potential = await this.potentials.of(centroids, potential)
    }
    return drawn.rows
  }

  /** Each candidate moves to the mean of its rows and takes their weight. Then greedy k-means++ picks k of them. */
  private async chooseAmong(candidates: Float32Array[], k: number, trialCount: number): Promise<Float64Array> {
    if (candidates.length <= k) return endToEnd(candidates, k)
    const {dataset, geometry, featureCount, keys} = this
    const {space} = geometry
    const moving = new MovingCentroids(space, geometry.features.metric, endToEnd(candidates, candidates.length))
    const {stored: means, points} = moving
    const {totals} = await dataset.pass(stepPass, {space, centroids: points})
    moving.moveToMeans(totals)
    const weights = clusterWeights(space, totals, candidates.length)

    let totalWeight = 0
    const ends = weights.map((weight) => (totalWeight += weight))
    const stream = MAX_ROUND_COUNT + 1
    const chosen = await dataset.pass(choosePass, {
      space,
      blockId: dataset.blocks[0].id,
      points,
      weights: Float32Array.from(weights, (weight) => weight / totalWeight),
      first: firstAbove(ends, (drawBelow(2 ** 48, ...keys, stream) / 2 ** 48) * totalWeight),
      trialCount,
      draws: new Float32Array((k - 1) * trialCount).map((_, at) => (hashKeys(...keys, stream + 1, at) >>> 8) / 2 ** 24),
    })
    return endToEnd(
      chosen.map((candidate) => means.subarray(candidate * featureCount, (candidate + 1) * featureCount)),
      k,
    )
  }
}
