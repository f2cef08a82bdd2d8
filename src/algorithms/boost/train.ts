// Training on rows that are already loaded: a fit for each fold, and then one on all rows.
import {type Broadcast, broadcast} from '../../core/broadcast.ts'
import type {Dataset, MappedBlock} from '../../core/fleet.ts'
import {sumOf} from '../../core/numbers.ts'
import type {RowMap} from '../../core/pass.ts'
import type {Run} from '../../core/run.ts'
import {countOf} from '../../core/terminal-text.ts'
import {type Checkpoint, type CheckpointOptions, openCheckpoint} from '../../output/checkpoint.ts'
import {scoreClasses, scoreNumbers} from '../../primitives/classifiers/evaluate.ts'
import {type Folds, planFolds} from '../../primitives/classifiers/folds.ts'
import {judgeOf} from '../../primitives/classifiers/options.ts'
import type {Curves} from '../../primitives/classifiers/ranking.ts'
import type {ClassScores, NumberScores} from '../../primitives/classifiers/scores.ts'
import {
  type ClassValidation,
  type FoldRows,
  type NumberValidation,
  validateClasses,
  validateNumbers,
} from '../../primitives/classifiers/validation.ts'
import {narrowingOf} from '../../primitives/stored-values.ts'
import type {Binning} from './binning.ts'
import {bestRoundCount, type FitState, fitRounds} from './fit.ts'
import {FORGET, JUDGE_CLASSES, JUDGE_NUMBERS, type KeptAside, type Trial} from './kernels.ts'
import type {BoostLayout} from './load.ts'
import {type BoostModel, type Feature, importanceOf, MODEL_FORMAT, MODEL_VERSION} from './model.ts'
import {Objective, tally} from './objective.ts'
import {forestOf} from './packing.ts'
import {flagsOf, type Settings} from './settings.ts'
import {checkWeights, type Survey, survey} from './survey.ts'

export interface BoostSummary {
  label: string
  /** Absent where the label is a number. */
  classes?: string[]
  classCounts?: number[]
  /** The features, and the kind of each. */
  columns: string[]
  kinds: string[]
  /** Rounds. With more than two classes, each has a tree for every class. */
  trees: number
  seed: number
  /** Each column's share of the gain of all splits. */
  importance: Record<string, number>
  /** After each round: of the saved model on its own rows, and the mean over the folds on the rows kept aside. */
  learningCurve: {metric: 'logLoss' | 'rmse'; training: number[]; validation?: number[]}
  validation?: ClassValidation | NumberValidation
}

export interface Scored {
  scores: ClassScores | NumberScores
  curves?: Curves
}

export interface Trained {
  model: BoostModel
  summary: BoostSummary
  /** On the rows kept aside, or if there are none on the training rows, while those are loaded. */
  score(this: void): Promise<Scored>
  /** Call it once the results are safe: it removes the checkpoint. */
  finish(this: void): Promise<void>
}

type Fitted = Pick<BoostModel, 'base' | 'trees' | 'regression'>

/** The fits of one job. A checkpoint holds the state of each that has begun. */
class Fits {
  readonly states: FitState[]
  private readonly dataset: Dataset
  private readonly survey: Survey
  private readonly binning: Broadcast<Binning>
  private readonly settings: Settings
  private readonly checkpoint: Checkpoint<FitState[]>
  private readonly run: Run

  constructor(dataset: Dataset, survey: Survey, settings: Settings, checkpoint: Checkpoint<FitState[]>, run: Run) {
    this.states = checkpoint.resumed ?? []
    this.dataset = dataset
    this.survey = survey
    this.binning = broadcast(survey.binning)
    this.settings = settings
    this.checkpoint = checkpoint
    this.run = run
  }

  /** Runs the fit of this number, or what is left of it. */
  async fit(number: number, trees: number, aside?: KeptAside): Promise<Fitted> {
    const {dataset, settings, checkpoint, run, states} = this
    const labels = {...this.survey.labels, aside}
    const totals = aside ? await tally(dataset, labels) : this.survey.totals
    checkWeights(totals, 'row that is left to train on')
    const objective = new Objective(dataset, labels, totals)
    const state = (states[number] ??= {trees: [], trainingLosses: [], asideLosses: []})
    const detail = aside && (aside.folds.count > 1 ? `fold ${aside.fold + 1} of ${aside.folds.count}` : 'holdout')
    await run.stage(aside ? 'validate' : 'train', () =>
      fitRounds(dataset, this.binning, objective, {...settings, trees}, state, async () => {
        run.progress({stage: 'boosting', done: state.trainingLosses.length, total: trees, unit: 'trees', detail})
        if (checkpoint.isDue) await checkpoint.save(states)
      }),
    )
    const {base, regression} = objective
    const roundCount = aside && settings.earlyStop ? bestRoundCount(state.asideLosses) : trees
    return {base, regression, trees: state.trees.slice(0, roundCount * base.length)}
  }

  /** A fit's predictions of the loaded rows, against their labels. */
  judged<Extra, Rows>(
    map: RowMap<Trial & Extra, Rows>,
    extra: Extra,
    fitted: Fitted,
    aside?: KeptAside,
  ): AsyncIterable<MappedBlock<Rows>> {
    const {slot} = this.survey.labels
    const label = {slot, ...narrowingOf(this.dataset, slot)}
    return this.dataset.map(map, {
      ...forestOf(fitted, this.binning),
      regression: fitted.regression,
      label,
      aside,
      ...extra,
    })
  }

