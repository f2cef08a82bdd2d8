// A table that asks itself scores each pair once: when a batch meets the later rows, they keep its best queries for their
// own turn. That state is only a cache. A chunk that lacks it says so, and the rest of the job searches both ways.
import type {Chunk} from '../../core/backend.ts'
import {binOf} from '../quantiles/keys.ts'
import {type Engine, ROW_LISTS, type RowLists} from './engine.ts'
import {sortedLists, startingLists} from './heaps.ts'
import {emptyLists, type Lists} from './lists.ts'
import {type EarlierParameters, NONE} from './passes.ts'
import type {Tiles} from './tiles.ts'

export class Mirror {
  private readonly tiles: Tiles
  private readonly read: RowLists
  /** The rows have been offered every query before this one, once. NONE if they never will be again. */
  private offeredCount = 0

  /** Cells skip more pairs than the symmetry does, and a copy that was left out of the tiles has no list. */
  static async open(chunk: Chunk, engine: Engine, tiles: Tiles, limit: number, k: number): Promise<Mirror | undefined> {
    chunk.forget(ROW_LISTS)
    if (tiles.cells.length > 1 || binOf(NONE, tiles.globalRows) < chunk.rowCount) return undefined
    const read = await engine.openRowLists(startingLists(tiles.order, limit), k)
    return read && new Mirror(tiles, read)
  }

  private constructor(tiles: Tiles, read: RowLists) {
    this.tiles = tiles
    this.read = read
  }

  /** The first row that is to be offered these queries, or NONE. A pass that is repeated must not offer them twice. */
  take(firstRow: number, queryCount: number): number {
    this.offeredCount = this.offeredCount === firstRow ? firstRow + queryCount : NONE
    return this.offeredCount
  }

  giveUp(): void {
    this.offeredCount = NONE
  }

  async earlier({firstRow, rowCount, k}: EarlierParameters): Promise<Lists | false> {
    if (this.offeredCount !== firstRow) return false
    const {globalRows} = this.tiles
    const [from, to] = [firstRow, firstRow + rowCount].map((row) => binOf(row, globalRows))
    if (from === to) return emptyLists(rowCount, k)
    const {lists, entries} = await this.read(from, to - from)
    const order = globalRows.subarray(from, to).map((row) => row - firstRow)
    return sortedLists(entries, lists, order, rowCount, k)
  }
}
