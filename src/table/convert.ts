import {UserError} from '../core/errors.ts'
import {Run, type RunOptions} from '../core/run.ts'
import type {FormatOptions, Input, Schema} from '../core/table.ts'
import {writeNpy} from '../formats/npy/write.ts'
import type {Source} from '../formats/source.ts'
import {csvLine, guardingFormulas} from '../output/csv.ts'
import type {Write} from '../output/sink.ts'
import {formatOfPath, type TableFormat, withCsvOutput} from '../output/table-file.ts'
import {type ColumnOptions, chooseFeatures, namesAt, resolveColumns} from './columns.ts'
import {exactField, keptRecords} from './exact.ts'
import {openSource} from './open.ts'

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

async function writeCsv(source: Source, columns: number[], hasHeader: boolean, write: Write): Promise<void> {
  let header = hasHeader ? csvLine(namesAt(source.schema, columns)) : ''
  for await (const block of source.read({fields: [], carry: columns, respells: true})) {
    const text = Buffer.allocUnsafe(Buffer.byteLength(header) + (block.carried?.bytes.length ?? 0) + 3 * block.rowCount)
    let end = text.write(header)
    header = ''
    for (const record of keptRecords(block)) {
      // A row of commas alone would be passed over by the next reader.
      if (record.length < columns.length) end += text.write('NA', end)
      text.set(record, end)
      end += record.length
      text[end++] = 10
    }
    await write(text.subarray(0, end))
  }
}

function chosenColumns(schema: Schema, {columns, exclude}: ColumnOptions): number[] {
  const excluded = new Set(exclude === undefined ? [] : resolveColumns(exclude, schema, '--exclude'))
  const listed = columns === undefined ? [...schema.columns.keys()] : resolveColumns(columns, schema, '--columns')
  const chosen = listed.filter((column) => !excluded.has(column))
  if (chosen.length > 0) return chosen
  throw new UserError('No column is left to write.', {code: 'no-columns', cure: 'Change --columns or --exclude.'})
}

/** Writes any input as CSV, Parquet or .npy. The output appears whole or not at all. */
export async function convertTable(input: Input, options: ConvertOptions): Promise<void> {
  const {output, to = formatOfPath(output), float32 = false, threads} = options
  if (!to) {
    throw new UserError(`The name ${output} does not say which format to write.`, {
      code: 'bad-flag',
      cure: 'End it with .csv, .csv.gz, .parquet or .npy, or give --to.',
    })
  }
  if (to === 'csv' ? float32 : options.guardFormulas) {
    const flag = to === 'csv' ? '--float32' : '--guard-formulas'
    throw new UserError(`${flag} has no meaning for ${to}.`, {code: 'bad-flag', cure: 'Leave it out.'})
  }
  const run = new Run(options)
  await withCsvOutput(output, async (write) => {
    const source = await openSource(input, options, run, {reads: 'many', threads})
    try {
      const {schema} = source
      if (to === 'npy') {
        await writeNpy(source, chooseFeatures(schema, options, {reserved: [], kinds: ['number']}, run), float32, write)
      } else if (to === 'csv') {
        const hasHeader = schema.hasHeader || options.names !== undefined
        await writeCsv(
          source,
          chosenColumns(schema, options),
          hasHeader,
          guardingFormulas(write, options.guardFormulas),
        )
      } else {
        const fields = chosenColumns(schema, options).map((column) => exactField(schema, column))
        await (await import('../formats/parquet/write.ts')).writeParquet(source, fields, float32, write, run)
      }
    } finally {
      await source.close()
    }
  })
}
