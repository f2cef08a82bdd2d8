// Gaussian and multinomial features.
import type {FeatureSlot} from '../../primitives/classifiers/layout.ts'
import {narrowingOf} from '../../primitives/stored-values.ts'
import type {GaussianFeature, MultinomialFeature} from './model.ts'
import {coarseMoments, type ColumnMoments, fineMoments, isGaussianPrecise, isSumPrecise} from './moments.ts'
import type {Training} from './training.ts'

export interface FittedNumbers {
  epsilon: number
  spreads: Map<string, number>
  /** Unweighted, by label. Known only if some column has no missing cell. */
  rowCounts?: number[]
  /** For the labels at these places. */
  features(classes: number[]): (GaussianFeature | MultinomialFeature)[]
}

export async function fitNumbers(training: Training, features: FeatureSlot[]): Promise<FittedNumbers> {
  const {dataset, weights} = training
  const {alpha, varSmoothing} = training.settings
  const slots = features.map(({slot}) => slot)
  const narrowings = slots.map((slot) => narrowingOf(dataset, slot))
  const coarse = await coarseMoments(training, slots)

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
  const refined = await fineMoments(training, weights ? slots : impreciseSlots)
  const refinedBySlot = new Map(refined.map((column) => [column.slot, column]))
  const moments = coarse.map((column) => refinedBySlot.get(column.slot) ?? column)
  const unweighted = weights ? coarse : moments
  const epsilon = epsilonOf(unweighted)

  const weightScale = weights ? narrowingOf(dataset, weights.slot).scale : 1
  const complete = coarse.find(({slot}) => dataset.summaries[slot].missingCount === 0)
  return {
    epsilon,
    spreads: new Map(spreads(unweighted).map((spread, column) => [features[column].name, spread])),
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
