// The rows that wait for a step that needs them all. They lie in the database that will finish the step.
import {discard} from '../../core/discard.ts'
import {sumOf} from '../../core/numbers.ts'
import {SerialQueue} from '../../core/serial-queue.ts'
import type {Spooling} from '../../core/stages.ts'
import type {Database} from '../../formats/duckdb/open.ts'
import type {PackedTable} from '../../formats/duckdb/packed-table.ts'
import type {Spooled} from '../../formats/source.ts'
import {type Gathered, ORDER_COLUMN} from './gathering.ts'

let tableCount = 0
export const newTableName = (): string => `table_${++tableCount}`

export class Pile {
  private readonly opening: Promise<Database>
  private readonly spooling: Spooling
  private readonly queue = new SerialQueue()
  /** By whether they hold parts of groups. */
  private readonly tables = new Map<boolean, {name: string; table: PackedTable}>()
  private readonly names: string[] = []
  private readonly blocks: {id: number; firstRow: number}[] = []
  private failure?: {error: unknown}

  constructor(opening: Promise<Database>, spooling: Spooling) {
    this.opening = opening
    this.spooling = spooling
  }

  /** Takes the rows' memory over. `blockId` puts them in order. After a failure, every later call fails too. */
  add({rows, isMerged}: Spooled, blockId = 0): Promise<void> {
    const {columns, groups} = this.spooling
    return this.inTurn(async (database) => {
      let own = this.tables.get(isMerged)
      if (!own) {
        const name = this.newTable()
        const held = isMerged && groups ? groups.columns : columns
        this.tables.set(isMerged, (own = {name, table: await database.packedTable(name, held)}))
      }
      if (!groups) this.blocks.push({id: blockId, firstRow: own.table.rowCount})
      await own.table.add(rows)
      discard(rows.bytes.buffer)
    })
  }

  /** A name for a table that is dropped with the pile. */
  newTable(): string {
    this.names.push(newTableName())
    return this.names[this.names.length - 1]
  }

  /** Once all the rows are added. */
  gathered(): Promise<Gathered> {
    return this.inTurn(async (database) => {
      const tables = Array.from(this.tables.values(), ({table}) => table)
      for (const table of tables) table.flush()
      const rows = this.tables.get(false)?.name
      return {
        rows: rows && `(SELECT *, rowid AS ${ORDER_COLUMN} FROM ${await this.inOrder(database, rows)})`,
        merged: this.tables.get(true)?.name,
        rowCount: sumOf(tables.map(({rowCount}) => rowCount)),
        sizeBytes: sumOf(tables.map(({sizeBytes}) => sizeBytes)),
      }
    })
  }

  /** Never fails. */
  async close(): Promise<void> {
    this.failure ??= {error: new Error('The rows were dropped.')}
    const drop = async (): Promise<void> => {
      for (const {table} of this.tables.values()) table.close()
      this.tables.clear()
      for (const name of this.names.splice(0)) await (await this.opening).run(`DROP TABLE IF EXISTS ${name}`)
    }
    await this.queue.run(drop).catch(() => {})
  }

  private inTurn<Result>(task: (database: Database) => Promise<Result>): Promise<Result> {
    return this.queue.run(async () => {
      if (this.failure) throw this.failure.error
      try {
        return await task(await this.opening)
      } catch (error) {
        this.failure = {error}
        throw error
      }
    })
  }

  /** Hosts that read their own files send their blocks side by side. */
  private async inOrder(database: Database, name: string): Promise<string> {
    const {blocks} = this
    if (blocks.every(({id}, at) => at === 0 || id >= blocks[at - 1].id)) return name
    const sorted = this.newTable()
    const starts = `(VALUES ${blocks.map(({id, firstRow}) => `(${id}, ${firstRow})`).join()}) AS block(id, first_row)`
    await database.run(
      `CREATE TABLE ${sorted} AS SELECT own.* FROM ${name} AS own ASOF JOIN ${starts} ON own.rowid >= block.first_row ORDER BY block.id, own.rowid; DROP TABLE ${name}`,
    )
    return sorted
  }
}
