import type {Fleet, MappedStream, Table} from '../../core/fleet.ts'
import type {JobOptions} from '../../core/job.ts'
import type {Run} from '../../core/run.ts'
import type {FormatOptions, Input, NumberField} from '../../core/table.ts'
import {refuseSharedStdin} from '../../output/model-file.ts'
import {type Nearest, nearestMap} from '../../primitives/nearest/passes.ts'
import {carriedColumns} from '../../table/columns.ts'
import {knownNamesOf, matchColumns} from '../../table/find-columns.ts'
import {type AssignmentOptions, searchParameters, writeAssignments} from './assignments.ts'
import {loadKMeansModel} from './model-format.ts'
import type {KMeansModel} from './types.ts'

export interface KMeansPredictOptions extends JobOptions, FormatOptions, AssignmentOptions {}

/** Reads the table as training did, and finds each row's nearest centroid block by block. */
function streamNearest(
  table: Table,
  model: KMeansModel,
  {carry, distance = false}: {carry?: number[]; distance?: boolean},
): MappedStream<Nearest> {
  const fields = matchColumns(model.columns, model, table.schema).map(
    (column, feature): NumberField => ({
      kind: 'number',
      column,
      ...model.narrowing[feature],
      missing: model.fills?.[feature] ?? (model.missing === 'drop' ? 'drop' : 'error'),
    }),
  )
  const plan = {
    fields,
    carry,
    fixedNarrowing: true,
    normalizedSlotCount: model.metric === 'cosine' ? fields.length : undefined,
    missingCure: 'Pass --on-bad-row skip, or train the model with --missing drop or --missing mean.',
  }
  const parameters = {...searchParameters(model), withDistances: distance}
  return table.stream(plan, nearestMap, parameters, {operationsPerRow: parameters.anchors.length})
}

/** Loads the model and opens the table. */
export async function openPrediction(
  fleet: Fleet,
  run: Run,
  modelOrPath: KMeansModel | string,
  input: Input,
  options: KMeansPredictOptions,
): Promise<{model: KMeansModel; layout: Parameters<typeof writeAssignments>[2]; stream: MappedStream<Nearest>}> {
  refuseSharedStdin(modelOrPath, input)
  const model = await loadKMeansModel(modelOrPath)
  const format = {...options, na: options.na ?? model.na, knownNames: knownNamesOf(model)}
  const table = await fleet.openTable(input, format, run, 'once')
  const layout = {schema: table.schema, carry: carriedColumns(options, table.schema), distance: options.distance}
  return {model, layout, stream: streamNearest(table, model, layout)}
}
