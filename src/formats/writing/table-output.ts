// The one way to write a table: carried cells and typed results go in, and the format that the name says comes out.
import {refuseFlag} from '../../core/errors.ts'
import type {Carry, MappedBlock} from '../../core/fleet.ts'
import {Run, type RunOptions} from '../../core/run.ts'
import type {Schema} from '../../core/table.ts'
import {csvCell} from '../../output/csv.ts'
import {type FileOutput, type Write, withOutput} from '../../output/sink.ts'
import {foreignEndingOf, formatOfPath, isGzipped, type TableFormat} from '../../output/table-file.ts'
import type {TableTarget} from '../../output/targets.ts'
import {writeText} from '../csv/write.ts'
import {USUAL_MISSING_TEXTS} from '../missing.ts'
import {refuseText, writeNpy} from '../npy/write.ts'
import {bufferOf, packed} from './cells.ts'
import {carriedColumn, resultColumns} from './columns.ts'
import {type Destination, destinationOf} from './destination.ts'
import {Encoders} from './encoders.ts'
import {gzipping} from './gzip.ts'
import {unrepeated} from './names.ts'
import {showTable} from './screen.ts'
import type {OutputColumn, Pieces, Result, ResultValues, RowPiece, TableLayout} from './types.ts'

export interface TableOutputOptions extends RunOptions {
  guardFormulas?: boolean
  threads?: number
}

/** Only `convert` lets the user choose these. */
export interface FormatChoice {
  format?: TableFormat
  float32?: boolean
}

/** `valuesOf` gives one block's values, and may not use them afterwards: their memory moves to a thread. */
export type RowResult<Output> = Result & {valuesOf(this: void, output: Output): ResultValues}

export interface RowsLayout<Output> {
  schema: Schema
  /** As `TableOutput.carry` gave it. */
  carry?: Carry
  /** The `na` that the table was opened with. */
  na?: readonly string[]
  results: RowResult<Output>[]
}

/** A table that is all in memory. */
export interface SmallTable {
  /** Without a kind, a column is typed as that of a text file is. A name that `isAdded` gives way to the others. */
  columns: readonly {name: string; kind?: 'integer' | 'number'; isAdded?: boolean}[]
  /** Null and NaN are missing cells. */
  rows: readonly (readonly (string | number | null)[])[]
}

const NO_RECORDS = new Uint32Array()
const KIND_TYPES = {integer: 'BIGINT', number: 'DOUBLE'}

/** An open output, which takes one table. */
export class TableOutput {
  readonly format: TableFormat
  private readonly target: TableTarget
  private readonly path: string
  private readonly writeBytes: Write
  private readonly file?: FileOutput
  private readonly options: TableOutputOptions
  private readonly float32: boolean

  constructor(
    target: TableTarget,
    write: Write,
    file: FileOutput | undefined,
    options: TableOutputOptions,
    choice: FormatChoice,
  ) {
    this.target = target
    this.path = typeof target === 'string' ? target : '-'
    this.format = choice.format ?? formatOfPath(this.path)
    this.float32 = choice.float32 ?? false
    this.writeBytes = write
    this.file = file
    this.options = options
  }

  /** Whether cells are written as values, and not as the text that they were. */
  get isTyped(): boolean {
    return this.format !== 'csv' && this.format !== 'tsv'
  }

  /** What a plan needs in order to carry these columns here. Call it early: it refuses what the format cannot hold. */
  carry(schema: Schema, positions: number[] | undefined): Carry {
    const text = positions?.map((position) => carriedColumn(schema.columns[position])).find(({isNumeric}) => !isNumeric)
    if (text && this.format === 'npy') refuseText(this.path, text)
    return positions && this.isTyped ? {carry: positions, respells: true, carriesTypes: true} : {carry: positions}
  }

  /** Writes one row for each input record. A record that has no row gets missing results. */
  writeRows<Output>(
    blocks: AsyncIterable<MappedBlock<Output>>,
    {schema, carry, na, results}: RowsLayout<Output>,
    run: Run,
  ): Promise<void> {
    async function* pieces(): AsyncGenerator<RowPiece> {
      for await (const {rowCount, dropped, carried, output} of blocks) {
        const values = results.map(({valuesOf}) => (output === undefined ? NO_RECORDS : valuesOf(output)))
        yield {recordCount: rowCount + dropped.length, dropped, carried, values}
      }
    }
    const carried = (carry?.carry ?? []).map((position) => carriedColumn(schema.columns[position]))
    return this.write({carried, results, na}, pieces(), run)
  }

