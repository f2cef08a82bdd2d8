// The search in one chunk, on any backend's engine.
import type {Chunk} from '../../core/backend.ts'
import {type Batch, type Engine, type FilterWidth, pairCountOf, type Round, type Strips} from './engine.ts'
import {sortedLists, startingLists} from './heaps.ts'
import {emptyLists, type Lists} from './lists.ts'
import {Mirror} from './mirror.ts'
import {
  type EarlierParameters,
  NO_LIMIT,
  NONE,
  pickQueries,
  pointLengthOf,
  type Queries,
  type Question,
  type SearchParameters,
} from './passes.ts'
import {Route} from './route.ts'
import {intoShells} from './shells.ts'
import {arrangementKey, cutIntoTiles, type Tiles} from './tiles.ts'

/** Near duplicates are so much nearer than other rows that this many columns tell them apart. */
const NARROWEST_FILTER = 128
/** A filter gives way to the next once it leaves this share of the pairs to the shared function. */
const MAX_SHARE = {narrow: 2 ** -10, whole: 2 ** -6}
const MAX_JOINED_ROUNDS = 6

/** One batch on its way through the tiles. */
interface Trip {
  batch: Batch
  queryCount: number
  k: number
  firstOfferedRow: number
}

/** In the order to try them. Narrow ones serve a limit on the distance, in a space of `narrowedCount` features. */
export function filtersOf(wholeFilters: FilterWidth[], narrowedCount: number): FilterWidth[] {
  const narrow: number[] = []
  for (let width = NARROWEST_FILTER; 1.5 * width <= narrowedCount; width *= 2) narrow.push(width)
  return wholeFilters[0] === 'direct' ? wholeFilters : [...narrow, ...wholeFilters]
}

function halvesOf(strips: Strips): Strips[] {
  const middle = 3 * Math.ceil(strips.length / 6)
  if (middle < strips.length) return [strips.slice(0, middle), strips.slice(middle)]
  const [rowTile, first, count] = strips
  const half = count >> 1
  return [
    [rowTile, first, half],
    [rowTile, first + half, count - half],
  ]
}

export class ChunkSearch {
  private readonly chunk: Chunk
  private readonly engine: Engine
  private readonly question: Question
  /** The one in use comes first. All give the same lists. */
  private readonly filters: FilterWidth[]
  private readonly key: string
  private mirror?: Mirror

  constructor(chunk: Chunk, question: Question, openEngine: (key: string) => Engine) {
    this.chunk = chunk
    this.question = question
    this.key = arrangementKey(question)
    this.engine = openEngine(this.key)
    const mayBeNarrow = question.limit < NO_LIMIT && !question.isDot
    this.filters = filtersOf(this.engine.wholeFilters, mayBeNarrow ? question.space.slots.length : 0)
  }

  async search(
    {points, ownRows}: Queries,
    {k, limits, isMirrored}: Pick<SearchParameters, 'k' | 'limits' | 'isMirrored'>,
  ): Promise<Lists> {
    const {engine, question} = this
    const queryCount = ownRows.length
    const firstRow = isMirrored ? ownRows[0] : 0
    const firstOfferedRow = isMirrored && this.mirror ? this.mirror.take(firstRow, queryCount) : NONE
    const tiles = await this.tiles()
    const batch = await engine.openBatch(tiles, points, queryCount)
    const trip = {batch, queryCount, k, firstOfferedRow}
    const homes = tiles.cells.length > 1 ? await batch.homes(tiles.anchors) : new Uint32Array(2 * queryCount)
    if (tiles.edges) intoShells(homes, tiles.edges)
    const route = new Route(tiles, engine, homes, firstRow, question.wantsEarlier ? ownRows : undefined)
    let lists = startingLists(route.order, question.limit, ownRows, limits)
    batch.begin({order: route.order, lists, k, firstRow})
    let candidateCount = 0
    const visit = async (strips: Strips): Promise<void> => {
      if (strips.length === 0) return
      const round = await this.visit(trip, strips)
      lists = round.lists
      candidateCount += round.candidateCount
    }
    await visit(route.seeds())
    for (let first = 0; first < tiles.rounds.length; ) {
      // Where the limits are tight already, several rounds go together.
      const slack = Math.floor(Math.log2((queryCount * k) / (candidateCount + 1)))
      const count = Math.max(1, Math.min(MAX_JOINED_ROUNDS, slack))
      candidateCount = 0
      for (const strips of route.strips(tiles.rounds.slice(first, (first += count)), lists)) await visit(strips)
    }
    return sortedLists(await batch.entries(), lists, route.order.subarray(0, queryCount), queryCount, k)
  }

  /** The blocks take the queries in turn, and this chunk searches for those of its own. */
  async scout(queries: Queries, k: number): Promise<Lists> {
    const {blocks, space} = this.question
    const held = new Set(this.chunk.blocks.map(({id}) => id))
    const chosen = [...queries.ownRows.keys()].filter((query) => held.has(blocks[query % blocks.length].id))
    const lists = emptyLists(queries.ownRows.length, k)
    if (chosen.length === 0) return lists
    const {ends, entries} = await this.search(pickQueries(queries, chosen, pointLengthOf(space)), {k})
    for (const [at, query] of chosen.entries()) lists.ends.fill(ends[at], query, chosen[at + 1])
    return {...lists, entries}
  }

  async earlier(wanted: EarlierParameters): Promise<Lists | false> {
    const {chunk, engine, question} = this
    if (wanted.firstRow === 0)
      this.mirror = await Mirror.open(chunk, engine, await this.tiles(), question.limit, wanted.k)
    return this.mirror?.earlier(wanted) ?? false
  }

  private async tiles(): Promise<Tiles> {
    const {chunk} = this
    const entry = chunk.cached('neighbors.tiles', this.key, (): {tiles?: Tiles} => ({}))
    return (entry.tiles ??= await cutIntoTiles(chunk, this.engine, this.question))
  }

  private async visit(trip: Trip, strips: Strips): Promise<Round> {
    const {batch, queryCount, k, firstOfferedRow} = trip
    const {rowTileSize, queryTileSize, wholeFilters} = this.engine
    const round = await batch.visit(strips, this.filters[0], firstOfferedRow)
    if (!round) {
      const [front, back] = halvesOf(strips)
      const first = await this.visit(trip, front)
      const second = await this.visit(trip, back)
      return {...second, candidateCount: first.candidateCount + second.candidateCount}
    }
    // Even an exact filter leaves a query its own row, and with no limit yet, a whole tile. A row gains about k entries.
    const isNarrow = this.filters.length > wholeFilters.length
    const offerCount = firstOfferedRow === NONE ? 0 : (strips.length / 3) * rowTileSize * 4 * k
    const unavoidable = offerCount + queryCount * (isNarrow ? 2 : 2 * (rowTileSize + k))
    const pairCount = pairCountOf(strips) * rowTileSize * queryTileSize
    if (round.candidateCount <= unavoidable + pairCount * MAX_SHARE[isNarrow ? 'narrow' : 'whole']) return round
    if (isNarrow || firstOfferedRow === NONE) {
      if (this.filters.length > 1) this.filters.shift()
    } else {
      // In a sorted table, every batch is nearer to the later rows than all before it.
      this.mirror?.giveUp()
      trip.firstOfferedRow = NONE
    }
    return round
  }
}
