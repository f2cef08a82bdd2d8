// From exact integer moments to means and variances. A coarse pass serves most tables. Columns for which its
// rounding could show, and all weighted ones, are summed again with twice the bits.
import type {Dataset} from '../../fleet/types.ts'
import {exponentAbove} from '../fixed-point.ts'
import {
  COARSE_BITS,
  FINE_BITS,
  type FixedSlot,
  type MomentsPartial,
  SUM_FINE_MOMENTS,
  SUM_MOMENTS,
  type TextSlot,
} from './kernels.ts'
import {totalAsBigInt, totalAsNumber} from './totals.ts'

/** Of the cells that are present, in stored units. The variance divides by the weight. */
export interface Moments {
  weight: number
  mean: number
  variance: number
  sum: number
}

export interface ColumnMoments {
  slot: number
  byClass: Moments[]
  overall: Moments
  /** Twice the most by which fixed point moved a value. */
  step: number
}

/** The rounding that a variance or a smoothed count may carry, as a share of itself. */
const TOLERANCE = 2 ** -19

/** The coarse kernels scale by an f32 and by its inverse. */
const MOST_COARSE_EXPONENT = 120

/** The exponent that puts a slot's largest value just under 2^bits. It depends on the whole dataset alone. */
export function fixedSlot(dataset: Dataset, slot: number, bits: number): FixedSlot {
  const {min, max} = dataset.summaries[slot]
  const exponent = bits - exponentAbove(min > max ? 0 : Math.max(-min, max))
  return {slot, exponent: bits === COARSE_BITS ? Math.min(exponent, MOST_COARSE_EXPONENT) : exponent}
}

function momentsAt({weights, sums, squares}: MomentsPartial, index: number, unit: number, weightUnit: number): Moments {
  const weight = totalAsNumber(weights, index)
  if (weight === 0) return {weight, mean: 0, variance: 0, sum: 0}
  const sum = totalAsNumber(sums, index)
  const mean = sum / weight
  let variance = totalAsNumber(squares, index) / weight - mean * mean
  if (variance < mean * mean * 2 ** -12) {
    // The subtraction has cancelled too many digits.
    const spread = totalAsBigInt(weights, index) * totalAsBigInt(squares, index) - totalAsBigInt(sums, index) ** 2n
    variance = Number(spread) / weight / weight
  }
  return {
    weight: weight * weightUnit,
    mean: mean * unit,
    variance: variance * unit * unit,
    sum: sum * unit * weightUnit,
  }
}

function pooled(byClass: Moments[]): Moments {
  // Sums are taken about one class's mean, so that a constant column keeps a variance of exactly 0.
  const origin = byClass.find(({weight}) => weight > 0)?.mean ?? 0
  let [weight, sum, shift, scatter] = [0, 0, 0, 0]
  for (const each of byClass) {
    weight += each.weight
    sum += each.sum
    shift += each.weight * (each.mean - origin)
  }
  if (weight === 0) return {weight, mean: 0, variance: 0, sum}
  const mean = origin + shift / weight
  for (const each of byClass) scatter += each.weight * (each.variance + (each.mean - mean) * (each.mean - mean))
  return {weight, mean, variance: scatter / weight, sum}
}

function unpack(partial: MomentsPartial, labels: TextSlot, columns: FixedSlot[], weights?: FixedSlot): ColumnMoments[] {
  const weightUnit = 2 ** -(weights?.exponent ?? 0)
  return columns.map(({slot, exponent}, column) => {
    const step = 2 ** -exponent
    const byClass = labels.texts.map((_, label) =>
      momentsAt(partial, label * columns.length + column, step, weightUnit),
    )
    return {slot, byClass, overall: pooled(byClass), step}
  })
}

export async function coarseMoments(dataset: Dataset, labels: TextSlot, slots: number[]): Promise<ColumnMoments[]> {
  if (slots.length === 0) return []
  const columns = slots.map((slot) => fixedSlot(dataset, slot, COARSE_BITS))
  const isComplete = slots.every((slot) => dataset.summaries[slot].missingCount === 0)
  const partial = await dataset.pass(SUM_MOMENTS, {labels, columns, isComplete})
  const moments = unpack(partial, labels, columns)
  for (const [column, each] of moments.entries()) if (!partial.rounded[column]) each.step = 0
  return moments
}

export async function fineMoments(
  dataset: Dataset,
  labels: TextSlot,
  slots: number[],
  weights?: FixedSlot,
): Promise<ColumnMoments[]> {
  if (slots.length === 0) return []
  const columns = slots.map((slot) => fixedSlot(dataset, slot, FINE_BITS))
  return unpack(await dataset.pass(SUM_FINE_MOMENTS, {labels, columns, weights}), labels, columns, weights)
}

/** Moving each value by step / 2 moves a mean by at most that, and a variance by at most σ × step + step² / 4. */
export function isGaussianPrecise({byClass, overall, step}: ColumnMoments, epsilon: number): boolean {
  if (step > TOLERANCE * Math.sqrt(overall.variance)) return false
  return byClass.every(
    ({weight, variance}) =>
      weight === 0 || (Math.sqrt(variance) + 16 * step) * step <= TOLERANCE * (variance + epsilon),
  )
}

export function isSumPrecise({byClass, step}: ColumnMoments, alpha: number): boolean {
  return byClass.every(({weight, sum}) => weight * step <= TOLERANCE * (sum + alpha))
}
