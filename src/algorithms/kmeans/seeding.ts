import {hash} from 'node:crypto'
import {broadcast} from '../../core/broadcast.ts'
import type {Dataset} from '../../core/fleet.ts'
import {drawBelow, hashKeys} from '../../core/random.ts'
import type {Run} from '../../core/run.ts'
import type {Anchors} from '../../primitives/nearest/passes.ts'
import {toPoints} from '../../primitives/nearest/space.ts'
import type {Geometry} from './geometry.ts'
import {choosePass, drawPass} from './kernels.ts'
import {firstAbove, joinPoints, Potentials} from './potential.ts'
import {withClusters} from './resident.ts'

/** Greedy k-means++ sweeps the rows twice for each centroid. Above this k, candidates are drawn in a few rounds. */
const MAX_SEQUENTIAL_K = 64
const ROUND_COUNT = 4
const MAX_ROUND_COUNT = 24
/** Rounds for a larger model than this many values draw half of k, since each candidate costs the host its sums. */
const MAX_WHOLE_ROUND_VALUES = 2 ** 21
const NO_POINTS = broadcast(new Float32Array())

/** Rows with no two equal, in stored units and in the order drawn. */
class DistinctRows {
  readonly rows: Float32Array[] = []
  private readonly seen = new Set<string>()

  /** Returns those that are new. */
  add(rows: Float32Array[]): Float32Array[] {
    const known = this.rows.length
    for (const row of rows) {
      const key = hash('sha1', new Uint8Array(row.buffer, row.byteOffset, row.byteLength), 'base64')
      if (!this.seen.has(key)) this.rows.push(row)
      this.seen.add(key)
    }
    return this.rows.slice(known)
  }
}

const split = (values: Float32Array, width: number): Float32Array[] =>
  Array.from({length: values.length / width}, (_, row) => values.subarray(row * width, (row + 1) * width))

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
      drawn.add(split(await this.potentials.draw(byWeight, k, [...this.keys, round]), this.featureCount))
    }
    return endToEnd(drawn.rows, k)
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
  private async oversample(k: number): Promise<Float32Array[]> {
    const {dataset, geometry} = this
    const {space} = geometry
    const count = k * this.featureCount > MAX_WHOLE_ROUND_VALUES ? Math.ceil(k / 2) : k
    const firstRows = Float64Array.from(dataset.blocks.flatMap(({id, firstRow}) => [id, firstRow]))
    const drawn = new DistinctRows()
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
      const added = drawn.add(rows.map(({values}) => values))
      const isEnough = round >= ROUND_COUNT && drawn.rows.length >= 3 * count
      if (isEnough || added.length === 0 || round === MAX_ROUND_COUNT) return drawn.rows
      centroids = broadcast(joinPoints(centroids.value, toPoints(space, endToEnd(added, added.length))))
    }
  }

  /** Each candidate moves to the mean of its rows and takes their weight. Then greedy k-means++ picks k of them. */
  private async chooseAmong(candidates: Float32Array[], k: number, trialCount: number): Promise<Float64Array> {
    if (candidates.length <= k) return endToEnd(candidates, k)
    const {dataset, geometry, featureCount, keys} = this
    const {space} = geometry
    const {means, weights} = await withClusters(
      dataset,
      geometry,
      endToEnd(candidates, candidates.length),
      async (clusters) => ({
        weights: (await clusters.step()).weights,
        means: await clusters.centroids(),
      }),
    )
    const points = toPoints(space, means)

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
