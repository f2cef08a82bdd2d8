// The queries that read a Parquet file, and what their failures mean.
import type {UserError} from '../../core/errors.ts'
import {printableLine} from '../../core/terminal-text.ts'
import type {DiskFile} from '../disk.ts'
import type {Query} from '../duckdb/open.ts'
import {reasonOf} from '../duckdb/reader.ts'
import {type Expression, queryOf} from '../duckdb/selection.ts'
import {sqlPath} from '../duckdb/sql.ts'
import {fileError} from '../faults.ts'

export const pathSql = ({handle}: DiskFile): string =>
  sqlPath(typeof handle === 'number' ? `/dev/fd/${handle}` : handle)

export const scanSql = (file: DiskFile): string => `read_parquet(${pathSql(file)}, hive_partitioning = false)`

/** Columns go by position, since DuckDB takes "a" and "A" for one name. */
export const aliasOf = (position: number): string => `c${position}`

/** The rows `from` up to `to`. DuckDB passes over the row groups and the flat pages outside them. */
export function rowsQuery(
  file: DiskFile,
  columnCount: number,
  expressions: Expression[],
  from: number,
  to: number,
): Query {
  const aliases = Array.from({length: columnCount}, (_, position) => aliasOf(position))
  const table = `${scanSql(file)} AS file(${aliases.join()})`
  return queryOf(expressions, `${table} WHERE file_row_number >= ${from} AND file_row_number < ${to}`)
}

export function damaged({path}: DiskFile, reason: string): UserError {
  return fileError(path, 'bad-parquet', `is damaged or cut off (${printableLine(reason)}).`, 'Copy or save it again.')
}

export function parquetFailure(file: DiskFile, cause: unknown): UserError {
  const reason = reasonOf(cause)
  if (/encrypt/i.test(reason.replace(String(file.handle), ''))) {
    return fileError(
      file.path,
      'bad-parquet',
      'is encrypted, which gpumine does not read.',
      'Save it without encryption.',
    )
  }
  if (!/only supported for|MAP_KEY_VALUE|INT96/.test(reason)) return damaged(file, reason)
  const text = `uses a part of Parquet that gpumine does not read (${printableLine(reason)}).`
  return fileError(file.path, 'bad-parquet', text, "Save it again without that column, or with pyarrow's defaults.")
}
