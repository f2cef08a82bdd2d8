import type {Dataset, Fleet, Table} from '../../core/fleet.ts'
import {type JobOptions, type JobReport, jobReport} from '../../core/job.ts'
import {sumOf} from '../../core/numbers.ts'
import type {Run} from '../../core/run.ts'
import type {FormatOptions, Input} from '../../core/table.ts'
import {countOf} from '../../core/terminal-text.ts'
import type {ReportOptions} from '../../output/targets.ts'
import {planFolds} from '../../primitives/classifiers/folds.ts'
import {checkClasses, loadLabelled} from '../../primitives/classifiers/label.ts'
import type {Curves} from '../../primitives/classifiers/ranking.ts'
import type {ClassScores} from '../../primitives/classifiers/scores.ts'
import {warnOfSpellings} from '../../primitives/classifiers/spellings.ts'
import {checkFoldClasses, checkFoldRows, type ClassValidation} from '../../primitives/classifiers/validation.ts'
import {openStepped} from '../../primitives/steps/open.ts'
import {warnOfLeak} from '../../primitives/steps/replay.ts'
import {type Remembered, withRemembered} from '../../primitives/steps/stored.ts'
import {checkCounted, checkWordFeatures, givenPriors, mostClassesFor, warnOfDrowning} from './checks.ts'
import {type Fit, fitBayes, withWords} from './fit.ts'
import {type BayesLayout, planTraining} from './layout.ts'
import {type BayesModel, type Feature, STEPS_VERSION} from './model.ts'
import {type BayesLayoutOptions, type FitOptions, settingsOf} from './options.ts'
import {scoreTrainingRows, validateBayes} from './own-rows.ts'
import {prepareTraining} from './training.ts'
import {countTextColumns} from './words/count.ts'
import {tellingWords} from './words/vocabulary.ts'

export interface BayesTrainOptions extends JobOptions, FormatOptions, BayesLayoutOptions, FitOptions {}

export interface BayesSummary {
  label: string
  classes: string[]
  classCounts: number[]
  priors: number[]
  /** The features, and the kind of each. */
  columns: string[]
  kinds: string[]
  /** With Gaussian features: their names, and [class][column] with smoothing included. */
  gaussianColumns?: string[]
  means?: number[][]
  variances?: number[][]
  epsilon?: number
  /** With free text: the size of the vocabularies together, and for each column each class's most telling words. */
  words?: number
  tellingWords?: {column: string; class: string; words: string[]}[]
}

export interface BayesTraining {
  model: BayesModel
  report: BayesSummary & JobReport & {validation?: ClassValidation}
}

/** Rows on the workers, and the role of each slot. Free text is read from `table` again. */
export interface LoadedTraining {
  fleet: Fleet
  table: Table
  dataset: Dataset
  layout: BayesLayout
  na?: string[]
  remembered?: Remembered
}

/** A training, and if `report` is given the scores that its page shows. */
export interface ScoredTraining extends BayesTraining {
  shown?: ShownScores
}

export interface ShownScores {
  scores: ClassScores
  curves?: Curves
  rows?: 'training rows' | 'rows kept aside'
}

/** Steps for one cell: of the moments, and of the several passes that find and fill bins. */
const OPERATIONS_PER_CELL = 8
const OPERATIONS_PER_BINNED_CELL = 100

function summarizeWords(classes: string[], features: Feature[]): Pick<BayesSummary, 'words' | 'tellingWords'> {
  const texts = features.filter((feature) => feature.kind === 'words')
  if (texts.length === 0) return {}
  return {
    words: sumOf(texts.map(({words}) => words.length)),
    tellingWords: texts.flatMap((feature) =>
      tellingWords(feature).map((own, place) => ({
        column: feature.name,
        class: classes[place],
        words: own.map(({word}) => word),
      })),
    ),
  }
}

export function summarizeBayes({label, classes, classCounts, priors, features, epsilon}: BayesModel): BayesSummary {
  const columns = features.map(({name}) => name)
  const summary = {
    label,
    classes,
    classCounts,
    priors,
    columns,
    kinds: features.map(({kind}) => kind),
    ...summarizeWords(classes, features),
  }
  const gaussians = features.filter((feature) => feature.kind === 'gaussian')
  if (gaussians.length === 0) return summary
  return {
    ...summary,
    gaussianColumns: gaussians.map(({name}) => name),
    means: classes.map((_, place) => gaussians.map(({means}) => means[place])),
    variances: classes.map((_, place) => gaussians.map(({variances}) => variances[place])),
    epsilon,
  }
}

