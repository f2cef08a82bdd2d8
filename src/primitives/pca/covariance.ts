import type {Dataset} from '../../core/fleet.ts'
import {exponentAbove, totalAsNumber} from '../fixed-point.ts'
import {plainSpace, powerOfTwo} from '../nearest/space.ts'
import {MAX_VALUE, PRODUCT_SCALE, productsPass, totalIndexOf} from './passes.ts'

/** In stored units, over the number of rows. */
export interface Covariance {
  means: number[]
  /** The lower triangle of f64[feature][feature]. */
  matrix: Float64Array
}

/** Where a squared mean is more times the variance than this, products around 0 would lose digits of the spread. */
const MEAN_RATIO = 64

async function around(dataset: Dataset, slots: readonly number[], origins: Float32Array): Promise<Covariance> {
  const size = slots.length
  const factors = origins.map((origin, feature) => {
    const {min, max} = dataset.summaries[slots[feature]]
    return min === max ? 0 : powerOfTwo(Math.log2(MAX_VALUE) - exponentAbove(Math.max(max - origin, origin - min)))
  })
  const space = plainSpace(factors, Uint32Array.from(slots))
  const totals = await dataset.pass(productsPass, {space, centres: origins.map((origin, at) => origin * factors[at])})
  const meanOf = (left: number, right: number): number =>
    totalAsNumber(totals, totalIndexOf(left, right)) / PRODUCT_SCALE / dataset.rowCount
  const units = Float64Array.from(factors, (factor) => (factor === 0 ? 0 : 1 / factor))
  const shifts = units.map((unit, feature) => (unit * meanOf(size, feature)) / MAX_VALUE)
  const matrix = new Float64Array(size * size)
  for (let left = 0; left < size; left++) {
    for (let right = 0; right <= left; right++) {
      matrix[left * size + right] = meanOf(left, right) * units[left] * units[right] - shifts[left] * shifts[right]
    }
  }
  return {means: [...shifts].map((shift, feature) => origins[feature] + shift), matrix}
}

/** One pass, or two if a column's mean lies far from both 0 and the end of its range. No cell may be missing. */
export async function measureCovariance(dataset: Dataset, slots: readonly number[]): Promise<Covariance> {
  const nearestToZero = (slot: number): number => {
    const {min, max} = dataset.summaries[slot]
    return Math.min(Math.max(0, min), max)
  }
  const origins = Float32Array.from(slots, nearestToZero)
  const first = await around(dataset, slots, origins)
  const losesDigits = (mean: number, feature: number): boolean =>
    (mean - origins[feature]) ** 2 > MEAN_RATIO * first.matrix[feature * (slots.length + 1)]
  return first.means.some(losesDigits) ? around(dataset, slots, Float32Array.from(first.means)) : first
}
