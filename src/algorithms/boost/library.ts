import type {JobOptions, JobReport} from '../../core/job.ts'
import {type Notice, Run, type RunOptions} from '../../core/run.ts'
import {stepText} from '../../core/steps.ts'
import type {FormatOptions, Input} from '../../core/table.ts'
import {withFleet} from '../../fleet/job.ts'
import {withTableOutput} from '../../formats/writing/table-output.ts'
import {refuseSharedStdin} from '../../output/model-file.ts'
import {type ReportOptions, type Target, withReport, withTarget} from '../../output/targets.ts'
import type {EvaluateOptions} from '../../primitives/classifiers/options.ts'
import type {PredictOptions} from '../../primitives/classifiers/predictions.ts'
import {openForModel, openStepped, type TableToPredict} from '../../primitives/steps/open.ts'
import {type BoostTraining, deliverTraining, type TrainingOptions} from './deliver.ts'
import {BOOST_KERNELS} from './kernel-sources.ts'
import {type BoostLayoutOptions, loadTraining} from './load.ts'
import type {BoostModel} from './model.ts'
import {loadBoostModel} from './model-format.ts'
import {type BoostRecords, evaluateTable, type GapCounts, predictTable, type Streamed} from './predict.ts'
import {boostReport} from './report.ts'
import type {Scored} from './train.ts'
import {xgboostJson} from './xgboost.ts'

type TableJobOptions = JobOptions & FormatOptions

export interface BoostTrainOptions extends TableJobOptions, BoostLayoutOptions, TrainingOptions {}
export interface BoostPredictOptions extends TableJobOptions, PredictOptions {}
export interface BoostEvaluateOptions extends TableJobOptions, EvaluateOptions, ReportOptions {}

export interface BoostPredictReport extends JobReport, GapCounts {
  /** Absent for a model of numbers. */
  classes?: string[]
}

export type BoostPrediction = BoostRecords & {report: BoostPredictReport}
export type BoostEvaluation = Scored['scores'] & BoostPredictReport

export interface BoostExport {
  /** The document, unless it went to `output`. */
  json?: string
  /** XGBoost numbers classes, columns and each column's categories in these orders. */
  report: {
    classes?: string[]
    columns: string[]
    categories: Record<string, string[]>
    warnings: Notice[]
    notes: Notice[]
  }
}

export function trainBoost(input: Input, options: BoostTrainOptions = {}): Promise<BoostTraining> {
  return deliverTraining(options, (settings, train) =>
    withFleet(BOOST_KERNELS, options, async (fleet, run) => {
      const {table, options: chosen, remembered} = await openStepped(fleet, input, options, run, {isClassifier: true})
      const rows = await loadTraining(table, chosen, settings, run)
      return train({fleet, run, ...rows, remembered: remembered()})
    }),
  )
}

/** Loads the model, opens a fleet and the table, and adds the report to what `job` gives. */
async function applyModel<Result extends {streamed: Streamed}>(
  modelOrPath: string | BoostModel,
  input: Input,
  {withLabel, ...options}: TableJobOptions & {withLabel?: boolean},
  job: (model: BoostModel, opened: TableToPredict, run: Run) => Promise<Result>,
): Promise<Result & {model: BoostModel; report: BoostPredictReport}> {
  refuseSharedStdin(modelOrPath, input)
  const model = await loadBoostModel(modelOrPath)
  return withFleet(BOOST_KERNELS, options, async (fleet, run) => {
    const features = model.features.map(({name}) => name)
    const opened = await openForModel(fleet, input, {model, features, withLabel}, options, run)
    const result = await run.stage('predict', () => job(model, opened, run))
    const {gaps, extent} = result.streamed
    return {...result, model, report: {classes: model.classes, ...gaps, ...boostReport(fleet, run, extent)}}
  })
}

export async function predictBoost(
  modelOrPath: string | BoostModel,
  input: Input,
  options: BoostPredictOptions = {},
): Promise<BoostPrediction> {
  const {records, report} = await withReport(
    options,
    () =>
      withTableOutput(options.output, options, (output) =>
        applyModel(modelOrPath, input, options, (model, opened, run) =>
          predictTable(model, opened, options, output, run),
        ),
      ),
    async ({model, counts, report}) => (await import('./page.ts')).predictionsPage(model, counts, report),
  )
  return {...records, report}
}

export async function evaluateBoost(
  modelOrPath: string | BoostModel,
  input: Input,
  options: BoostEvaluateOptions = {},
): Promise<BoostEvaluation> {
  const {scores, report} = await withReport(
    options,
    () =>
      applyModel(modelOrPath, input, {...options, withLabel: true}, (model, opened, run) =>
        evaluateTable(model, opened, options, run),
      ),
    async (done) => (await import('./page.ts')).boostPage(done.model, done, done.report),
  )
  return {...scores, ...report}
}

export function exportBoost(
  modelOrPath: string | BoostModel,
  options: RunOptions & {output?: Target} = {},
): Promise<BoostExport> {
  return withTarget(options.output, async (write) => {
    const model = await loadBoostModel(modelOrPath)
    const {classes, features} = model
    const run = new Run(options)
    const json = xgboostJson(model, run)
    if (model.steps) {
      const steps = model.steps.map(stepText).join(', ')
      run.warn(
        'steps-left-out',
        `XGBoost's format holds no steps. Give it rows that have been through these: ${steps}.`,
      )
    }
    await write?.(json)
    const columns = features.map(({name}) => name)
    const categories = Object.fromEntries(
      features.flatMap((each) => ('values' in each ? [[each.name, each.values]] : [])),
    )
    return {
      json: write ? undefined : json,
      report: {classes, columns, categories, warnings: run.warnings, notes: run.notes},
    }
  })
}
