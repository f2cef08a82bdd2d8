// A potential is the summed cost of all rows. Seeding draws rows by their share of it, and at the end it is the inertia.
import {broadcast} from '../../core/broadcast.ts'
import type {Dataset} from '../../core/fleet.ts'
import {sumOf} from '../../core/numbers.ts'
import {drawBelow} from '../../core/random.ts'
import {exponentAbove} from '../../primitives/fixed-point.ts'
import type {Anchors} from '../../primitives/nearest/passes.ts'
import {powerOfTwo, type Space} from '../../primitives/nearest/space.ts'
import type {Geometry} from './geometry.ts'
import {type CostTarget, locatePass, potentialsPass} from './kernels.ts'

/** Totals are aimed just below 2^50, where f64 adds them exactly, and taken again if they keep under 44 bits. */
const AIM_BITS = 50
const MIN_BITS = 44

export interface Potential {
  centroids: Anchors
  scale: number
  /** In the order of `Dataset.blocks`. Whole numbers: costs times `scale`. */
  blockTotals: number[]
  total: number
}

export function joinPoints(left: Float32Array, right: Float32Array): Float32Array {
  const joined = new Float32Array(left.length + right.length)
  joined.set(left)
  joined.set(right, left.length)
  return joined
}

export class Potentials {
  private readonly dataset: Dataset
  private readonly space: Space
  private readonly maxCost: number

  constructor(dataset: Dataset, {space, maxDistance}: Geometry) {
    this.dataset = dataset
    this.space = space
    this.maxCost = Math.max(1, maxDistance)
  }

  async of(centroids: Anchors): Promise<Potential> {
    const [potential] = await this.sweep(centroids, this.safeScale(centroids.value))
    return this.refined(potential)
  }

  /** The lowest potential that one more centroid among `trials` gives. The first wins a tie. */
  async bestWith(potential: Potential, trials: Float32Array): Promise<{trial: number; potential: Potential}> {
    const [, ...tried] = await this.sweep(potential.centroids, this.finerScale(potential), trials)
    const trial = tried.reduce((best, {total}, index) => (total < tried[best].total ? index : best), 0)
    return {trial, potential: await this.refined(tried[trial])}
  }

  /** Rows drawn in proportion to their cost, as f32[draw][feature] in stored units. The total must not be 0. */
  async draw({centroids, scale, blockTotals, total}: Potential, count: number, keys: number[]): Promise<Float32Array> {
    let end = 0
    const ends = blockTotals.map((blockTotal) => (end += blockTotal))
    const targets = Array.from({length: count}, (_, draw): CostTarget => {
      const place = drawBelow(total, ...keys, draw)
      const block = firstAbove(ends, place)
      return {blockId: this.dataset.blocks[block].id, offset: place - (ends[block] - blockTotals[block])}
    })
    const featureCount = this.space.slots.length
    const values = new Float32Array(count * featureCount)
    for (const located of await this.dataset.pass(locatePass, {space: this.space, centroids, scale, targets})) {
      for (const [index, target] of located.targets.entries()) {
        values.set(located.values.subarray(index * featureCount, (index + 1) * featureCount), target * featureCount)
      }
    }
    return values
  }

  /** From the most that the rows could cost. */
  private safeScale(centroids: Float32Array): number {
    let reach = 1
    for (let at = 0; at < centroids.length; at++) reach = Math.max(reach, Math.abs(centroids[at]))
    const bound = this.dataset.rowCount * (this.maxCost + 2 * this.space.slots.length * reach ** 2)
    return powerOfTwo(AIM_BITS - exponentAbove(bound))
  }

  /** Each row's cost may have been rounded down by a half. */
  private finerScale({scale, total}: Potential): number {
    return powerOfTwo(Math.log2(scale) + AIM_BITS - exponentAbove(total + this.dataset.rowCount))
  }

  private async refined(potential: Potential): Promise<Potential> {
    while (potential.total < 2 ** MIN_BITS && this.finerScale(potential) > potential.scale) {
      ;[potential] = await this.sweep(potential.centroids, this.finerScale(potential))
    }
    return potential
  }

  private async sweep(
    centroids: Anchors,
    scale: number,
    trials: Float32Array = new Float32Array(),
  ): Promise<Potential[]> {
    const blocks = await this.dataset.pass(potentialsPass, {space: this.space, centroids, scale, trials})
    blocks.sort((left, right) => left.blockId - right.blockId)
    const featureCount = this.space.slots.length
    return blocks[0].potentials.map((_, column) => {
      const blockTotals = blocks.map(({potentials}) => potentials[column])
      const trial = trials.subarray(Math.max(0, column - 1) * featureCount, column * featureCount)
      const all = column === 0 ? centroids : broadcast(joinPoints(centroids.value, trial), centroids)
      return {centroids: all, scale, blockTotals, total: sumOf(blockTotals)}
    })
  }
}

/** The first position in an ascending list whose value exceeds `value`, or the last. */
export function firstAbove(ascending: ArrayLike<number>, value: number): number {
  let [low, high] = [0, ascending.length - 1]
  while (low < high) {
    const middle = (low + high) >>> 1
    if (ascending[middle] > value) high = middle
    else low = middle + 1
  }
  return low
}