/** The one preparation of `trainBayes` and of a loaded table's method. */
export async function trainLoaded(
  loaded: LoadedTraining,
  options: FitOptions & ReportOptions,
  run: Run,
): Promise<ScoredTraining> {
  const {fleet, table, dataset, layout, na, remembered} = loaded
  const {label, features, texts} = layout
  const {rowCount} = dataset
  const folds = planFolds(options, dataset)
  if (folds) checkFoldRows(folds, rowCount)
  const missingCount = sumOf(features.map(({slot}) => dataset.summaries[slot].missingCount))
  if (missingCount > 0) {
    run.note('cells-skipped', `Left out ${countOf(missingCount, 'missing cell')}. Their rows count everywhere else.`)
  }

  const mostClasses = mostClassesFor(features.length + texts.length)
  const checkLabels = (classes: string[]): void =>
    checkClasses({labelName: label.name, classes, rowCount, mostClasses}, run)
  const training = await run.stage('train', () => prepareTraining(dataset, layout, settingsOf(options), checkLabels))
  checkCounted(training, table.schema, run)
  const fit = await run.stage('train', () => fitBayes(training))
  const {classes} = fit.model
  const priors = givenPriors(fit.model, options.priors)
  const sentences = new Set(features.flatMap(({name, isFreeText}) => (isFreeText ? name : [])))
  const categorical = fit.model.features.flatMap((feature) =>
    feature.kind === 'categorical' && !sentences.has(feature.name) ? feature : [],
  )
  warnOfDrowning(fit, run)
  warnOfSpellings([{name: label.name, values: classes}, ...categorical], run)
  if (folds) checkFoldClasses(folds, classes, fit.rowCounts, run)
  const ranOn = fleet.report()

  const words =
    texts.length > 0
      ? await run.stage('words', () => countTextColumns(table, texts, training, options, run.signal))
      : undefined
  const complete = ({model}: Fit, fold?: number): BayesModel =>
    withWords(
      {...model, na, priors: priors ?? model.priors},
      words?.vocabularies.map((each) => each.feature(fit.places, fold)) ?? [],
    )
  const model = withRemembered(complete(fit), remembered, STEPS_VERSION)
  warnOfLeak(model, run)
  checkWordFeatures(
    model.features.filter((feature) => feature.kind === 'words'),
    training.settings.minCount,
  )

  const trained = {table, training, fit, layout, words, complete}
  const reportOf = (validation?: ClassValidation): BayesTraining['report'] => ({
    ...summarizeBayes(model),
    ...(validation && {validation}),
    ...jobReport(fleet, run, dataset),
    // Streams count their rows afresh, and on the CPU.
    workers: ranOn.workers,
  })
  if (folds) {
    const {validation, curves} = await run.stage('validate', () => validateBayes(trained, folds, run))
    return {model, report: reportOf(validation), shown: {scores: validation, curves, rows: 'rows kept aside'}}
  }
  const report = reportOf()
  if (options.report === undefined) return {model, report}
  return {model, report, shown: {...(await scoreTrainingRows(trained, model)), rows: 'training rows'}}
}

export async function trainBayesOn(
  fleet: Fleet,
  input: Input,
  given: BayesTrainOptions & ReportOptions,
  run: Run,
): Promise<ScoredTraining> {
  const {table, options, remembered} = await openStepped(fleet, input, given, run, {isClassifier: true})
  try {
    const {schema} = table
    const {plan, layout} = planTraining(schema, options, run)
    const perCell = options.bins === undefined ? OPERATIONS_PER_CELL : OPERATIONS_PER_BINNED_CELL
    const cost = {operationsPerRow: plan.fields.length * perCell}
    const dataset = await run.stage('read', () => loadLabelled(table.load(plan, cost), schema, layout.label.name, run))
    try {
      return await trainLoaded({fleet, table, dataset, layout, na: options.na, remembered: remembered()}, options, run)
    } finally {
      await dataset.release()
    }
  } finally {
    await table.close()
  }
}
