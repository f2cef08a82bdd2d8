// Fits a grouping's query to the rows at hand. Nothing here changes a result.
import type {Groups, Shortcut} from '../../core/stages.ts'
import type {Database} from '../../formats/duckdb/open.ts'
import type {Gathered} from './gathering.ts'

/** What the finishing database may take. */
export interface Limits {
  memoryBytes: number
  threads: number
}

/** The most that one aggregate's state takes. */
const STATE_BYTES = 24
/** Each thread clears an array of all the groups, and those are merged one after another. */
const MOST_ARRAY_THREADS = 4

/** Among a million groups, most of the time goes on moving their states. So a look at the rows first pays. */
async function withShortcuts(database: Database, sql: string, rows: string, shortcuts: Shortcut[]): Promise<string> {
  const conditions = shortcuts.map(({condition}) => condition)
  const [{holds}] = await database.rows<{holds: (boolean | null)[]}>(
    `SELECT [${conditions.join()}] AS holds FROM ${rows}`,
  )
  return shortcuts.reduce((text, {slow, fast}, at) => (holds[at] ? text.split(slow).join(fast) : text), sql)
}

export const setThreads = (database: Database, count: number): Promise<void> => database.run(`SET threads = ${count}`)

export const resetTuning = (database: Database, {threads}: Limits): Promise<void> =>
  database.run(`SET threads = ${threads}; RESET GLOBAL perfect_ht_threshold`)

/**
 * DuckDB can group by whole numbers of a small range in an array, which is three times as fast as its hash table. That
 * also spares the copy of every row that the hash table makes on many threads. It cannot spill, so it must fit.
 */
export async function tuned(
  database: Database,
  limits: Limits,
  sql: string,
  gathered: Gathered,
  groups: Groups,
): Promise<string> {
  const {rows, rowCount} = gathered
  const short = rows && groups.shortcuts.length > 0 ? await withShortcuts(database, sql, rows, groups.shortcuts) : sql
  const threads = Math.min(limits.threads, MOST_ARRAY_THREADS)
  const slotBytes = STATE_BYTES * groups.columns.length * (threads + 1)
  const bitCount = Math.floor(Math.log2(Math.min(rowCount, limits.memoryBytes / 2 / slotBytes)))
  if (bitCount <= 12) return short
  await database.run(`SET GLOBAL perfect_ht_threshold = ${Math.min(bitCount, 30)}`)
  if (threads < limits.threads && /perfect.hash/i.test(await database.planOf(short)))
    await setThreads(database, threads)
  return short
}
