// Gaussian and multinomial features.
import type {Dataset} from '../../core/fleet.ts'
import type {Run} from '../../core/run.ts'
import {narrowingOf} from '../../primitives/stored-values.ts'
import type {TextSlot} from '../../primitives/texts/texts.ts'
import {quotedNames} from '../../table/columns.ts'
import type {FixedSlot} from './kernels.ts'
import type {FeatureSlot} from './layout.ts'
import type {GaussianFeature, MultinomialFeature} from './model.ts'
import {coarseMoments, type ColumnMoments, fineMoments, isGaussianPrecise, isSumPrecise} from './moments.ts'

/** What every part of a fit works on. */
export interface Training {
  dataset: Dataset
  labels: TextSlot
  weights?: FixedSlot
  run: Run
}

export interface FittedNumbers {
  epsilon: number
  /** Unweighted, by label. Known only if some column has no missing cell. */
  rowCounts?: number[]
  /** For the labels at these places. */
  features(classes: number[]): (GaussianFeature | MultinomialFeature)[]
}

function warnOfDrowning(names: string[], variances: number[], epsilon: number, run: Run): void {
  const drowned = names.filter((_, column) => variances[column] > 0 && variances[column] < epsilon)
  if (drowned.length === 0) return
  const widest = names[variances.indexOf(variances.reduce((left, right) => Math.max(left, right)))]
  run.warn(
    'smoothing-drowns-column',
    `Column "${widest}" is so wide that smoothing adds ${Number(epsilon.toPrecision(4))} to every variance, which drowns ` +
      `${quotedNames(drowned, 5)}. Try --bins 16, or a smaller --var-smoothing.`,
  )
}

export async function fitNumbers(
  {dataset, labels, weights, run}: Training,
  features: FeatureSlot[],
  {alpha, varSmoothing}: {alpha: number; varSmoothing: number},
): Promise<FittedNumbers> {
  const slots = features.map(({slot}) => slot)
  const narrowings = slots.map((slot) => narrowingOf(dataset, slot))
  const coarse = await coarseMoments(dataset, labels, slots)

  // As in scikit-learn, smoothing follows the widest Gaussian column and takes no notice of weights.
  const spreads = (moments: ColumnMoments[]): number[] =>
    moments.map(({overallVariance}, column) =>
      features[column].kind === 'gaussian' ? overallVariance / narrowings[column].scale ** 2 : 0,
    )
  const epsilonOf = (moments: ColumnMoments[]): number =>
    varSmoothing * spreads(moments).reduce((left, right) => Math.max(left, right), 0)

  const roughEpsilon = epsilonOf(coarse)
  const impreciseSlots = slots.filter((_, column) => {
    const {scale} = narrowings[column]
    return features[column].kind === 'gaussian'
      ? !isGaussianPrecise(coarse[column], roughEpsilon * scale ** 2)
      : !isSumPrecise(coarse[column], alpha * scale)
  })
  const refined = await fineMoments(dataset, labels, weights ? slots : impreciseSlots, weights)
  const refinedBySlot = new Map(refined.map((column) => [column.slot, column]))
  const moments = coarse.map((column) => refinedBySlot.get(column.slot) ?? column)
  const unweighted = weights ? coarse : moments
  const epsilon = epsilonOf(unweighted)
  const names = features.map(({name}) => name)
  warnOfDrowning(names, spreads(unweighted), epsilon, run)

  const weightScale = weights ? narrowingOf(dataset, weights.slot).scale : 1
  const complete = coarse.find(({slot}) => dataset.summaries[slot].missingCount === 0)
  return {
    epsilon,
    rowCounts: complete?.weights,
    features: (classes) =>
      features.map(({name, kind}, column) => {
        const {offset, scale} = narrowings[column]
        const own = moments[column]
        if (kind === 'multinomial') {
          const counts = classes.map((label) => (own.sums[label] / scale + own.weights[label] * offset) / weightScale)
          return {name, kind, scale, counts}
        }
        const means = classes.map((label) => own.means[label] / scale + offset)
        const variances = classes.map((label) => own.variances[label] / scale / scale + epsilon)
        return {name, kind: 'gaussian', offset, scale, means, variances}
      }),
  }
}
