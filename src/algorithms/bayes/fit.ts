// Training on rows that are already loaded.
import {refuseFlag, UserError} from '../../core/errors.ts'
import type {Dataset} from '../../core/fleet.ts'
import {sumOf} from '../../core/numbers.ts'
import type {Run} from '../../core/run.ts'
import {countOf} from '../../core/terminal-text.ts'
import {LIST_TEXTS} from '../../primitives/texts/texts.ts'
import {quotedNames} from '../../table/columns.ts'
import {fitCounts} from './fit-counts.ts'
import {fitNumbers, type Training} from './fit-numbers.ts'
import {WEIGHT_BITS} from './kernels.ts'
import type {BayesLayout} from './layout.ts'
import {type BayesModel, type Feature, MODEL_FORMAT, MODEL_VERSION} from './model.ts'
import {fixedSlot} from './moments.ts'

export interface FitOptions {
  /** Added to every categorical, binned and multinomial count. */
  alpha?: number
  /** This share of the widest Gaussian column's variance is added to every variance. */
  varSmoothing?: number
  /** The most bins of a binned feature. */
  bins?: number
  /** By class name, in place of the classes' shares of the rows. */
  priors?: Readonly<Record<string, number>>
  /** Recorded in the model, for prediction. */
  na?: string[]
}

const MOST_BINS = 4096
const DEFAULT_BINS = 16
const MOST_CLASSES = 20_000
const MOST_MOMENTS = 1_000_000
const PRIOR_SUM_TOLERANCE = 1e-5

export function checkFitOptions({alpha = 0, varSmoothing = 0, bins = DEFAULT_BINS, priors}: FitOptions): void {
  for (const [flag, value] of Object.entries({'--alpha': alpha, '--var-smoothing': varSmoothing})) {
    if (!(value >= 0 && value <= 1e100)) refuseFlag(`${flag} is ${value}.`, 'Give a number from 0 to 1e100.')
  }
  if (!Number.isInteger(bins) || bins < 2 || bins > MOST_BINS) {
    refuseFlag(`--bins is ${bins}.`, `Give a whole number from 2 to ${MOST_BINS}.`)
  }
  if (!priors) return
  const values = Object.values(priors)
  const sum = sumOf(values)
  if (!values.every((prior) => prior >= 0) || !(Math.abs(sum - 1) <= PRIOR_SUM_TOLERANCE)) {
    refuseFlag(`--priors holds ${values.join(', ')}.`, 'Give probabilities that are not negative and add up to 1.')
  }
}

function priorsOf(classes: string[], classCounts: number[], given: FitOptions['priors']): number[] {
  const total = sumOf(classCounts)
  if (total === 0) throw new UserError('Every row has a weight of 0.', {cure: 'Check the --weights column.'})
  if (!given) return classCounts.map((count) => count / total)
  const unknown = Object.keys(given).filter((name) => !classes.includes(name))
  const absent = classes.filter((name) => !Object.hasOwn(given, name))
  if (unknown.length + absent.length === 0) return classes.map((name) => given[name])
  throw new UserError(
    unknown.length > 0
      ? `--priors names ${quotedNames(unknown)}, which no row has.`
      : `--priors lacks ${quotedNames(absent)}.`,
    {code: 'bad-flag', cure: `Give one prior for each class: ${quotedNames(classes, 30)}.`},
  )
}

function checkClassCount(classCount: number, rowCount: number, {label, features}: BayesLayout, run: Run): void {
  const finding = (): string =>
    `The label "${label.name}" has ${countOf(classCount, 'value')} in ${countOf(rowCount, 'row')}`
  const cure = 'Name the class column with --label.'
  if (classCount > MOST_CLASSES || classCount * features.length > MOST_MOMENTS) {
    throw new UserError(`${finding()}, which is too many classes for ${countOf(features.length, 'feature')}.`, {
      code: 'too-many-classes',
      column: label.name,
      cure,
    })
  }
  if (classCount === 1) run.warn('one-class', `${finding()}, so every prediction will be the same. ${cure}`)
  if (classCount > 20 && classCount > rowCount / 2)
    run.warn('many-classes', `${finding()}. Is it a measurement? ${cure}`)
}

export async function fitBayes(
  dataset: Dataset,
  layout: BayesLayout,
  options: FitOptions,
  run: Run,
): Promise<BayesModel> {
  checkFitOptions(options)
  const {alpha = 1, varSmoothing = 1e-9, bins = DEFAULT_BINS} = options
  const {label, features, weightSlot} = layout
  const slots = [label.slot, ...features.filter(({kind}) => kind === 'categorical').map(({slot}) => slot)]
  const texts = await dataset.pass(LIST_TEXTS, {slots})
  const labels = {slot: label.slot, texts: texts[0]}
  checkClassCount(labels.texts.length, dataset.rowCount, layout, run)

  const weights = weightSlot === undefined ? undefined : fixedSlot(dataset, weightSlot, WEIGHT_BITS)
  const training: Training = {dataset, labels, weights, run}
  const numeric = features.filter(({kind}) => kind === 'gaussian' || kind === 'multinomial')
  const discrete = features.filter(({kind}) => kind === 'categorical' || kind === 'binned')
  const numbers = await fitNumbers(training, numeric, {alpha, varSmoothing})
  const counts =
    numbers.rowCounts && !weights && discrete.length === 0
      ? {rowCounts: numbers.rowCounts, classWeights: numbers.rowCounts, features: () => []}
      : await fitCounts(training, discrete, new Map(slots.map((slot, index) => [slot, texts[index]])), bins)

  // A dictionary may hold the labels of rows that were dropped.
  const places = labels.texts.map((_, place) => place).filter((place) => counts.rowCounts[place] > 0)
  const classes = places.map((place) => labels.texts[place])
  const classCounts = places.map((place) => counts.classWeights[place])
  const fitted: Feature[] = [...numbers.features(places), ...counts.features(places)]
  const bySlot = new Map([...numeric, ...discrete].map(({slot}, index) => [slot, fitted[index]]))
  return {
    format: MODEL_FORMAT,
    version: MODEL_VERSION,
    label: label.name,
    inputColumns: layout.inputColumns,
    na: options.na,
    classes,
    classCounts,
    priors: priorsOf(classes, classCounts, options.priors),
    alpha,
    epsilon: numbers.epsilon,
    features: features.flatMap(({slot}) => bySlot.get(slot) ?? []),
  }
}
