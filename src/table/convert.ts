import {refuseFlag, UserError} from '../core/errors.ts'
import {Run, type RunOptions} from '../core/run.ts'
import type {CarriedCells, FormatOptions, Input, LoadPlan, Schema} from '../core/table.ts'
import {warnOfRounding} from '../formats/npy/write.ts'
import type {MappedBlock} from '../core/fleet.ts'
import type {ReadOptions, Source} from '../formats/source.ts'
import {packed, recordAt} from '../formats/writing/cells.ts'
import {carriedColumn} from '../formats/writing/columns.ts'
import {type TableOutput, withTableOutput} from '../formats/writing/table-output.ts'
import type {RowPiece} from '../formats/writing/types.ts'
import {formatOfPath, type TableFormat} from '../output/table-file.ts'
import {type ColumnOptions, wholeColumns, chooseFeatures, namesAt, resolveColumns} from './columns.ts'
import {exactNumberField, keptCells} from './exact.ts'
import {openSteppedSource} from './stepped.ts'

export interface ConvertOptions extends FormatOptions, ColumnOptions, RunOptions {
  /** `-` is stdout. */
  output: string
  /** By default, what the output's name says. */
  to?: TableFormat
  /** For .npy and Parquet: half the size, and about seven digits. */
  float32?: boolean
  guardFormulas?: boolean
  threads?: number
}

/** Each block is held by a reading thread and then by a writing one, and small ones keep that memory low. */
const BLOCK_BYTES = 2 ** 21
const NO_RECORDS = new Uint32Array()

function chosenColumns(schema: Schema, {columns, exclude}: ColumnOptions): number[] {
  const excluded = new Set(exclude === undefined ? [] : resolveColumns(exclude, schema, '--exclude'))
  const all = wholeColumns(schema)
  const listed = columns === undefined ? all : resolveColumns(columns, schema, '--columns')
  const chosen = listed.filter((column) => !excluded.has(column))
  if (chosen.length > 0) return chosen
  throw new UserError('No column is left to write.', {code: 'no-columns', cure: 'Change --columns or --exclude.'})
}

/** A row of commas alone would be passed over by the next reader, so its first cell becomes NA. */
function markingEmptyRows(cells: CarriedCells, columnCount: number): CarriedCells {
  const isEmpty = (end: number, record: number): boolean => end - (record && cells.ends[record - 1]) < columnCount
  if (!cells.ends.some(isEmpty)) return cells
  const marked = `NA${','.repeat(columnCount - 1)}`
  return packed(Array.from(cells.ends, (end, record) => (isEmpty(end, record) ? marked : recordAt(cells, record))))
}

/** A source, as far as its cells go. */
interface Cells {
  schema: Schema
  read(plan: LoadPlan, options: ReadOptions): AsyncIterable<MappedBlock<never>>
}

/** Gives the names of the columns that it wrote. */
export async function writeCells(
  source: Cells,
  output: TableOutput,
  options: FormatOptions & ColumnOptions,
  run: Run,
): Promise<string[]> {
  const {schema} = source
  const columns = chosenColumns(schema, options)
  // A stray text turns its column into text. Only to skip such rows must the numbers be parsed.
  const isChecked = (column: number): boolean =>
    output.isTyped &&
    options.onBadRow === 'skip' &&
    schema.columns[column].kind === 'number' &&
    !schema.columns[column].type
  const fields = columns.filter(isChecked).map(exactNumberField)
  async function* pieces(): AsyncGenerator<RowPiece> {
    const plan = {fields, ...output.carry(schema, columns), respells: true}
    for await (const block of source.read(plan, {exact: 'strict', maxBlockBytes: BLOCK_BYTES})) {
      const cells = keptCells(block)
      if (!cells) continue
      const carried = output.isTyped ? cells : markingEmptyRows(cells, columns.length)
      yield {recordCount: block.rowCount, dropped: NO_RECORDS, carried, values: []}
    }
  }
  const carried = columns.map((column) => carriedColumn(schema.columns[column]))
  const hasHeader = schema.hasHeader || options.names !== undefined
  await output.write({carried, results: [], na: options.na, hasHeader}, pieces(), run)
  return namesAt(schema, columns)
}

function writeNumbers(source: Source, output: TableOutput, options: ConvertOptions, run: Run): Promise<void> {
  const {schema} = source
  const columns = chooseFeatures(schema, options, {reserved: [], kinds: ['number']}, run)
  const fields = columns.map(exactNumberField)
  const names = namesAt(schema, columns)
  const idSlots = [...columns.keys()].filter((slot) => schema.columns[columns[slot]].isIdentifier)
  const mostExact = 2 ** (options.float32 ? 24 : 53)
  async function* pieces(): AsyncGenerator<RowPiece> {
    const blocks = source.read({fields, fixedNarrowing: true}, options.float32 ? {} : {exact: 'strict'})
    for await (const {rowCount, cells, values = cells} of blocks) {
      for (const slot of idSlots) {
        let at = slot
        while (at < values.length && !(Math.abs(values[at]) >= mostExact)) at += fields.length
        if (at < values.length) warnOfRounding(run, names[slot])
      }
      yield {recordCount: rowCount, dropped: NO_RECORDS, values: [values]}
    }
  }
  return output.write({carried: [], results: [{kind: 'number', names}]}, pieces(), run)
}

/** Writes any input in any of the table formats. The output appears whole or not at all. */
export async function convertTable(input: Input, options: ConvertOptions): Promise<void> {
  const {output: path, to: format = formatOfPath(path), float32, guardFormulas, threads} = options
  if (float32 && format !== 'parquet' && format !== 'npy')
    refuseFlag(`--float32 has no meaning for ${format}.`, 'Leave it out.')
  if (guardFormulas && format !== 'csv' && format !== 'tsv')
    refuseFlag(`--guard-formulas has no meaning for ${format}.`, 'Leave it out.')
  const run = new Run(options)
  const convert = async (output: TableOutput): Promise<void> => {
    const source = await openSteppedSource(input, options, run, {reads: 'once', threads})
    try {
      await (format === 'npy' ? writeNumbers : writeCells)(source, output, options, run)
    } finally {
      await source.close()
    }
  }
  await withTableOutput(path, options, convert, {format, float32})
}
