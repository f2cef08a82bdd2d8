// DuckDB in this process and in memory. Import this file lazily: loading the library takes a tenth of a second.
import {memoryShare} from '../../core/memory-limit.ts'
import {randomUUID} from 'node:crypto'
import {tmpdir} from 'node:os'
import {join} from 'node:path'
import type {Connection, Database as Handle, PreparedStatement} from '@duckdb/node-bindings'
import type {SqlColumn} from '../../core/stages.ts'
import {type Texts, textAt} from '../typed-columns.ts'
import {type DuckDb, loadDuckDb} from './library.ts'
import {type Packed, pack} from './packed.ts'
import {PackedTable} from './packed-table.ts'
import {Slate} from './slate.ts'
import {type Batch, batchOf, type VectorType, withResult} from './vectors.ts'

export interface DatabaseOptions {
  /** With the default of 1, DuckDB starts no thread of its own. */
  threads?: number
  /** Past this it spills to TMPDIR, or fails. A quarter of the machine's by default. */
  memoryBytes?: number
  /** Interrupts `run` and `rows`. */
  signal?: AbortSignal
}

export interface Query {
  sql: string
  /** Of its columns. */
  types: readonly VectorType[]
  /** The value of `$1`. */
  blob?: Uint8Array
}

interface Prepared {
  sql: string
  statement: PreparedStatement
  release(this: void): void
}

/** DuckDB's defaults would download extensions, take the whole machine, and keep the files that they read in memory. */
const configOf = ({
  threads = 1,
  memoryBytes = memoryShare().memoryBytes / 4,
}: DatabaseOptions): Record<string, string> => ({
  autoinstall_known_extensions: 'false',
  autoload_known_extensions: 'false',
  allow_community_extensions: 'false',
  threads: String(threads),
  async_threads: '0',
  pin_threads: 'off',
  memory_limit: `${Math.ceil(memoryBytes)}B`,
  temp_directory: join(tmpdir(), `gpumine-${randomUUID()}`),
  enable_external_file_cache: 'false',
})

/** These belong to built-in extensions, which the configuration comes too early for. */
const SETTINGS = [
  "TimeZone = 'UTC'",
  "Calendar = 'gregorian'",
  'parquet_metadata_cache = true',
  'disable_parquet_prefetching = true',
  'enable_geoparquet_conversion = false',
]

/** Each call has a connection of its own, so calls may overlap. Failures are DuckDB's own plain errors. */
export class Database {
  private readonly duckdb: DuckDb
  private readonly handle: Handle
  private readonly signal?: AbortSignal
  /** A query of a blob comes again with the next, and planning it can take as long as running it. */
  private spare?: Prepared

  constructor(duckdb: DuckDb, handle: Handle, signal?: AbortSignal) {
    this.duckdb = duckdb
    this.handle = handle
    this.signal = signal
  }

  /** Runs statements for their effect. */
  async run(sql: string): Promise<void> {
    const {connection, release} = await this.connect()
    this.duckdb.destroy_result_sync(await this.duckdb.query(connection, sql).finally(release))
  }

  /** See `Slate`. Close it before the database. */
  async slate(columns: string): Promise<Slate> {
    return new Slate(this.duckdb, await this.duckdb.connect(this.handle), columns)
  }

  /** Close it before the database. */
  async packedTable(name: string, columns: readonly SqlColumn[]): Promise<PackedTable> {
    return new PackedTable(this.duckdb, await this.duckdb.connect(this.handle), name, columns)
  }

  async packed(sql: string): Promise<Packed> {
    const {statement, release} = await this.plan(sql)
    return withResult(this.duckdb, statement, (chunks) => pack(this.duckdb, chunks)).finally(release)
  }

  /** The operators that would run a query, as JSON. */
  planOf(sql: string): Promise<string> {
    const query = {sql: `EXPLAIN (FORMAT json) ${sql}`, types: ['VARCHAR', 'VARCHAR'] as const}
    return this.withBatches(query, ([{columns}]) => textAt(columns[1] as Texts, 0) ?? '')
  }

  /** A small result, as JSON gives it: an object for each row. */
  async rows<Row>(sql: string, blob?: Uint8Array): Promise<Row[]> {
    const rows: Row[] = []
    const query = {sql: `SELECT to_json(result)::VARCHAR FROM (${sql}) result`, types: ['VARCHAR'] as const, blob}
    for await (const {rowCount, columns} of this.stream(query)) {
      for (let row = 0; row < rowCount; row++) rows.push(JSON.parse(textAt(columns[0] as Texts, row) ?? ''))
    }
    return rows
  }

  /** See `withResult`. */
  async withBatches<Result>(query: Query, use: (batches: Batch[]) => Result): Promise<Result> {
    const prepared = await this.prepare(query)
    try {
      return await withResult(this.duckdb, prepared.statement, (chunks) =>
        use(chunks.map((chunk) => batchOf(this.duckdb, chunk, query.types))),
      )
    } finally {
      if (query.blob) {
        this.spare?.release()
        this.spare = prepared
      } else prepared.release()
    }
  }

  /** For a result of any size. Each batch lasts until the next is asked for. */
  async *stream(query: Query): AsyncGenerator<Batch> {
    const {duckdb} = this
    const {statement, release} = await this.prepare(query)
    try {
      const result = await duckdb.execute_prepared_streaming(statement)
      for (let chunk = await duckdb.fetch_chunk(result); chunk; chunk = await duckdb.fetch_chunk(result)) {
        if (duckdb.data_chunk_get_size(chunk) === 0) break
        yield batchOf(duckdb, chunk, query.types)
        duckdb.data_chunk_reset(chunk)
      }
      duckdb.destroy_result_sync(result)
    } finally {
      release()
    }
  }

  close(): void {
    this.duckdb.close_sync(this.handle)
  }

  private async prepare({sql, blob}: Query): Promise<Prepared> {
    const spare = this.spare?.sql === sql ? this.spare : undefined
    if (spare) this.spare = undefined
    const prepared = spare ?? (await this.plan(sql))
    if (blob) this.duckdb.bind_blob(prepared.statement, 1, blob)
    return prepared
  }

  private async plan(sql: string): Promise<Prepared> {
    const {connection, release} = await this.connect()
    const statement = await this.duckdb.prepare(connection, sql).catch((error) => {
      release()
      throw error
    })
    const releaseBoth = (): void => {
      this.duckdb.destroy_prepare_sync(statement)
      release()
    }
    return {sql, statement, release: releaseBoth}
  }

  /** `release` throws the signal's reason, in place of DuckDB's word for an interruption. */
  private async connect(): Promise<{connection: Connection; release: () => void}> {
    const {duckdb, signal} = this
    signal?.throwIfAborted()
    const connection = await duckdb.connect(this.handle)
    const interrupt = (): void => duckdb.interrupt(connection)
    signal?.addEventListener('abort', interrupt)
    const release = (): void => {
      signal?.removeEventListener('abort', interrupt)
      duckdb.disconnect_sync(connection)
      signal?.throwIfAborted()
    }
    return {connection, release}
  }
}

export async function connect(options: DatabaseOptions = {}): Promise<Database> {
  const duckdb = loadDuckDb()
  const config = duckdb.create_config()
  for (const [name, value] of Object.entries(configOf(options))) duckdb.set_config(config, name, value)
  const database = new Database(duckdb, await duckdb.open(':memory:', config), options.signal)
  await database.run(SETTINGS.map((setting) => `SET GLOBAL ${setting};`).join(''))
  return database
}
