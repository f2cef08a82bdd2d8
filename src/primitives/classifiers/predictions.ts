// What both classifiers do with a table that they predict: open it, and hand back or write each row's class.
import type {Fleet, MappedBlock, Table} from '../../core/fleet.ts'
import type {Run} from '../../core/run.ts'
import type {FormatOptions, Input, Schema} from '../../core/table.ts'
import type {RowResult, RowsLayout, TableOutput} from '../../formats/writing/table-output.ts'
import {byRecord, collectBlocks, counting, type ReportOptions, type TableTarget} from '../../output/targets.ts'
import type {CarryOptions} from '../../table/columns.ts'
import {knownNamesOf, namedAsTrained, type TrainedLayout} from '../../table/find-columns.ts'
import type {ClassPredictions} from './judge.ts'
import type {DecisionOptions} from './options.ts'

export interface PredictOptions extends CarryOptions, DecisionOptions, ReportOptions {
  /** Give each class's probability too. */
  proba?: boolean
  /** Write a table here, in bounded memory, in place of returning arrays. */
  output?: TableTarget
}

export interface PredictedRecords {
  /** For each input record, its position in `report.classes`, or −1 if it was skipped. Empty with `output`. */
  predictions: Int32Array
  /** With `proba`: [record][class]. */
  probabilities?: Float64Array
}

/** A table that is read once, as the model's training table was. */
export interface TableToPredict {
  table: Table
  /** With the training table's names, if it has none of its own. */
  schema: Schema
  na?: string[]
}

export async function openForModel(
  fleet: Fleet,
  input: Input,
  model: TrainedLayout & {na?: string[]},
  options: FormatOptions,
  run: Run,
): Promise<TableToPredict> {
  const na = options.na ?? model.na
  const table = await fleet.openTable(input, {...options, na, knownNames: knownNamesOf(model)}, run, 'once')
  return {table, schema: namedAsTrained(table.schema, model), na}
}

export interface Delivery extends Omit<RowsLayout<never>, 'results'> {
  classes: string[]
  proba?: boolean
  output?: TableOutput
}

/** `counts` is the rows predicted as each class. */
export async function deliverPredictions(
  stream: AsyncIterable<MappedBlock<ClassPredictions>>,
  {classes, proba, output, ...layout}: Delivery,
  run: Run,
): Promise<PredictedRecords & {counts: number[]}> {
  const counts = classes.map(() => 0)
  const classesOf = (rows: ClassPredictions): Uint32Array => rows.classes
  const chancesOf = (rows: ClassPredictions): Float64Array => rows.probabilities as Float64Array
  const counted = counting(stream, classesOf, counts)
  const results: RowResult<ClassPredictions>[] = [
    {kind: 'choice', name: 'prediction', texts: classes, valuesOf: classesOf},
  ]
  if (proba) results.push({kind: 'number', names: classes.map((name) => `proba_${name}`), valuesOf: chancesOf})
  await output?.writeRows(counted, {...layout, results}, run)
  const blocks = output ? [] : await collectBlocks(counted)
  return {
    counts,
    predictions: byRecord(blocks, classesOf, {type: Int32Array, absent: -1}),
    probabilities: proba
      ? byRecord(blocks, chancesOf, {type: Float64Array, absent: Number.NaN, width: classes.length})
      : undefined,
  }
}
