// Merges the groups of one worker's blocks, so that it sends no more than one row for each.
import {promisify} from 'node:util'
import {deflateRaw} from 'node:zlib'
import type {Groups, Spooling} from '../../core/stages.ts'
import {awaitedLater} from '../../core/waiting.ts'
import type {Database} from '../../formats/duckdb/open.ts'
import type {Packed} from '../../formats/duckdb/packed.ts'
import type {Spooled} from '../../formats/source.ts'
import {partsSql, restoring} from './gathering.ts'
import {Pile} from './pile.ts'
import {openSandbox} from './sandbox.ts'
import {limitsOf, type SessionOptions, throwShortage} from './session.ts'
import {type Limits, tuned} from './tuning.ts'

/** In one reply. */
const MOST_CELL_COUNT = 2 ** 19

export class WorkerGroups {
  private readonly opening: Promise<Database>
  private readonly limits: Limits
  private readonly groups: Groups
  private readonly pile: Pile
  private merging?: Promise<string | undefined>
  private takenCount = 0

  constructor(folder: string, spooling: Spooling, options: SessionOptions) {
    this.limits = limitsOf(options)
    this.opening = awaitedLater(openSandbox(folder, this.limits))
    this.groups = spooling.groups as Groups
    this.pile = new Pile(this.opening, spooling)
  }

  add(spooled: Spooled): Promise<void> {
    return this.pile.add(spooled).catch(throwShortage)
  }

  /** The next groups, and undefined after the last. Calls may overlap. */
  async take(deflates: boolean): Promise<Packed | undefined> {
    const first = this.takenCount
    const end = (this.takenCount += Math.ceil(MOST_CELL_COUNT / this.groups.columns.length))
    const table = await (this.merging ??= this.merge().catch(throwShortage))
    if (!table) return undefined
    const rows = await (await this.opening).packed(`FROM ${table} WHERE rowid >= ${first} AND rowid < ${end}`)
    if (rows.rowCounts.length === 0) return undefined
    return deflates ? {...rows, bytes: await promisify(deflateRaw)(rows.bytes, {level: 1})} : rows
  }

  async close(): Promise<void> {
    await this.pile.close()
    await this.opening.then(
      (database) => database.close(),
      () => {},
    )
  }

  private async merge(): Promise<string | undefined> {
    const {groups, pile} = this
    const [database, gathered, table] = [await this.opening, await pile.gathered(), pile.newTable()]
    if (gathered.rowCount === 0) return undefined
    const parts = partsSql(groups, gathered)
    const merged = gathered.merged ? `(SELECT ${groups.merge} FROM ${parts} GROUP BY ALL)` : parts
    const select = `SELECT ${restoring(groups.columns)} FROM ${merged}`
    await database.run(`CREATE TABLE ${table} AS ${await tuned(database, this.limits, select, gathered, groups)}`)
    return table
  }
}
