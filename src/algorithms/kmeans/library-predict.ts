import {broadcast} from '../../core/broadcast.ts'
import {refuseFlag, UserError} from '../../core/errors.ts'
import type {Fleet} from '../../core/fleet.ts'
import {type JobOptions, type JobReport, jobReport} from '../../core/job.ts'
import {sumOf} from '../../core/numbers.ts'
import {parseNumber} from '../../core/quantities.ts'
import type {Run} from '../../core/run.ts'
import type {FormatOptions, Input, LoadPlan, NumberField, Schema} from '../../core/table.ts'
import {withFleet} from '../../fleet/job.ts'
import {type TableOutput, withTableOutput} from '../../formats/writing/table-output.ts'
import {refuseSharedStdin} from '../../output/model-file.ts'
import {collectBlocks, type ReportOptions, type TableTarget, withReport} from '../../output/targets.ts'
import {type Anchors, nearestMap} from '../../primitives/nearest/passes.ts'
import {plainSpace, type Space} from '../../primitives/nearest/space.ts'
import {openForModel} from '../../primitives/steps/open.ts'
import {carriedColumns} from '../../table/columns.ts'
import {matchColumns} from '../../table/find-columns.ts'
import {type AssignmentOptions, assignmentResults, type Assignments, assignmentsOf} from './assignments.ts'
import {KMEANS_KERNELS} from './kernel-sources.ts'
import {flattened} from './matrices.ts'
import {loadKMeansModel} from './model-file.ts'
import {lineAt} from './outliers.ts'
import {PredictionTally} from './prediction-tally.ts'
import type {KMeansModel} from './types.ts'
import {warnOfFarRows} from './warnings.ts'

export interface KMeansPredictOptions extends JobOptions, FormatOptions, AssignmentOptions, ReportOptions {
  /** Write a table here, in bounded memory, in place of returning arrays. */
  output?: TableTarget
  /** A share of the training rows, as 0.01 or '1%'. Rows beyond the distance that it exceeded are outliers. */
  outliers?: number | string
}

export interface KMeansPrediction extends Assignments {
  /** With `outliers`: 1 for an outlier, 0 for another row, and −1 for a dropped record. */
  outliers?: Int32Array
  report: JobReport & {outliers?: {share: number; line: number; rows: number}}
}

/** Reads a table as training did. */
export function planOf(model: KMeansModel, schema: Schema): LoadPlan {
  const fields = matchColumns(model.columns, model, schema).map(
    (column, feature): NumberField => ({
      kind: 'number',
      column,
      ...model.narrowing[feature],
      missing: model.fills?.[feature] ?? (model.missing === 'drop' ? 'drop' : 'error'),
    }),
  )
  return {
    fields,
    fixedNarrowing: true,
    normalizedSlotCount: model.metric === 'cosine' ? fields.length : undefined,
    missingCure: 'Pass --on-bad-row skip, or train the model with --missing drop or --missing mean.',
  }
}

export const searchOf = ({factors, points}: KMeansModel): {space: Space; anchors: Anchors} => ({
  space: plainSpace(Float32Array.from(factors)),
  anchors: broadcast(flattened(points, Float32Array)),
})

function outliersOf(given: number | string | undefined, model: KMeansModel): {share: number; line: number} | undefined {
  if (given === undefined) return undefined
  const share = typeof given === 'string' ? parseNumber(given.replace(/\s*%$/, 'e-2')) : given
  if (!(share >= 0 && share < 1))
    refuseFlag(`--outliers cannot be ${given}.`, 'Give a share below 1, such as 1% or 0.01.')
  if (model.outlierLines) return {share, line: lineAt(model.outlierLines, sumOf(model.sizes), share)}
  throw new UserError("--outliers needs the training rows' distances, which this model is too old to hold.", {
    code: 'old-model',
    cure: 'Train again on the same table with `--init MODEL --model NEW` and the same flags, which keeps the clusters.',
  })
}

/** `gpumine kmeans predict`. The model is a path or a model. */
export async function predictKMeans(
  modelOrPath: string | KMeansModel,
  input: Input,
  options: KMeansPredictOptions = {},
): Promise<KMeansPrediction> {
  let tally: PredictionTally

  async function predict(fleet: Fleet, run: Run, output?: TableOutput): Promise<KMeansPrediction> {
    refuseSharedStdin(modelOrPath, input)
    const model = await run.stage('model', () => loadKMeansModel(modelOrPath))
    const outliers = outliersOf(options.outliers, model)
    const withDistances = Boolean(options.distance) || outliers !== undefined
    const {table, schema, na} = await run.stage('open', () =>
      openForModel(fleet, input, {model, features: model.columns}, options, run),
    )
    const carry = output?.carry(schema, carriedColumns(options, schema))
    // The distances always come, since they show the rows that are too far away to be told apart.
    const parameters = {...searchOf(model), withDistances: true}
    const plan = {...planOf(model, schema), ...carry}
    const stream = table.stream(plan, nearestMap, parameters, {operationsPerRow: parameters.anchors.value.length})
    tally = new PredictionTally(model, outliers?.line, options.report !== undefined)
    const results = assignmentResults(model, withDistances, outliers?.line)
    const blocks = await run.stage('predict', async () => {
      if (!output) return collectBlocks(tally.counting(stream))
      await output.writeRows(tally.counting(stream), {schema, carry, na, results}, run)
      return []
    })
    warnOfFarRows(tally, run)
    const assignments = assignmentsOf(blocks, model, withDistances)
    const report = jobReport(fleet, run, stream.extent)
    if (!outliers) return {report, ...assignments}
    const marks = Int32Array.from(assignments.distances ?? [], (distance) =>
      Number.isNaN(distance) ? -1 : Number(distance > outliers.line),
    )
    return {report: {outliers: {...outliers, rows: tally.outlierCount}, ...report}, ...assignments, outliers: marks}
  }

  return withReport(
    options,
    () =>
      withTableOutput(options.output, options, (output) =>
        withFleet(KMEANS_KERNELS, options, (fleet, run) => predict(fleet, run, output)),
      ),
    async ({report}) => (await import('./page.ts')).predictionPage(tally, report),
  )
}
