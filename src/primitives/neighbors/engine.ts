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

/** In one visit. */
export const MAX_TILE_PAIRS = 2 ** 19

export interface Round {
  candidateCount: number
  lists: List
}

/** One batch of queries, for one kernel call. */
export interface Batch {
  homes(anchors: Float32Array): Awaitable<Homes>
  begin(order: Uint32Array, lists: List, k: number): void
  /** Searches pairs of a tile of queries and a tile of rows. Undefined if they left too many candidates at once. */
  visit(tilePairs: Uint32Array, filter: FilterWidth): Awaitable<Round | undefined>
  /** [position][k] of two words, as in `Lists`, but each list in no order. */
  entries(): Awaitable<Uint32Array>
}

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
  /** `rows` lasts as long as the engine does. */
  openBatch(rows: Arrangement, points: readonly Float32Array[], queryCount: number): Batch
}
