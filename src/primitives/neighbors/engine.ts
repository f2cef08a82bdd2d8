// What a backend supplies for the search. Rows and queries are put in an order, and a position is a place in that.
import type {Awaitable} from '../nearest/search.ts'

/** Two words for each row or query: its cell, then the bits of its squared distance from that cell's anchor. */
export type Homes = Uint32Array

/** Four words for each query's position: the row and the key of the entry to beat, how many it has, and its own row. */
export type List = Uint32Array
export const LIST_WORDS = 4

export interface Arrangement {
  /** By position, with NONE where a tile is not full: the row in the chunk, and in the whole table. */
  order: Uint32Array
  globalRows: Uint32Array
  /** A point near most rows. Any gives the same result; a good one leaves few candidates. */
  centre: Float32Array
}

/** How many of the first columns a filter's copies hold. */
export type FilterWidth = number | 'direct'

/** Three numbers a strip: a tile of rows, the first of some consecutive tiles of queries, and their count. */
export type Strips = number[]

export function pairCountOf(strips: Strips): number {
  let count = 0
  for (let at = 2; at < strips.length; at += 3) count += strips[at]
  return count
}

/** In one visit. */
export const MAX_TILE_PAIRS = 2 ** 19
export const MAX_BATCH_QUERIES = 2 ** 16
export const MAX_BATCH_ENTRIES = 2 ** 20

export interface Round {
  candidateCount: number
  lists: List
}

export interface Start {
  /** By position, the query or NONE. */
  order: Uint32Array
  lists: List
  k: number
  /** Rows before this one are no neighbours. */
  firstRow: number
}

/** One batch of queries, for one kernel call. */
export interface Batch {
  homes(anchors: Float32Array): Awaitable<Homes>
  begin(start: Start): void
  /**
   * Rows from `firstOfferedRow` on, which may be NONE, are also offered the queries for their own lists. Undefined if the
   * strips left too many candidates at once.
   */
  visit(strips: Strips, filter: FilterWidth, firstOfferedRow: number): Awaitable<Round | undefined>
  /** [position][k] of two words, as in `Lists`, but each list in no order. */
  entries(): Awaitable<Uint32Array>
}

/** The lists that rows keep of the queries that they were offered. */
export type RowLists = (firstPosition: number, count: number) => Awaitable<{lists: List; entries: Uint32Array}>

export const ROW_LISTS = 'neighbors.rowLists'

/** One chunk's rows in one space. */
export interface Engine {
  readonly rowTileSize: number
  readonly queryTileSize: number
  /** The filters over all the columns, the fastest first. */
  readonly wholeFilters: FilterWidth[]
  /** By row: one that has the same features, and is the same for all that do. */
  twins(): Awaitable<Uint32Array>
  homes(anchors: Float32Array): Awaitable<Homes>
  points(rows: Uint32Array): Awaitable<Float32Array>
  /** Gives each row's position a list, kept in the cache entry ROW_LISTS. Undefined where there is no room. */
  openRowLists(lists: List, k: number): Awaitable<RowLists | undefined>
  /** `rows` lasts as long as the engine does. */
  openBatch(rows: Arrangement, points: readonly Float32Array[], queryCount: number): Awaitable<Batch>
}
