// How much one column tells of the class, from the model alone: their mutual information, in bits.
import {sumOf} from '../../core/numbers.ts'
import type {BayesModel, CellFeature, GaussianFeature} from './model.ts'

/** A Gaussian column costs the square of the classes, so only the likeliest take part. */
const MOST_CLASSES = 50
/** Where a class's density is sampled, in deviations from its mean. */
const STEPS = Array.from({length: 41}, (_, step) => (step - 20) / 4)

/** `chances` is [class][value]. */
function ofChances(priors: number[], chances: number[][]): number {
  const overall = chances[0].map((_, value) => sumOf(priors.map((prior, at) => prior * chances[at][value])))
  const gainOf = (own: number[]): number =>
    sumOf(own.map((chance, value) => (chance > 0 ? chance * Math.log2(chance / overall[value]) : 0)))
  return sumOf(priors.map((prior, at) => prior * gainOf(chances[at])))
}

function ofGaussians(priors: number[], {means, variances}: Pick<GaussianFeature, 'means' | 'variances'>): number {
  if (!variances.every((variance) => variance > 0)) return 0
  const logDensity = (at: number, x: number): number =>
    -((x - means[at]) ** 2 / variances[at] + Math.log(variances[at])) / 2
  const weights = STEPS.map((step) => Math.exp(-(step ** 2) / 2))
  const gainAt = (own: number, x: number): number =>
    -Math.log2(sumOf(priors.map((prior, at) => prior * Math.exp(logDensity(at, x) - logDensity(own, x)))))
  const gainOf = (own: number): number =>
    sumOf(STEPS.map((step, at) => weights[at] * gainAt(own, means[own] + step * Math.sqrt(variances[own]))))
  return sumOf(priors.map((prior, own) => prior * gainOf(own))) / sumOf(weights)
}

/** By feature, but for words. A column of counts is judged by whether it is 0. */
export function informationBits({features, priors: allPriors, classCounts}: BayesModel): number[] {
  const places = [...allPriors.keys()]
    .filter((place) => allPriors[place] > 0 && classCounts[place] > 0)
    .sort((left, right) => allPriors[right] - allPriors[left])
    .slice(0, MOST_CLASSES)
  const pick = <Value>(byClass: Value[]): Value[] => places.map((place) => byClass[place])
  const shares = (counts: number[]): number[] => {
    const total = sumOf(counts)
    return counts.map((count) => (total > 0 ? count / total : 1 / counts.length))
  }
  const priors = shares(pick(allPriors))

  function bitsOf(feature: CellFeature): number {
    if (feature.kind === 'gaussian')
      return ofGaussians(priors, {means: pick(feature.means), variances: pick(feature.variances)})
    if (feature.kind !== 'multinomial') return ofChances(priors, pick(feature.counts).map(shares))
    const zeroChances = places.map((place) => Math.exp(-feature.counts[place] / classCounts[place]))
    return ofChances(
      priors,
      zeroChances.map((chance) => [chance, 1 - chance]),
    )
  }
  return features
    .filter((feature) => feature.kind !== 'words')
    .map((feature) => (places.length > 0 ? Math.max(0, bitsOf(feature)) : 0))
}
