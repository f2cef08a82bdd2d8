import {hash} from 'node:crypto'
import {broadcast} from '../../core/broadcast.ts'
import type {Dataset} from '../../core/fleet.ts'
import {drawBelow, hashKeys} from '../../core/random.ts'
import type {Run} from '../../core/run.ts'
import type {Anchors} from '../../primitives/nearest/passes.ts'
import {toPoints} from '../../primitives/nearest/space.ts'
import type {Start} from './clusters.ts'
import type {Geometry} from './geometry.ts'
import {drawPass} from './kernels.ts'
import {firstAbove, joinPoints, Potentials} from './potential.ts'
import {withClusters} from './resident.ts'

/** Greedy k-means++ sweeps the rows for each centroid. Above this k, candidates are drawn in a few rounds. */
const MAX_SEQUENTIAL_K = 64
const ROUND_COUNT = 4
const MAX_ROUND_COUNT = 24
/** Rounds for a larger model than this many values draw half of k, since each candidate costs the host its sums. */
const MAX_WHOLE_ROUND_VALUES = 2 ** 21
const NO_POINTS = broadcast(new Float32Array())

const roundSizeOf = (k: number, featureCount: number): number =>
  k * featureCount > MAX_WHOLE_ROUND_VALUES ? Math.ceil(k / 2) : k

/** How many candidates k-means++ will have after each of its rounds, if it takes any. */
export const candidateCountsOf = (k: number, featureCount: number): number[] =>
  Array.from({length: k > MAX_SEQUENTIAL_K ? ROUND_COUNT : 0}, (_, round) => (round + 1) * roundSizeOf(k, featureCount))

/** Rows with no two equal, in stored units and in the order drawn. */
class DistinctRows {
  count = 0
  private readonly width: number
  private readonly seen = new Set<string>()
  private room: Float32Array

  constructor(width: number, expectedCount: number) {
    this.width = width
    this.room = new Float32Array(width * expectedCount)
  }

  /** f32[row][feature] */
  get values(): Float32Array {
    return this.room.subarray(0, this.count * this.width)
  }

  add(rows: Float32Array[]): void {
    this.room = withRoom(this.room, (this.count + rows.length) * this.width)
    for (const row of rows) {
      const key = hash('sha1', new Uint8Array(row.buffer, row.byteOffset, row.byteLength), 'base64')
      if (!this.seen.has(key)) this.room.set(row, this.width * this.count++)
      this.seen.add(key)
    }
  }
}

function withRoom(values: Float32Array, length: number): Float32Array {
  return length <= values.length ? values : joinPoints(values, new Float32Array(length - values.length))
}

const split = <Values extends Float32Array | Float64Array>(values: Values, width: number): Values[] =>
  Array.from({length: values.length / width}, (_, row) => values.subarray(row * width, (row + 1) * width) as Values)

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
    const drawn = new DistinctRows(this.featureCount, k)
    for (let round = 0; round < MAX_ROUND_COUNT && drawn.count < k; round++) {
      drawn.add(split(await this.potentials.draw(byWeight, k, [...this.keys, round]), this.featureCount))
    }
    return endToEnd(split(drawn.values, this.featureCount), k)
  }

  /** `known` lets fits of several k share their seeding: with the same trials, a smaller k takes the first of a larger's. */
  async plusPlus(k: number, known?: Map<string, Float64Array>): Promise<Float64Array> {
    const trialCount = 2 + Math.floor(Math.log(k))
    if (k > MAX_SEQUENTIAL_K) return this.chooseAmong(await this.oversample(k), k, trialCount)
    const key = `${this.keys.join()} ${trialCount}`
    const earlier = known?.get(key)
    const seeds = earlier && earlier.length >= k * this.featureCount ? earlier : await this.oneByOne(k, trialCount)
    known?.set(key, seeds)
    return seeds.slice(0, k * this.featureCount)
  }

  private async oneByOne(k: number, trials: number): Promise<Float64Array> {
    const first = await this.potentials.draw(await this.potentials.of(NO_POINTS), 1, [...this.keys, 0])
    let potential = await this.potentials.of(broadcast(toPoints(this.geometry.space, first)))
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

  /** k-means‖: each round is one pass, which draws rows by their distance from all those of the earlier rounds. */
  private async oversample(k: number): Promise<Start> {
    const {dataset, geometry} = this
    const {space} = geometry
    const count = roundSizeOf(k, this.featureCount)
    const firstRows = Float64Array.from(dataset.blocks.flatMap(({id, firstRow}) => [id, firstRow]))
    const drawn = new DistinctRows(this.featureCount, ROUND_COUNT * count)
    let points: Float32Array = new Float32Array(ROUND_COUNT * count * this.featureCount)
    let centroids: Anchors = NO_POINTS
    for (let round = 1; ; round++) {
      this.run.progress({stage: 'seeding', done: round - 1, total: Math.max(round, ROUND_COUNT) + 1, unit: 'rounds'})
      const {rows} = await dataset.pass(drawPass, {
        space,
        centroids,
        count,
        salt: hashKeys(...this.keys, round),
        firstRows,
      })
      const known = drawn.values.length
      drawn.add(rows.map(({values}) => values))
      const stored = drawn.values
      points = withRoom(points, stored.length)
      toPoints(space, stored.subarray(known), points.subarray(known))
      centroids = broadcast(points.subarray(0, stored.length))
      const isEnough = round >= ROUND_COUNT && drawn.count >= 3 * count
      if (isEnough || stored.length === known || round === MAX_ROUND_COUNT) return {stored, points: centroids}
    }
  }

  /** Each candidate moves to the mean of its rows and takes their weight. Then greedy k-means++ picks k of them. */
  private async chooseAmong(candidates: Start, k: number, trialCount: number): Promise<Float64Array> {
    const {dataset, geometry, featureCount, keys} = this
    if (candidates.stored.length <= k * featureCount) return endToEnd(split(candidates.stored, featureCount), k)
    return withClusters(dataset, geometry, candidates, async (clusters) => {
      const {weights} = await clusters.step()
      let totalWeight = 0
      const ends = weights.map((weight) => (totalWeight += weight))
      const stream = MAX_ROUND_COUNT + 1
      this.run.progress({stage: 'seeding', done: 0, total: k, unit: 'centroids'})
      return clusters.choose({
        weights: Float32Array.from(weights, (weight) => weight / totalWeight),
        first: firstAbove(ends, (drawBelow(2 ** 48, ...keys, stream) / 2 ** 48) * totalWeight),
        trialCount,
        draws: new Float32Array((k - 1) * trialCount).map(
          (_, at) => (hashKeys(...keys, stream + 1, at) >>> 8) / 2 ** 24,
        ),
      })
    })
  }
}
