// A table that grows by packed rows. It lies in DuckDB's memory, and past the limit in its spill.
import type {Appender, Connection} from '@duckdb/node-bindings'
import {sumOf} from '../../core/numbers.ts'
import type {SqlColumn} from '../../core/stages.ts'
import type {DuckDb} from './library.ts'
import {appendPacked, type Packed} from './packed.ts'

/** The appender counts only rows, and would hold gigabytes of wide ones. */
const FLUSH_BYTES = 32 << 20

/** One call at a time. A column is an INTEGER for as long as all its values are narrow, so queries must cast it. */
export class PackedTable {
  rowCount = 0
  sizeBytes = 0
  private readonly duckdb: DuckDb
  private readonly connection: Connection
  private readonly name: string
  private readonly columns: readonly SqlColumn[]
  private isNarrow?: boolean[]
  private appender?: Appender
  private flushedBytes = 0

  constructor(duckdb: DuckDb, connection: Connection, name: string, columns: readonly SqlColumn[]) {
    this.duckdb = duckdb
    this.connection = connection
    this.name = name
    this.columns = columns
  }

  async add(packed: Packed): Promise<void> {
    const {duckdb, connection, name, columns} = this
    if (!this.isNarrow) {
      const definitions = columns.map(({id, type}, at) => `${id} ${packed.isNarrow[at] ? 'INTEGER' : type}`)
      await this.run(`CREATE TABLE ${name} (${definitions.join()})`)
      this.isNarrow = [...packed.isNarrow]
    }
    for (const [at, {id, type}] of columns.entries()) {
      if (!this.isNarrow[at] || packed.isNarrow[at]) continue
      await this.run(`ALTER TABLE ${name} ALTER ${id} TYPE ${type}`)
      this.isNarrow[at] = false
    }
    this.appender ??= duckdb.appender_create_ext(connection, null, null, name)
    appendPacked(duckdb, this.appender, packed)
    this.rowCount += sumOf(packed.rowCounts)
    this.sizeBytes += packed.bytes.length
    if (this.sizeBytes - this.flushedBytes < FLUSH_BYTES) return
    duckdb.appender_flush_sync(this.appender)
    this.flushedBytes = this.sizeBytes
  }

  /** Queries then see all the rows. */
  flush(): void {
    const {appender} = this
    this.appender = undefined
    if (appender) this.duckdb.appender_close_sync(appender)
  }

  /** The table stays, but without the rows that were not flushed. */
  close(): void {
    if (this.appender) this.duckdb.appender_clear(this.appender)
    this.flush()
    this.duckdb.disconnect_sync(this.connection)
  }

  private async run(sql: string): Promise<void> {
    this.flush()
    this.duckdb.destroy_result_sync(await this.duckdb.query(this.connection, sql))
  }
}
