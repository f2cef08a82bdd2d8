// From exact sums to a model.
import {sumOf} from '../../core/numbers.ts'
import {fitCounts} from './fit-counts.ts'
import {fitNumbers} from './fit-numbers.ts'
import {type BayesModel, type Feature, MODEL_FORMAT, WORDS_VERSION, type WordsFeature} from './model.ts'
import {isCounted, type Training} from './training.ts'

export interface Fit {
  model: BayesModel
  /** By class: the place of its label, and its rows whatever they weigh. */
  places: number[]
  rowCounts: number[]
  /** By name, the variance of each Gaussian column. */
  spreads: Map<string, number>
}

/** Without words. The classes are the labels at `places`, or else those that have rows. */
export async function fitBayes(training: Training, places?: number[]): Promise<Fit> {
  const {layout, labels, weights, settings} = training
  const numeric = layout.features.filter((feature) => !isCounted(feature))
  const counted = layout.features.filter(isCounted)
  const numbers = await fitNumbers(training, numeric)
  const counts =
    numbers.rowCounts && !weights && counted.length === 0
      ? {rowCounts: numbers.rowCounts, classWeights: numbers.rowCounts, features: () => []}
      : await fitCounts(training, counted)

  // A dictionary may hold the labels of rows that were dropped.
  places ??= [...labels.texts.keys()].filter((place) => counts.rowCounts[place] > 0)
  const classCounts = places.map((place) => counts.classWeights[place])
  const total = sumOf(classCounts)
  const fitted: Feature[] = [...numbers.features(places), ...counts.features(places)]
  const bySlot = new Map([...numeric, ...counted].map(({slot}, index) => [slot, fitted[index]]))
  const model: BayesModel = {
    format: MODEL_FORMAT,
    version: 1,
    label: layout.label.name,
    inputColumns: layout.inputColumns,
    na: undefined,
    classes: places.map((place) => labels.texts[place]),
    classCounts,
    priors: classCounts.map((count) => (total > 0 ? count / total : 1 / classCounts.length)),
    alpha: settings.alpha,
    epsilon: numbers.epsilon,
    features: layout.features.flatMap(({slot}) => bySlot.get(slot) ?? []),
  }
  return {model, places, rowCounts: places.map((place) => counts.rowCounts[place]), spreads: numbers.spreads}
}

export const withWords = (model: BayesModel, words: WordsFeature[]): BayesModel =>
  words.length === 0 ? model : {...model, version: WORDS_VERSION, features: [...model.features, ...words]}
