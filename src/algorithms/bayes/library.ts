import type {Table} from '../../core/fleet.ts'
import {Run} from '../../core/run.ts'
import type {Input} from '../../core/table.ts'
import {withFleet} from '../../fleet/job.ts'
import {
  byRecord,
  collectBlocks,
  counting,
  type ReportOptions,
  savingModel,
  type Target,
  withCsvTarget,
  withReport,
} from '../../output/targets.ts'
import type * as evaluation from './evaluate.ts'
import {type BayesEvaluation, evaluateBayesOn} from './evaluate.ts'
import {checkFitOptions} from './fit.ts'
import {BAYES_KERNELS} from './kernel-sources.ts'
import type {BayesModel} from './model.ts'
import * as prediction from './predict.ts'
import * as training from './train.ts'

export interface BayesTrainOptions extends training.BayesTrainOptions, ReportOptions {
  /** Where to save the model. */
  model?: Target
}

export interface BayesEvaluateOptions extends evaluation.BayesEvaluateOptions, ReportOptions {}

export interface BayesPredictOptions extends prediction.BayesPredictOptions, ReportOptions {
  /** Write CSV here, in bounded memory, in place of returning arrays. */
  output?: Target
}

export interface BayesPrediction {
  report: prediction.BayesPredictReport
  /** For each input record, its position in `report.classes`, or −1 if it was skipped. Empty with `output`. */
  predictions: Int32Array
  /** With `proba`: [record][class]. */
  probabilities?: Float64Array
}

/** `gpumine bayes train`. For a report, the table is read once more, to score the model on its own rows. */
export async function trainBayes(input: Input, options: BayesTrainOptions = {}): Promise<training.BayesTraining> {
  checkFitOptions(options)
  let scores: BayesEvaluation
  const train = (): Promise<training.BayesTraining> =>
    withFleet(BAYES_KERNELS, options, (fleet, run) => {
      const score = async (model: BayesModel, table: Table): Promise<void> => {
        scores = await evaluateBayesOn(model, table, {}, fleet, new Run({signal: run.signal}))
      }
      return training.trainBayesOn(fleet, input, options, run, options.report === undefined ? undefined : score)
    })
  const job = (): Promise<training.BayesTraining> => savingModel(options.model, train)
  return withReport(options, job, async ({model, report}) =>
    (await import('./page.ts')).bayesPage(model, scores, report, 'training'),
  )
}

/** `gpumine bayes evaluate`. The model is a path or a model. */
export async function evaluateBayes(
  modelOrPath: string | BayesModel,
  input: Input,
  options: BayesEvaluateOptions = {},
): Promise<BayesEvaluation> {
  const job = (): Promise<{model: BayesModel; report: BayesEvaluation}> =>
    prediction.withModelAndTable(modelOrPath, input, options, async (model, table, fleet, run) => ({
      model,
      report: await evaluateBayesOn(model, table, options, fleet, run),
    }))
  const done = await withReport(options, job, async ({model, report}) =>
    (await import('./page.ts')).bayesPage(model, report, report, 'test'),
  )
  return done.report
}

/** `gpumine bayes predict`. The model is a path or a model. */
export function predictBayes(
  modelOrPath: string | BayesModel,
  input: Input,
  options: BayesPredictOptions = {},
): Promise<BayesPrediction> {
  const {proba = false} = options
  let counts: number[]
  const job = (): Promise<BayesPrediction> =>
    withCsvTarget(options.output, options, (write) =>
      prediction.withModelAndTable(modelOrPath, input, options, async (model, table, fleet, run) => {
        const stream = prediction.streamPredictions(model, table, options, fleet, run)
        counts = model.classes.map(() => 0)
        const counted = options.report === undefined ? stream : counting(stream, ({classes}) => classes, counts)
        const blocks = await run.stage('predict', async () => {
          if (!write) return collectBlocks(counted)
          const rows = {...stream, [Symbol.asyncIterator]: () => counted[Symbol.asyncIterator]()}
          await prediction.writePredictions(model, rows, proba, write)
          return []
        })
        const chances = {type: Float64Array, absent: Number.NaN, width: model.classes.length}
        return {
          report: stream.report(),
          predictions: byRecord(blocks, ({classes}) => classes, {type: Int32Array, absent: -1}),
          probabilities: proba ? byRecord(blocks, ({probabilities}) => probabilities, chances) : undefined,
        }
      }),
    )
  return withReport(options, job, async ({report}) =>
    (await import('../../output/report/groups.ts')).predictionPage(
      'Naive Bayes predictions',
      report.classes,
      counts,
      report,
    ),
  )
}
