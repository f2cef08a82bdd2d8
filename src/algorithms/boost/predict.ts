// Streams a table through a saved model.
import {broadcast} from '../../core/broadcast.ts'
import {refuseFlag} from '../../core/errors.ts'
import type {Carry, Extent, MappedBlock} from '../../core/fleet.ts'
import type {RowMap} from '../../core/pass.ts'
import type {Run} from '../../core/run.ts'
import type {Field, Schema} from '../../core/table.ts'
import {countOf} from '../../core/terminal-text.ts'
import type {TableOutput} from '../../formats/writing/table-output.ts'
import {byRecord, collectBlocks} from '../../output/targets.ts'
import {labelColumnOf, scoreClasses, scoreNumbers} from '../../primitives/classifiers/evaluate.ts'
import {decisionOf, type EvaluateOptions, judgeOf} from '../../primitives/classifiers/options.ts'
import {
  deliverPredictions,
  type PredictedRecords,
  type PredictOptions,
} from '../../primitives/classifiers/predictions.ts'
import {noteRespelling} from '../../primitives/classifiers/spellings.ts'
import type {TableToPredict} from '../../primitives/steps/open.ts'
import {carriedColumns} from '../../table/columns.ts'
import {matchColumns} from '../../table/find-columns.ts'
import {binningOfModel} from './binning.ts'
import {type Gaps, JUDGE_CLASSES, JUDGE_NUMBERS, PREDICT, type Predicted, type Prediction} from './kernels.ts'
import type {BoostModel} from './model.ts'
import {forestOf} from './packing.ts'
import type {Scored} from './train.ts'

/** Cells that went the way of missing ones. */
export interface GapCounts {
  missingCells: number
  unseenCells: number
}

/** Both are complete once the stream has ended. */
export interface Streamed {
  extent: Extent
  gaps: GapCounts
}

const OPERATIONS_PER_LEVEL = 4

export function featureFields(model: BoostModel, schema: Schema): Field[] {
  const names = model.features.map(({name}) => name)
  return matchColumns(names, model, schema).map((column, slot): Field => {
    const feature = model.features[slot]
    if (feature.kind === 'categorical') return {kind: 'text', column, missing: 'keep'}
    return {kind: 'number', column, missing: 'keep', offset: feature.offset, scale: feature.scale}
  })
}

/** The features fill the first slots, and `label` the next. */
function streamRows<Extra, Output extends Gaps>(
  model: BoostModel,
  {table, schema}: TableToPredict,
  {map, extra, label, carry}: {map: RowMap<Prediction & Extra, Output>; extra: Extra; label?: Field; carry?: Carry},
  run: Run,
): Streamed & {blocks: AsyncIterable<MappedBlock<Output>>} {
  const {base, regression} = model
  const fields = featureFields(model, schema)
  const forest = forestOf(model, broadcast(binningOfModel(model)))
  const levelCount = forest.trees.value.reduce((count, {depth}) => count + depth, 0)
  const stream = table.stream(
    {fields: label ? [...fields, label] : fields, ...carry, fixedNarrowing: true},
    map,
    {...forest, regression, ...extra},
    {operationsPerRow: OPERATIONS_PER_LEVEL * levelCount, resultCellCount: base.length + 1},
  )
  const gaps = {missingCells: 0, unseenCells: 0}
  async function* counted(): AsyncGenerator<MappedBlock<Output>> {
    for await (const block of stream) {
      gaps.missingCells += block.output?.missingCount ?? 0
      gaps.unseenCells += block.output?.unseenCount ?? 0
      if (block.output?.respelling) noteRespelling(block.output.respelling, run)
      yield block
    }
    if (gaps.unseenCells === 0) return
    run.note(
      'unseen-categories',
      `Took ${countOf(gaps.unseenCells, 'cell')} as missing, for a category that training did not see.`,
    )
  }
  return {
    blocks: counted(),
    gaps,
    get extent() {
      return stream.extent
    },
  }
}

export interface BoostRecords extends Omit<PredictedRecords, 'predictions'> {
  /**
   * For each input record, its position in `report.classes`, or −1 if it was skipped. From a model of numbers, the
   * number, or NaN. Empty with `output`.
   */
  predictions: Int32Array | Float64Array
}

/** `counts` is the rows predicted as each class. */
export async function predictTable(
  model: BoostModel,
  opened: TableToPredict,
  options: PredictOptions,
  output: TableOutput | undefined,
  run: Run,
): Promise<{streamed: Streamed; records: BoostRecords; counts?: number[]}> {
  const {classes} = model
  const {schema, na} = opened
  const {proba} = options
  if (proba && !classes) refuseFlag('--proba is for classes, and the model predicts a number.', 'Leave --proba out.')
  const carry = output?.carry(schema, carriedColumns(options, schema))
  const extra: Pick<Prediction, 'decision' | 'withProbabilities'> = {
    decision: decisionOf(classes ?? [], options),
    withProbabilities: proba,
  }
  const streamed = streamRows(model, opened, {map: PREDICT, extra, carry}, run)
  const {blocks} = streamed
  if (classes) {
    const {counts, ...records} = await deliverPredictions(blocks, {classes, proba, output, schema, carry, na}, run)
    return {streamed, records, counts}
  }
  const valuesOf = ({numbers}: Predicted): Float64Array => numbers as Float64Array
  await output?.writeRows(
    blocks,
    {schema, carry, na, results: [{kind: 'number', names: ['prediction'], valuesOf}]},
    run,
  )
  const predictions = byRecord(output ? [] : await collectBlocks(blocks), valuesOf, {
    type: Float64Array,
    absent: Number.NaN,
  })
  return {streamed, records: {predictions}}
}

export async function evaluateTable(
  model: BoostModel,
  opened: TableToPredict,
  options: EvaluateOptions,
  run: Run,
): Promise<Scored & {streamed: Streamed}> {
  const {classes = [], regression, features} = model
  const column = labelColumnOf(model, opened.schema, options)
  const {name} = opened.schema.columns[column]
  const narrowing = {offset: regression?.offset ?? 0, scale: 1 / (regression?.unit ?? 1)}
  const extra = {label: {slot: features.length, ...narrowing}}
  if (!regression) {
    const judge = judgeOf(classes, options)
    const label: Field = {kind: 'text', column, missing: 'drop'}
    const streamed = streamRows(model, opened, {map: JUDGE_CLASSES, extra: {...extra, judge}, label}, run)
    return {streamed, ...(await scoreClasses(streamed.blocks, judge, name, run))}
  }
  if (options.labelMap)
    refuseFlag('--label-map is for classes, and the model predicts a number.', 'Leave --label-map out.')
  decisionOf(classes, options)
  const label: Field = {kind: 'number', column, missing: 'drop', ...narrowing}
  const streamed = streamRows(model, opened, {map: JUDGE_NUMBERS, extra, label}, run)
  return {streamed, scores: await scoreNumbers(streamed.blocks, name)}
}