  async validate(folds: Folds): Promise<Scored & {scores: ClassValidation | NumberValidation}> {
    const {classes} = this.survey.labels
    if (!classes) return {scores: await validateNumbers(folds, this.foldRows(folds, JUDGE_NUMBERS, {}), this.run)}
    const judge = judgeOf(classes)
    const {validation, curves} = await validateClasses(
      folds,
      judge,
      this.foldRows(folds, JUDGE_CLASSES, {judge}),
      this.run,
    )
    return {scores: validation, curves}
  }

  private async *foldRows<Extra, Rows>(folds: Folds, map: RowMap<Trial & Extra, Rows>, extra: Extra): FoldRows<Rows> {
    for (let fold = 0; fold < folds.count; fold++) {
      const fitted = await this.fit(fold, this.settings.trees, {folds, fold})
      for await (const {output} of this.judged(map, extra, fitted, {folds, fold}))
        if (output) yield {fold, rows: output}
    }
  }
}

/** As far as every fold got. */
function meanCurve(states: FitState[]): number[] {
  const length = Math.min(...states.map(({asideLosses}) => asideLosses.length))
  return Array.from({length}, (_, round) => sumOf(states.map(({asideLosses}) => asideLosses[round])) / states.length)
}

function chosenRoundCount(foldStates: FitState[], {trees, earlyStop}: Settings, run: Run): number {
  if (earlyStop === undefined) return trees
  const count = Math.round(sumOf(foldStates.map(({asideLosses}) => bestRoundCount(asideLosses))) / foldStates.length)
  const hasStopped = foldStates.every(({asideLosses}) => asideLosses.length - bestRoundCount(asideLosses) >= earlyStop)
  const more = hasStopped ? '' : ' The loss may fall further with more --trees.'
  run.note(
    'early-stop',
    `The rows kept aside were predicted best after ${countOf(count, 'tree')}, so the model has that many.${more}`,
  )
  return count
}

const featureOf = (binned: Binning[number]): Feature =>
  binned.kind === 'numeric'
    ? {name: binned.name, kind: binned.kind, offset: binned.offset, scale: binned.scale}
    : {name: binned.name, kind: binned.kind, values: binned.values}

function checkpointFlags(dataset: Dataset, layout: BoostLayout, settings: Settings): Record<string, unknown> {
  const {label, features, weightSlot} = layout
  const {fields} = dataset.plan
  return {
    ...flagsOf(settings),
    '--label': label.name,
    '--regress': fields[label.slot].kind === 'number',
    '--columns': features.map(({name}) => name),
    '--weights': weightSlot === undefined ? undefined : layout.inputColumns[fields[weightSlot].column],
  }
}

export async function trainLoaded(
  dataset: Dataset,
  layout: BoostLayout,
  settings: Settings,
  options: CheckpointOptions,
  run: Run,
): Promise<Trained> {
  const identity = {job: 'boost train', flags: checkpointFlags(dataset, layout, settings), data: dataset}
  const checkpoint = await openCheckpoint<FitState[]>(options, identity, run)
  const folds = planFolds(settings, dataset)
  const surveyed = await run.stage('bin', () => survey(dataset, layout, settings.bins, folds, run))
  const {classes} = surveyed.labels

  const fits = new Fits(dataset, surveyed, settings, checkpoint, run)
  const validated = folds && (await fits.validate(folds))
  const foldStates = fits.states.slice(0, folds?.count ?? 0)
  const roundCount = chosenRoundCount(foldStates, settings, run)
  const {base, regression, trees} = await fits.fit(foldStates.length, roundCount)
  await dataset.pass(FORGET, null)

  const {label, inputColumns, na} = layout
  const features = surveyed.binning.map(featureOf)
  const model: BoostModel = {
    format: MODEL_FORMAT,
    version: MODEL_VERSION,
    label: label.name,
    inputColumns,
    na,
    classes,
    regression,
    base,
    features,
    trees,
  }
  if (trees.every(({length}) => length === 1)) {
    const cure = 'With few rows or small weights, lower --min-child-weight.'
    run.warn('no-splits', `No tree found a split, so every prediction will be the same. ${cure}`)
  }
  const summary: BoostSummary = {
    label: label.name,
    classes,
    classCounts: classes && surveyed.totals.rowCounts,
    columns: features.map(({name}) => name),
    kinds: features.map(({kind}) => kind),
    trees: roundCount,
    seed: settings.seed,
    importance: Object.fromEntries(importanceOf(model)),
    learningCurve: {
      metric: classes ? 'logLoss' : 'rmse',
      training: fits.states[foldStates.length].trainingLosses,
      validation: folds && meanCurve(foldStates),
    },
    validation: validated?.scores,
  }
  const score = async (): Promise<Scored> => {
    if (validated) return validated
    if (!classes) return {scores: await scoreNumbers(fits.judged(JUDGE_NUMBERS, {}, model), label.name)}
    const judge = judgeOf(classes)
    return scoreClasses(fits.judged(JUDGE_CLASSES, {judge}, model), judge, label.name, run)
  }
  return {model, summary, score, finish: () => checkpoint.finish()}
}