  writeTable({columns, rows}: SmallTable, run = new Run(this.options)): Promise<void> {
    const textOf = (cell: string | number | null): string => (cell === null || Number.isNaN(cell) ? '' : String(cell))
    const carried = columns.map(({name, kind, isAdded}, at): OutputColumn => {
      const isNumeric = kind !== undefined || rows.every((row) => !Number.isNaN(Number(textOf(row[at]))))
      return {name, isAdded, isNumeric, type: kind && KIND_TYPES[kind]}
    })
    const records = packed(rows.map((row) => row.map((cell) => csvCell(textOf(cell))).join()))
    const piece = {recordCount: rows.length, dropped: NO_RECORDS, carried: records, values: []}
    return this.write({carried, results: [], na: []}, [piece], run)
  }

  /** For a result that turned out to be no table. */
  writeDocument(text: string, run = new Run(this.options)): Promise<void> {
    if (this.format === 'parquet' || this.format === 'npy')
      refuseFlag(`The result is no table, so ${this.path} cannot hold it.`, 'Name a .json or .txt file.')
    return this.withDestination(run, true, ({write}) => write(text))
  }

  /** Takes lines of CSV that are ready for a file of that format. */
  writeCsv(header: string, lines: AsyncIterable<Uint8Array>, run: Run): Promise<void> {
    return this.withDestination(run, false, async ({write}) => {
      await write(header)
      for await (const text of lines) await write(text)
    })
  }

  /** The pieces carry the cells of `carried`, which `na` was applied to as `carry` asks. */
  async write(
    table: {carried: OutputColumn[]; results: Result[]; na?: readonly string[]; hasHeader?: boolean},
    pieces: Pieces,
    run: Run,
  ): Promise<void> {
    const {format, target, float32, options} = this
    const {carried, results, na, hasHeader = true} = table
    const columns = [...carried, ...results.flatMap(resultColumns)]
    const names = unrepeated(columns)
    const layout: TableLayout = {
      columns: columns.map((column, at) => ({...column, name: names[at]})),
      carriedCount: carried.length,
      results,
      hasHeader,
      missingTexts: na ? [''] : USUAL_MISSING_TEXTS,
    }
    if (typeof target === 'function' && target.showRows) return showTable(target.showRows, layout, pieces)
    const ending = format === 'csv' ? foreignEndingOf(this.path) : undefined
    if (ending) run.warn('written-as-csv', `${this.path} is written as CSV, since gpumine writes no ${ending} tables.`)

    const guardsFormulas = options.guardFormulas ?? false
    // As released: a function gets bytes where each row has one result out of a few, and otherwise strings.
    const givesStrings = guardsFormulas || results.length !== 1 || results[0].kind === 'number'
    await this.withDestination(run, givesStrings, async (to) => {
      if (format === 'npy') return writeNpy(to, layout, pieces, float32)
      if (format === 'csv' || format === 'tsv')
        return writeText(to, layout, pieces, {delimiter: format === 'csv' ? ',' : '\t', guardsFormulas})
      return (await import('../duckdb/write.ts')).writeTyped(to, layout, pieces, {format, float32})
    })
  }

  private async withDestination(
    run: Run,
    givesStrings: boolean,
    use: (to: Destination) => Promise<void>,
  ): Promise<void> {
    const {path, file, writeBytes} = this
    const {threads, guardFormulas} = this.options
    const isPlain = this.format === 'csv' && !guardFormulas && !isGzipped(path)
    const encoders = new Encoders(isPlain ? 'plain' : 'other', threads, run.signal)
    const writeTo = (write: Write): Promise<void> =>
      use(destinationOf({path, write, encoders, run, threads}, file, write === writeBytes))
    // A function may keep what it is given, and the writers free their bytes.
    const copying: Write = (data) =>
      writeBytes(typeof data === 'string' ? data : givesStrings ? bufferOf(data).toString() : Buffer.from(data))
    try {
      if (isGzipped(path)) await gzipping(writeBytes, encoders, writeTo)
      else await writeTo(typeof this.target === 'function' ? copying : writeBytes)
    } finally {
      await encoders.close()
    }
  }
}

/** Opens the target before the job starts, so that a wrong path costs no work. A file appears whole or not at all. */
export async function withTableOutput<Target extends TableTarget | undefined, Value>(
  target: Target,
  options: TableOutputOptions,
  job: (output: Target extends undefined ? undefined : TableOutput) => Promise<Value>,
  choice: FormatChoice = {},
): Promise<Value> {
  const produce = job as (output?: TableOutput) => Promise<Value>
  if (target === undefined) return produce()
  const open = (write: Write, file?: FileOutput): Promise<Value> =>
    produce(new TableOutput(target, write, file, options, choice))
  return typeof target === 'function' ? open(target) : withOutput(target, open)
}
