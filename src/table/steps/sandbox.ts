// The databases in which users' expressions run. Each can touch one scratch folder and nothing else.
import {randomUUID} from 'node:crypto'
import {join} from 'node:path'
import {connect, type Database, type DatabaseOptions} from '../../formats/duckdb/open.ts'
import {sqlName, sqlPath, sqlText} from '../../formats/duckdb/sql.ts'

/** syntax.ts refuses whatever would reach outside. This lock holds if it should miss something. */
export async function openSandbox(folder: string, options?: DatabaseOptions): Promise<Database> {
  const database = await connect({...options, spillFolder: join(folder, `spill-${randomUUID()}`)})
  await database.run(
    `SET allowed_directories = [${sqlText(folder)}]; SET enable_external_access = false; SET lock_configuration = true`,
  )
  return database
}

export const filesSql = (folder: string, names: readonly string[]): string =>
  `read_parquet([${names.map((name) => sqlPath(join(folder, name))).join()}], hive_partitioning = false)`

/** These files last for seconds, so only one that will be sent is worth making small. */
export const copySql = (select: string, folder: string, name: string, compression = 'uncompressed'): string =>
  `COPY (${select}) TO ${sqlText(join(folder, name))} (FORMAT parquet, COMPRESSION ${compression}, DICTIONARY_SIZE_LIMIT 0, USE_TMP_FILE false)`

export const newFileName = (): string => `${randomUUID()}.parquet`

const opened = new Map<string, {database: Promise<Database>; tables: Map<string, Promise<void>>}>()

/** This thread's database for the folder, with these of its files as tables. */
export async function threadSandbox(folder: string, tableNames: readonly string[] = []): Promise<Database> {
  const entry = opened.get(folder) ?? {database: openSandbox(folder), tables: new Map()}
  opened.set(folder, entry)
  const database = await entry.database
  for (const name of tableNames) {
    const create = `CREATE TABLE ${sqlName(name)} AS FROM ${filesSql(folder, [name])}`
    if (!entry.tables.has(name)) entry.tables.set(name, database.run(create))
    await entry.tables.get(name)
  }
  return database
}

export async function closeThreadSandbox(folder: string): Promise<void> {
  const closing = opened.get(folder)?.database.then((database) => database.close())
  opened.delete(folder)
  await closing?.catch(() => {})
}
