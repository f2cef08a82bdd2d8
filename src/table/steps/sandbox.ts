// The databases in which users' expressions run. Each can touch one scratch folder and nothing else.
import {randomUUID} from 'node:crypto'
import {join} from 'node:path'
import {connect, type Database, type DatabaseOptions} from '../../formats/duckdb/open.ts'
import type {Slate} from '../../formats/duckdb/slate.ts'
import {sqlName, sqlPath, sqlText} from '../../formats/duckdb/sql.ts'

let spare: Promise<Database> | undefined

/** Opens this thread's next database ahead of need, as that takes as long as several blocks. */
export async function warmUp(): Promise<void> {
  spare ??= connect()
  await spare.catch(() => (spare = undefined))
}

/** syntax.ts refuses whatever would reach outside. This lock holds if it should miss something. */
export async function openSandbox(folder: string, options?: DatabaseOptions): Promise<Database> {
  const opening = (!options && spare) || connect(options)
  if (opening === spare) spare = undefined
  const settings = [
    `temp_directory = ${sqlText(join(folder, `spill-${randomUUID()}`))}`,
    `allowed_directories = [${sqlText(folder)}]`,
    // See tuning.ts. A user's SQL is one SELECT, which can set neither.
    ...(options ? ["allowed_configs = ['threads', 'perfect_ht_threshold']"] : []),
    'enable_external_access = false',
    'lock_configuration = true',
  ]
  const database = await opening
  await database.run(settings.map((setting) => `SET ${setting};`).join(''))
  return database
}

export const filesSql = (folder: string, names: readonly string[]): string =>
  `read_parquet([${names.map((name) => sqlPath(join(folder, name))).join()}], hive_partitioning = false)`

export const copySql = (select: string, folder: string, name: string): string =>
  `COPY (${select}) TO ${sqlText(join(folder, name))} (FORMAT parquet, COMPRESSION snappy, DICTIONARY_SIZE_LIMIT 0, USE_TMP_FILE false)`

export const newFileName = (): string => `${randomUUID()}.parquet`

interface Sandbox {
  database: Promise<Database>
  tables: Map<string, Promise<void>>
  /** Those that are free, by their columns. */
  slates: Map<string, Slate[]>
  loans: Set<Promise<unknown>>
}

const sandboxes = new Map<string, Sandbox>()

function sandboxIn(folder: string): Sandbox {
  const sandbox = sandboxes.get(folder) ?? {
    database: openSandbox(folder),
    tables: new Map(),
    slates: new Map(),
    loans: new Set(),
  }
  sandboxes.set(folder, sandbox)
  return sandbox
}

/** This thread's database for the folder. */
export const threadSandbox = (folder: string): Promise<Database> => sandboxIn(folder).database

/** Lends a slate of that database, beside which these of the folder's files are tables. */
export function withSlate<Result>(
  folder: string,
  tableNames: readonly string[],
  columns: string,
  use: (slate: Slate) => Promise<Result>,
): Promise<Result> {
  const {database: opening, tables, slates, loans} = sandboxIn(folder)
  const free = slates.get(columns) ?? []
  slates.set(columns, free)
  const lend = async (): Promise<Result> => {
    const database = await opening
    for (const name of tableNames) {
      if (!tables.has(name))
        tables.set(name, database.run(`CREATE TABLE ${sqlName(name)} AS FROM ${filesSql(folder, [name])}`))
      await tables.get(name)
    }
    const slate = free.pop() ?? (await database.slate(columns))
    return use(slate).finally(() => free.push(slate))
  }
  const loan = lend().finally(() => loans.delete(loan))
  loans.add(loan)
  return loan
}

export async function closeThreadSandbox(folder: string): Promise<void> {
  const sandbox = sandboxes.get(folder)
  if (!sandbox) return
  await Promise.allSettled(sandbox.loans)
  sandboxes.delete(folder)
  for (const slate of [...sandbox.slates.values()].flat()) slate.close()
  await sandbox.database.then(
    (database) => database.close(),
    () => {},
  )
}
