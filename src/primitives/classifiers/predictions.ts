// What both classifiers do with a table that they predict: hand back or write each row's class.
import type {MappedBlock} from '../../core/fleet.ts'
import type {Run} from '../../core/run.ts'
import type {RowResult, RowsLayout, TableOutput} from '../../formats/writing/table-output.ts'
import {byRecord, collectBlocks, counting, type ReportOptions, type TableTarget} from '../../output/targets.ts'
import type {CarryOptions} from '../../table/columns.ts'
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
