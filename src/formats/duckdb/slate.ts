// A table that holds one block after another. Making a table and preparing its queries anew would cost more than running them.
import type {Connection, PreparedStatement} from '@duckdb/node-bindings'
import type {Numbers, Texts} from '../typed-columns.ts'
import {appendColumns} from './append.ts'
import type {Beside} from './beside.ts'
import type {DuckDb} from './library.ts'
import {type Packed, pack} from './packed.ts'
import {type Batch, batchOf, type VectorType, withResult} from './vectors.ts'

/** What queries call it. Each slate's connection has its own. */
export const SLATE = 'slate'

export class Slate {
  private readonly duckdb: DuckDb
  private readonly connection: Connection
  private readonly statements = new Map<string, PreparedStatement>()
  private start: string

  /** `columns` are definitions, each of a DOUBLE, an INTEGER or a VARCHAR. */
  constructor(duckdb: DuckDb, connection: Connection, columns: string) {
    this.duckdb = duckdb
    this.connection = connection
    this.start = `CREATE TEMPORARY TABLE ${SLATE} (${columns})`
  }

  /** Replaces the rows. NaN becomes a null. After a query has failed, no other runs until this is done again. */
  async fill(columns: readonly (Numbers | Texts)[], rowCount: number): Promise<void> {
    const {duckdb, connection} = this
    duckdb.destroy_result_sync(await duckdb.query(connection, `${this.start}; BEGIN`))
    this.start = 'ROLLBACK'
    const appender = duckdb.appender_create_ext(connection, 'temp', null, SLATE)
    appendColumns(duckdb, appender, columns, rowCount)
    duckdb.appender_close_sync(appender)
  }

  async withBatches<Result>(
    sql: string,
    types: readonly VectorType[],
    use: (batches: Batch[]) => Result,
  ): Promise<Result> {
    const {duckdb} = this
    return withResult(duckdb, await this.prepared(sql), (chunks) =>
      use(chunks.map((chunk) => batchOf(duckdb, chunk, types))),
    )
  }

  /** See `pack`. */
  async packed(sql: string, beside?: readonly (Beside | undefined)[]): Promise<Packed> {
    return withResult(this.duckdb, await this.prepared(sql), (chunks) => pack(this.duckdb, chunks, beside))
  }

  close(): void {
    for (const statement of this.statements.values()) this.duckdb.destroy_prepare_sync(statement)
    this.duckdb.disconnect_sync(this.connection)
  }

  private async prepared(sql: string): Promise<PreparedStatement> {
    const statement = this.statements.get(sql) ?? (await this.duckdb.prepare(this.connection, sql))
    this.statements.set(sql, statement)
    return statement
  }
}
