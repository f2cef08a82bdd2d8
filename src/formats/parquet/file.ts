import type {Column} from '../../core/table.ts'
import {countOf} from '../../core/terminal-text.ts'
import {typedMissingTexts} from '../columnar.ts'
import type {DiskFile} from '../disk.ts'
import {readingDatabase} from '../duckdb/reader.ts'
import {asList, asNumber, asText, type ColumnSql, type Expression} from '../duckdb/selection.ts'
import {isNumber} from '../duckdb/sql.ts'
import {fileError, shown} from '../faults.ts'
import type {HeadRow} from '../head.ts'
import {headRowCount, MAX_COLUMN_COUNT} from '../limits.ts'
import {MissingCells} from '../missing.ts'
import type {Cut, FileContext, TableFile} from '../table-file.ts'
import {listAt, type TypedColumn, textAt} from '../typed-columns.ts'
import {type Footer, readFooter, readIndexNames} from './footer.ts'
import {parquetPieces} from './pieces.ts'
import {parquetFailure, rowsQuery} from './scan.ts'

/** With this many columns that cannot be read, the file is given up. */
const MOST_UNREADABLE_COUNT = 16

export const kindOf = (type: string): Column['kind'] =>
  isNumber(type) ? 'number' : /^(DATE|TIME)[^[]*$/.test(type) ? 'date' : 'text'

export const headExpression = (column: ColumnSql): Expression =>
  (column.type === 'BOOLEAN' ? undefined : asNumber(column)) ?? column.list?.() ?? asList(column) ?? asText(column)

export function headCellAt(column: TypedColumn, row: number, missing: MissingCells): HeadRow[number] {
  if (column.kind === 'texts') {
    const text = textAt(column, row)
    return text === undefined || missing.hasText(text) ? Number.NaN : text
  }
  const present = (value: number): number => (missing.numbers.includes(value) ? Number.NaN : value)
  if (column.kind === 'numbers') return present(column.values[row])
  const list = listAt(column, row)
  return list ? Array.from(list, present) : Number.NaN
}

/** A column that cannot be read draws a warning here, and fails only the job that uses it. */
async function readHead(file: DiskFile, footer: Footer, context: FileContext): Promise<HeadRow[]> {
  const {columns, groups} = footer
  const names = columns.map(({name}) => name)
  const missing = new MissingCells(typedMissingTexts(context.format.na))
  const total = groups.reduce((sum, {rowCount}) => sum + rowCount, 0)
  const rowCount = Math.min(total, headRowCount(names.length), context.earlier?.lackingHeadRowCount ?? Infinity)
  const head = Array.from({length: rowCount}, (): HeadRow => Array(names.length).fill(Infinity))
  const failures = new Map<number, Error>()
  const read = async (from: number, to: number): Promise<void> => {
    const expressions = columns.slice(from, to).map(headExpression)
    const database = await readingDatabase()
    try {
      await database.withBatches(rowsQuery(file, names.length, expressions, 0, rowCount), (batches) => {
        let first = 0
        for (const batch of batches) {
          for (const [index, column] of batch.columns.entries())
            for (let row = 0; row < batch.rowCount; row++)
              head[first + row][from + index] = headCellAt(column, row, missing)
          first += batch.rowCount
        }
      })
    } catch (cause) {
      const failure = parquetFailure(file, cause)
      if (to - from === 1) failures.set(from, failure)
      else
        for (const half of [
          [from, (from + to) >> 1],
          [(from + to) >> 1, to],
        ])
          await read(half[0], half[1])
      if (failures.size >= Math.min(names.length, MOST_UNREADABLE_COUNT)) throw failure
    }
  }
  if (rowCount > 0) await read(0, names.length)
  for (const [position, {message}] of failures)
    context.run.warn('column-unreadable', `Column ${shown(names[position])} cannot be read: ${message}`)
  return head
}

function warnOfRounding({columns}: Footer, {job}: Cut, {run}: FileContext): void {
  for (const position of job.plan.carry ?? []) {
    const column = columns.at(job.positions[position])
    if (column?.isRounded)
      run.warn(
        'digits-lost',
        `Column ${shown(column.name)} has decimals of over 38 digits, which are copied as doubles.`,
      )
  }
}

export async function openParquet(file: DiskFile, context: FileContext): Promise<TableFile> {
  const {path} = file
  const database = await readingDatabase()
  const refuse = (cause: unknown): Promise<never> => Promise.reject(parquetFailure(file, cause))
  const footer = await readFooter(database, file).catch(refuse)
  // Only the first file has a say in this.
  const indexNames = context.earlier?.names ? [] : await readIndexNames(database, file).catch(refuse)
  const {columns, groups} = footer
  const names = columns.map(({name}) => name)
  if (names.length > MAX_COLUMN_COUNT) {
    throw fileError(path, 'limit', `has more than the limit of ${countOf(MAX_COLUMN_COUNT, 'column')}.`, 'Save fewer.')
  }
  return {
    path,
    format: {format: 'parquet', compression: groups[0]?.chunks[0].codec.toLowerCase()},
    names,
    columnCount: names.length,
    declared: columns.map(({type}, at) => ({
      kind: kindOf(type),
      type,
      isIndex: indexNames.includes(names[at]) || undefined,
    })),
    head: await readHead(file, footer, context),
    estimatedRowCount: groups.reduce((sum, {rowCount}) => sum + rowCount, 0),
    sizeBytes: groups.reduce((sum, group) => sum + group.sizeBytes, 0),
    pieces(cut) {
      warnOfRounding(footer, cut, context)
      return parquetPieces(file, footer, cut)
    },
    lineAt: (row) => row + 1,
  }
}
