// A step that needs all the rows. Blocks leave files in the scratch folder, which one query then finishes.
import type {Shortcut, Spooling, SqlColumn} from '../../core/stages.ts'
import type {Database} from '../../formats/duckdb/open.ts'
import type {Spooled} from '../../formats/source.ts'
import {storedType} from './layers.ts'
import {filesSql} from './sandbox.ts'

/** What a query reads the files from. One of them is there. */
export interface Gathered {
  rows?: string
  merged?: string
}

export interface Gathering {
  spooling: Spooling
  /** What `spooling.select` gives. */
  spooled: SqlColumn[]
  /** Selects the result's columns, in order, and its rows, in order. */
  finish(gathered: Gathered): string
  columns: {name: string; isLoose: boolean}[]
  reads: string[]
  /** No block need be read once there are so many rows. */
  enoughRowCount?: number
}

/** The input's order, as the files are listed in it. */
export const ORDER_COLUMNS = ['file_index', 'file_row_number']

export const storing = (columns: readonly SqlColumn[]): string =>
  columns.map(({id, type}) => `${id}::${storedType(type)} AS ${id}`).join()

export const restoring = (columns: readonly SqlColumn[]): string =>
  columns.map(({id, type}) => `${id}::${type} AS ${id}`).join()

export function gatheredIn(folder: string, files: readonly Spooled[]): Gathered {
  const [rows, merged] = [false, true].map((wanted) => {
    const names = files.flatMap(({name, isMerged}) => (isMerged === wanted ? name : []))
    return names.length > 0 ? filesSql(folder, names) : undefined
  })
  return {rows, merged}
}

/** Rows that are each a group, or a part of one. */
export function partsSql({select}: Required<Spooling>['groups'], {rows, merged}: Gathered): string {
  const parts = [rows && `SELECT ${select} FROM ${rows} GROUP BY ALL`, merged && `FROM ${merged}`]
  return `(${parts.filter(Boolean).join(' UNION ALL ')})`
}

/** Among a million groups, most of the time goes on moving their states. So a look at the rows first pays. */
export async function withShortcuts(
  database: Database,
  sql: string,
  {rows}: Gathered,
  shortcuts: readonly Shortcut[] = [],
): Promise<string> {
  if (!rows || shortcuts.length === 0) return sql
  const conditions = shortcuts.map(({condition}) => condition)
  const [{holds}] = await database.rows<{holds: (boolean | null)[]}>(
    `SELECT [${conditions.join()}] AS holds FROM ${rows}`,
  )
  return shortcuts.reduce((text, {slow, fast}, at) => (holds[at] ? text.split(slow).join(fast) : text), sql)
}
