import {broadcast} from '../../core/broadcast.ts'
import {type JobOptions, type JobReport, jobReport} from '../../core/job.ts'
import type {FormatOptions, Input, LoadPlan, NumberField, Schema} from '../../core/table.ts'
import {withFleet} from '../../fleet/job.ts'
import {withTableOutput} from '../../formats/writing/table-output.ts'
import {refuseSharedStdin} from '../../output/model-file.ts'
import {collectBlocks, counting, type ReportOptions, type TableTarget, withReport} from '../../output/targets.ts'
import {nearestMap} from '../../primitives/nearest/passes.ts'
import {plainSpace} from '../../primitives/nearest/space.ts'
import {carriedColumns} from '../../table/columns.ts'
import {knownNamesOf, matchColumns, namedAsTrained} from '../../table/find-columns.ts'
import {type AssignmentOptions, assignmentResults, type Assignments, assignmentsOf} from './assignments.ts'
import {KMEANS_KERNELS} from './kernel-sources.ts'
import {loadKMeansModel} from './model-format.ts'
import type {KMeansModel} from './types.ts'

export interface KMeansPredictOptions extends JobOptions, FormatOptions, AssignmentOptions, ReportOptions {
  /** Write a table here, in bounded memory, in place of returning arrays. */
  output?: TableTarget
}

export interface KMeansPrediction extends Assignments {
  report: JobReport
}

/** Reads a table as training did. */
function planOf(model: KMeansModel, schema: Schema): LoadPlan {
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

/** `gpumine kmeans predict`. The model is a path or a model. */
export function predictKMeans(
  modelOrPath: string | KMeansModel,
  input: Input,
  options: KMeansPredictOptions = {},
): Promise<KMeansPrediction> {
  let sizes: number[]
  const job = (): Promise<KMeansPrediction> =>
    withTableOutput(options.output, options, (output) =>
      withFleet(KMEANS_KERNELS, options, async (fleet, run) => {
        refuseSharedStdin(modelOrPath, input)
        const model = await loadKMeansModel(modelOrPath)
        const {na = model.na, distance: withDistances = false} = options
        const table = await fleet.openTable(input, {...options, na, knownNames: knownNamesOf(model)}, run, 'once')
        const schema = namedAsTrained(table.schema, model)
        const carry = output?.carry(schema, carriedColumns(options, schema))
        const anchors = Float32Array.from(model.points.flat())
        const parameters = {
          space: plainSpace(Float32Array.from(model.factors)),
          anchors: broadcast(anchors),
          withDistances,
        }
        const plan = {...planOf(model, table.schema), ...carry}
        const stream = table.stream(plan, nearestMap, parameters, {operationsPerRow: anchors.length})
        sizes = model.sizes.map(() => 0)
        const counted = options.report === undefined ? stream : counting(stream, ({indices}) => indices, sizes)
        const blocks = await run.stage('predict', async () => {
          if (!output) return collectBlocks(counted)
          await output.writeRows(counted, {schema, carry, na, results: assignmentResults(model, options)}, run)
          return []
        })
        return {report: jobReport(fleet, run, stream.extent), ...assignmentsOf(blocks, model, options.distance)}
      }),
    )
  return withReport(options, job, async ({report}) =>
    (await import('../../output/report/groups.ts')).predictionPage(
      'k-means predictions',
      [...sizes.keys()].map(String),
      sizes,
      report,
    ),
  )
}
