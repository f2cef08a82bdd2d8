import type {Dataset} from '../../core/fleet.ts'
import type {Pass, WarmUp} from '../../core/pass.ts'
import {addTotals, exponentAbove, totalAsNumber, type Totals} from '../fixed-point.ts'
import {createSpace, type SpaceShape, powerOfTwo, type Space} from '../nearest/space.ts'
import {extentOf} from '../stored-values.ts'

/** A feature's moments are three totals, in UNIT_SCALE: Σwv, Σwv² and Σw, for v = point − centre in each cell that is present. */
export const MOMENT_COUNT = 3

export const momentsPass: Pass<{space: Space; centres: Float32Array}, Totals> = {
  name: 'moments.sum',
  combine: addTotals,
}

export const momentsWarmUp: WarmUp<SpaceShape> = {name: 'moments.warmUp'}

/** By feature, in stored units. NaN for a column with no value. */
export interface Moments {
  means: number[]
  variances: number[]
}

export const weightFactorOf = (dataset: Dataset, weightSlot: number): number =>
  weightSlot < 0 ? 1 : powerOfTwo(-exponentAbove(extentOf(dataset, weightSlot)))

/**
 * Means and variances of the cells that are present. f32 squares lose digits where a mean is large beside the spread, so
 * if its square exceeds `meanRatio` times the variance, a second pass goes around the means.
 */
export async function measureMoments(
  dataset: Dataset,
  slots: readonly number[],
  {weightSlot = -1, meanRatio}: {weightSlot?: number; meanRatio: number},
): Promise<Moments> {
  // Points lie within ±1/2, so their differences lie within ±1.
  const factors = Float32Array.from(slots, (slot) => powerOfTwo(-1 - exponentAbove(extentOf(dataset, slot))))
  const space = createSpace({
    slots: Uint32Array.from(slots),
    factors,
    sumScales: factors,
    weightSlot,
    weightFactor: weightFactorOf(dataset, weightSlot),
  })
  const around = async (centres: Float32Array): Promise<Moments> => {
    const totals = await dataset.pass(momentsPass, {space, centres})
    const moments: Moments = {means: [], variances: []}
    for (const [feature, factor] of factors.entries()) {
      const [sum, squares, weight] = [0, 1, 2].map((moment) => totalAsNumber(totals, MOMENT_COUNT * feature + moment))
      const {min, max} = dataset.summaries[slots[feature]]
      moments.means.push(min === max ? min : (centres[feature] + sum / weight) / factor)
      moments.variances.push(min === max ? 0 : Math.max(0, squares / weight - (sum / weight) ** 2) / factor ** 2)
    }
    return moments
  }

  const first = await around(new Float32Array(slots.length))
  const isConstant = (slot: number): boolean => dataset.summaries[slot].min === dataset.summaries[slot].max
  const losesDigits = (mean: number, feature: number): boolean =>
    !isConstant(slots[feature]) && mean ** 2 > meanRatio * first.variances[feature]
  if (!first.means.some(losesDigits)) return first
  return around(factors.map((factor, feature) => first.means[feature] * factor || 0))
}
