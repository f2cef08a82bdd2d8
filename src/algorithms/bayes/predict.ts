import type {Fleet, MappedBlock, Table} from '../../core/fleet.ts'
import {type JobOptions, type JobReport, jobReport} from '../../core/job.ts'
import type {Run} from '../../core/run.ts'
import type {Field, FormatOptions, Input, Schema} from '../../core/table.ts'
import {countOf} from '../../core/terminal-text.ts'
import {withFleet} from '../../fleet/job.ts'
import {writeChoices} from '../../output/choices.ts'
import {csvCell, writeByRow} from '../../output/csv.ts'
import {refuseSharedStdin} from '../../output/model-file.ts'
import type {Write} from '../../output/sink.ts'
import {type CarryOptions, carriedColumns, namesAt} from '../../table/columns.ts'
import {knownNamesOf, matchColumns} from '../../table/find-columns.ts'
import {BAYES_KERNELS} from './kernel-sources.ts'
import {CLASSIFY, ESTIMATE_PROBABILITIES, type Predictions} from './kernels.ts'
import type {BayesModel} from './model.ts'
import {loadBayesModel} from './model-format.ts'
import {scorerOf} from './scorer.ts'

export interface BayesPredictOptions extends JobOptions, FormatOptions, CarryOptions {
  /** Give each class's probability too. */
  proba?: boolean
}

export interface BayesPredictReport extends JobReport {
  classes: string[]
  /** Cells whose term was left out. */
  missingCells: number
  unseenCells: number
}

export interface PredictionStream extends AsyncIterable<MappedBlock<Predictions>> {
  carriedNames: string[]
  /** Complete once the stream has ended. */
  report(): BayesPredictReport
}

/** A few rows of text alone give no sign of a header, so they are taken to be like the training file, if that had none. */
function lacksHeader({inputColumns, classes, features}: BayesModel): boolean {
  const areWords = (texts: string[]): boolean => texts.every((text) => Number.isNaN(Number(text)))
  return (
    inputColumns.every((name, position) => name === String(position + 1)) &&
    features.length + 1 === inputColumns.length &&
    areWords(classes) &&
    features.every((feature) => feature.kind === 'categorical' && areWords(feature.values))
  )
}

/** Loads the model, then opens a fleet and the table. */
export async function withModelAndTable<Result>(
  modelOrPath: string | BayesModel,
  input: Input,
  options: JobOptions & FormatOptions,
  job: (model: BayesModel, table: Table, fleet: Fleet, run: Run) => Promise<Result>,
): Promise<Result> {
  refuseSharedStdin(modelOrPath, input)
  const model = await loadBayesModel(modelOrPath)
  return withFleet(BAYES_KERNELS, options, async (fleet, run) => {
    const header = options.header ?? (lacksHeader(model) ? false : undefined)
    const format = {...options, header, na: options.na ?? model.na, knownNames: knownNamesOf(model)}
    const table = await fleet.openTable(input, format, run, 'once')
    return job(model, table, fleet, run)
  })
}

function featureFields(model: BayesModel, schema: Schema): Field[] {
  const names = model.features.map(({name}) => name)
  const positions = matchColumns(names, model, schema)
  return model.features.map((feature, slot): Field => {
    const place = {column: positions[slot], missing: 'keep'} as const
    if (feature.kind === 'categorical') return {kind: 'text', ...place, known: feature.values, closed: true}
    if (feature.kind === 'multinomial')
      return {kind: 'number', ...place, offset: 0, scale: feature.scale, nonNegative: true}
    return {kind: 'number', ...place, offset: feature.offset, scale: feature.scale}
  })
}

/** Predictions in the input's order. With `labelColumn` they come with that column's texts, and rows without one are dropped. */
export function streamPredictions(
  model: BayesModel,
  table: Table,
  options: CarryOptions & {proba?: boolean; labelColumn?: number},
  fleet: Fleet,
  run: Run,
): PredictionStream {
  const {labelColumn} = options
  const fields = featureFields(model, table.schema)
  const labelSlot = labelColumn === undefined ? undefined : fields.length
  if (labelColumn !== undefined) fields.push({kind: 'text', column: labelColumn, missing: 'drop'})
  const carry = carriedColumns(options, table.schema)
  const stream = table.stream(
    {fields, carry, fixedNarrowing: true},
    options.proba ? ESTIMATE_PROBABILITIES : CLASSIFY,
    {scorer: scorerOf(model), labelSlot},
    {operationsPerRow: options.proba ? 0 : model.features.length * model.classes.length},
  )

  let [missingCells, unseenCells] = [0, 0]
  return {
    carriedNames: namesAt(table.schema, carry ?? []),
    report: () => ({classes: model.classes, missingCells, unseenCells, ...jobReport(fleet, run, stream.extent)}),
    async *[Symbol.asyncIterator]() {
      for await (const block of stream) {
        missingCells += block.output?.missingCount ?? 0
        unseenCells += block.output?.unseenCount ?? 0
        yield block
      }
      const skipped = [
        missingCells > 0 && countOf(missingCells, 'missing cell'),
        unseenCells > 0 && `${countOf(unseenCells, 'cell')} of a category that training did not see`,
      ].filter(Boolean)
      if (skipped.length > 0) run.note('cells-skipped', `Left ${skipped.join(' and ')} out of the scores.`)
    },
  }
}

export function writePredictions(
  model: BayesModel,
  stream: PredictionStream,
  proba: boolean,
  write: Write,
): Promise<void> {
  const {carriedNames} = stream
  if (!proba) {
    const choicesOf = ({classes}: Predictions): Uint32Array => classes
    return writeChoices(stream, {carriedNames, resultName: 'prediction', texts: model.classes, choicesOf}, write)
  }
  const classCount = model.classes.length
  const cells = model.classes.map(csvCell)
  const resultNames = ['prediction', ...model.classes.map((name) => `proba_${name}`)]
  const formatRow = ({classes, probabilities}: Predictions, row: number): string =>
    `${cells[classes[row]]},${probabilities?.subarray(row * classCount, (row + 1) * classCount).join()}`
  return writeByRow(stream, {carriedNames, resultNames, formatRow}, write)
}
