// From exact integer moments to means and variances. A coarse pass serves most tables. Columns for which its
// rounding could show, and all weighted ones, are summed again with twice the bits.
import {exactTotal, totalAsNumber, type Totals} from '../../primitives/fixed-point.ts'
import type {TextSlot} from '../../primitives/texts/texts.ts'
import {COARSE_BITS, FINE_BITS, type FixedSlot, type MomentsPartial, SUM_FINE_MOMENTS, SUM_MOMENTS} from './kernels.ts'
import {fixedSlot, type Training} from './training.ts'

/** Of the cells that are present, in stored units. A variance divides by the weight. */
export interface ColumnMoments {
  slot: number
  /** These four are by class. A class with no cell has the mean and variance of the whole column. */
  weights: number[]
  sums: number[]
  means: number[]
  variances: number[]
  overallVariance: number
  /** Twice the most by which fixed point moved a value. */
  step: number
}

/** The rounding that a variance or a smoothed count may carry, as a share of itself. */
const TOLERANCE = 2 ** -19

function varianceAt(partial: MomentsPartial, index: number, weight: number, mean: number): number {
  const {weights, sums, squares, wordCount} = partial
  const variance = totalAsNumber(squares, index, wordCount) / weight - mean * mean
  if (variance >= mean * mean * 2 ** -12) return variance
  // The subtraction has cancelled too many digits.
  const exact = (totals: Totals): bigint => exactTotal(totals, index, wordCount)
  return Number(exact(weights) * exact(squares) - exact(sums) ** 2n) / weight / weight
}

/** Sets the overall variance, and the moments of the classes that have no cell. */
function pool(moments: ColumnMoments): void {
  const {weights, means, variances} = moments
  // Sums are taken about one class's mean, so that a constant column keeps a variance of exactly 0.
  const origin = means[weights.findIndex((weight) => weight > 0)]
  let weight = 0
  let shift = 0
  let scatter = 0
  for (let label = 0; label < weights.length; label++) {
    weight += weights[label]
    shift += weights[label] * (means[label] - origin)
  }
  if (weight === 0) return
  const mean = origin + shift / weight
  for (let label = 0; label < weights.length; label++) {
    const gap = means[label] - mean
    scatter += weights[label] * (variances[label] + gap * gap)
  }
  moments.overallVariance = scatter / weight
  for (let label = weights.indexOf(0); label >= 0; label = weights.indexOf(0, label + 1)) {
    means[label] = mean
    variances[label] = moments.overallVariance
  }
}

function unpack(partial: MomentsPartial, labels: TextSlot, columns: FixedSlot[], weights?: FixedSlot): ColumnMoments[] {
  const weightUnit = 2 ** -(weights?.exponent ?? 0)
  return columns.map(({slot, exponent}, column) => {
    const step = 2 ** -exponent
    const moments: ColumnMoments = {slot, weights: [], sums: [], means: [], variances: [], overallVariance: 0, step}
    for (let index = column; index < labels.texts.length * columns.length; index += columns.length) {
      const weight = totalAsNumber(partial.weights, index, partial.wordCount)
      const sum = totalAsNumber(partial.sums, index, partial.wordCount)
      moments.weights.push(weight * weightUnit)
      moments.sums.push(sum * step * weightUnit)
      moments.means.push(weight === 0 ? 0 : (sum / weight) * step)
      moments.variances.push(weight === 0 ? 0 : varianceAt(partial, index, weight, sum / weight) * step * step)
    }
    pool(moments)
    return moments
  })
}

export async function coarseMoments({dataset, labels, sum}: Training, slots: number[]): Promise<ColumnMoments[]> {
  if (slots.length === 0) return []
  const columns = slots.map((slot) => fixedSlot(dataset, slot, COARSE_BITS))
  const isComplete = slots.every((slot) => dataset.summaries[slot].missingCount === 0)
  const partial = await sum(SUM_MOMENTS, {labels, columns, isComplete})
  const moments = unpack(partial, labels, columns)
  for (const [column, each] of moments.entries()) if (!partial.rounded[column]) each.step = 0
  return moments
}

export async function fineMoments(
  {dataset, labels, weights, sum}: Training,
  slots: number[],
): Promise<ColumnMoments[]> {
  if (slots.length === 0) return []
  const columns = slots.map((slot) => fixedSlot(dataset, slot, FINE_BITS))
  return unpack(await sum(SUM_FINE_MOMENTS, {labels, columns, weights}), labels, columns, weights)
}

/** Moving each value by step / 2 moves a mean by at most that, and a variance by at most σ × step + step² / 4. */
export function isGaussianPrecise({variances, overallVariance, step}: ColumnMoments, epsilon: number): boolean {
  if (step > TOLERANCE * Math.sqrt(overallVariance)) return false
  return variances.every((variance) => (Math.sqrt(variance) + 16 * step) * step <= TOLERANCE * (variance + epsilon))
}

export function isSumPrecise({weights, sums, step}: ColumnMoments, alpha: number): boolean {
  return weights.every((weight, label) => weight * step <= TOLERANCE * (sums[label] + alpha))
}
