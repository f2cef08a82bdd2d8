// The library's functions.
import type {JobOptions} from '../../core/job.ts'
import type {FormatOptions, Input} from '../../core/table.ts'
import {withFleet} from '../../fleet/job.ts'
import {withTableOutput} from '../../formats/writing/table-output.ts'
import {type ReportOptions, savingModel, type Target, withReport} from '../../output/targets.ts'
import type {EvaluateOptions} from '../../primitives/classifiers/options.ts'
import type {PredictedRecords} from '../../primitives/classifiers/predictions.ts'
import {type BayesEvaluation, evaluateBayesOn} from './evaluate.ts'
import {BAYES_KERNELS} from './kernel-sources.ts'
import type {BayesModel} from './model.ts'
import {checkFitOptions, type FitOptions} from './options.ts'
import {type BayesPredictOptions, type BayesPredictReport, predictBayesOn, withModelAndTable} from './predict.ts'
import {
  type BayesTraining,
  type BayesTrainOptions,
  type ScoredTraining,
  type ShownScores,
  trainBayesOn,
} from './train.ts'

export interface TrainingOutputs extends ReportOptions {
  /** Where to save the model. */
  model?: Target
}

export interface BayesEvaluateOptions extends JobOptions, FormatOptions, EvaluateOptions, ReportOptions {}

export interface BayesPrediction extends PredictedRecords {
  report: BayesPredictReport
}

/** Checks the options and opens the outputs before `train` starts. */
export async function deliverTraining(
  options: FitOptions & TrainingOutputs,
  train: () => Promise<ScoredTraining>,
): Promise<BayesTraining> {
  checkFitOptions(options)
  const {model, report} = await withReport(
    options,
    () => savingModel(options.model, train),
    async (done) => (await import('./page.ts')).bayesPage(done.model, done.shown as ShownScores, done.report),
  )
  return {model, report}
}

/** `gpumine bayes train` */
export function trainBayes(input: Input, options: BayesTrainOptions & TrainingOutputs = {}): Promise<BayesTraining> {
  return deliverTraining(options, () =>
    withFleet(BAYES_KERNELS, options, (fleet, run) => trainBayesOn(fleet, input, options, run)),
  )
}

/** `gpumine bayes evaluate`. The model is a path or a model. */
export async function evaluateBayes(
  modelOrPath: string | BayesModel,
  input: Input,
  options: BayesEvaluateOptions = {},
): Promise<BayesEvaluation> {
  const done = await withReport(
    options,
    () =>
      withModelAndTable(modelOrPath, input, {...options, withLabel: true}, async (model, opened, fleet, run) => ({
        model,
        ...(await evaluateBayesOn(model, opened, options, fleet, run)),
      })),
    async ({model, evaluation, curves}) =>
      (await import('./page.ts')).bayesPage(model, {scores: evaluation, curves}, evaluation),
  )
  return done.evaluation
}

/** `gpumine bayes predict`. The model is a path or a model. */
export async function predictBayes(
  modelOrPath: string | BayesModel,
  input: Input,
  options: BayesPredictOptions = {},
): Promise<BayesPrediction> {
  const {report, predictions, probabilities} = await withReport(
    options,
    () =>
      withTableOutput(options.output, options, (output) =>
        withModelAndTable(modelOrPath, input, options, (model, opened, fleet, run) =>
          predictBayesOn(model, opened, {...options, output}, fleet, run),
        ),
      ),
    async ({report, counts}) =>
      (await import('../../output/report/groups.ts')).predictionPage(
        'Naive Bayes predictions',
        report.classes,
        counts,
        report,
      ),
  )
  return {report, predictions, probabilities}
}
