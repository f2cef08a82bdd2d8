// The search in one chunk, on any backend's engine.
import {type Chunk, type Kernel, mapKernel, passKernel} from '../../core/backend.ts'
import {handOver} from '../../core/hand-over.ts'
import type {Awaitable} from '../nearest/search.ts'
import type {Space} from '../nearest/space.ts'
import {keyOf} from '../quantiles/keys.ts'
import {type Batch, type Engine, type FilterWidth, LIST_WORDS, type List, type Round} from './engine.ts'
import {emptyLists, type Lists} from './lists.ts'
import {
  firstZeroPass,
  NO_LIMIT,
  NONE,
  neighborsPass,
  pickQueries,
  pointLengthOf,
  pointsMap,
  type Queries,
  type Question,
} from './passes.ts'
import {Route} from './route.ts'
import {cutIntoTiles, spansOf, type Tiles} from './tiles.ts'

/** Near duplicates are so much nearer than other rows that this many columns tell them apart. */
const NARROWEST_FILTER = 128
/** A filter gives way to the next once it leaves this share of the pairs to the shared function. */
const MAX_SHARE = {narrow: 2 ** -10, whole: 2 ** -6}

const MAX_JOINED_ROUNDS = 6
/** Shorter lists are sorted faster by insertion. */
const MIN_NATIVE_SORT = 32

function startingLists(order: Uint32Array, ownRows: Uint32Array, limit: number, limits?: Uint32Array): List {
  const lists = new Uint32Array(LIST_WORDS * order.length)
  for (let position = 0; position < order.length; position++) {
    const isQuery = order[position] !== NONE
    lists[LIST_WORDS * position] = NONE
    lists[LIST_WORDS * position + 1] = isQuery ? (limits?.[order[position]] ?? keyOf(limit)) : keyOf(-NO_LIMIT)
    lists[LIST_WORDS * position + 3] = isQuery ? ownRows[order[position]] : NONE
  }
  return lists
}

function sortedLists(heaps: Uint32Array, lists: List, order: Uint32Array, queryCount: number, k: number): Lists {
  const ends = new Uint32Array(queryCount)
  for (let position = 0; position < queryCount; position++) ends[order[position]] = lists[LIST_WORDS * position + 2]
  for (let query = 1; query < queryCount; query++) ends[query] += ends[query - 1]
  const entries = new Uint32Array(2 * ends[queryCount - 1])
  for (let position = 0; position < queryCount; position++) {
    const size = lists[LIST_WORDS * position + 2]
    const start = 2 * (ends[order[position]] - size)
    if (size >= MIN_NATIVE_SORT) {
      entries.set(heaps.subarray(2 * position * k, 2 * (position * k + size)), start)
      new BigUint64Array(entries.buffer, 4 * start, size).sort()
      continue
    }
    // A heap's best entries lie towards its end.
    for (let count = 0, from = 2 * (position * k + size - 1); count < size; count++, from -= 2) {
      let to = start + 2 * count
      for (; to > start && (entries[to - 1] - heaps[from + 1] || entries[to - 2] - heaps[from]) > 0; to -= 2) {
        entries[to] = entries[to - 2]
        entries[to + 1] = entries[to - 1]
      }
      entries[to] = heaps[from]
      entries[to + 1] = heaps[from + 1]
    }
  }
  return {ends: handOver(ends), entries: handOver(entries), k}
}

class ChunkSearch {
  private readonly engine: Engine
  private readonly question: Question
  /** The one in use comes first. All give the same lists. */
  private readonly filters: FilterWidth[] = []
  private tiles?: Tiles

  constructor(engine: Engine, question: Question) {
    this.engine = engine
    this.question = question
    const mayBeNarrow = question.limit < NO_LIMIT && !question.isDot && engine.wholeFilters[0] !== 'direct'
    for (let width = NARROWEST_FILTER; mayBeNarrow && 1.5 * width <= question.space.slots.length; width *= 2)
      this.filters.push(width)
    this.filters.push(...engine.wholeFilters)
  }

  async search(chunk: Chunk, {points, ownRows}: Queries, k: number, limits?: Uint32Array): Promise<Lists> {
    const {engine, question} = this
    const queryCount = ownRows.length
    const tiles = (this.tiles ??= await cutIntoTiles(chunk, engine, question))
    const batch = engine.openBatch(tiles, points, queryCount)
    const homes = tiles.cells.length > 1 ? await batch.homes(tiles.anchors) : new Uint32Array(2 * queryCount)
    const route = new Route(tiles, engine, homes, question.wantsEarlier ? ownRows : undefined)
    let lists = startingLists(route.order, ownRows, question.limit, limits)
    batch.begin(route.order, lists, k)
    let candidateCount = 0
    const visit = async (tilePairs: Uint32Array): Promise<void> => {
      if (tilePairs.length === 0) return
      const round = await this.visit(batch, tilePairs, queryCount, k)
      lists = round.lists
      candidateCount += round.candidateCount
    }
    await visit(route.seeds())
    for (let first = 0; first < tiles.rounds.length; ) {
      // Where the limits are tight already, several rounds go together.
      const count = Math.max(
        1,
        Math.min(MAX_JOINED_ROUNDS, Math.floor(Math.log2((queryCount * k) / (candidateCount + 1)))),
      )
      candidateCount = 0
      for (const tilePairs of route.pairs(tiles.rounds.slice(first, (first += count)), lists)) await visit(tilePairs)
    }
    return sortedLists(await batch.entries(), lists, route.order, queryCount, k)
  }

  /** The blocks take the queries in turn, and this chunk searches for those of its own. */
  async scout(chunk: Chunk, queries: Queries, k: number): Promise<Lists> {
    const {blocks, space} = this.question
    const held = new Set(chunk.blocks.map(({id}) => id))
    const chosen = [...queries.ownRows.keys()].filter((query) => held.has(blocks[query % blocks.length].id))
    const lists = emptyLists(queries.ownRows.length, k)
    if (chosen.length === 0) return lists
    const {ends, entries} = await this.search(chunk, pickQueries(queries, chosen, pointLengthOf(space)), k)
    for (const [at, query] of chosen.entries()) lists.ends.fill(ends[at], query, chosen[at + 1])
    return {...lists, entries}
  }

  private async visit(batch: Batch, tilePairs: Uint32Array, queryCount: number, k: number): Promise<Round> {
    const {rowTileSize, queryTileSize, wholeFilters} = this.engine
    const round = await batch.visit(tilePairs, this.filters[0])
    if (!round) {
      const middle = 2 * Math.ceil(tilePairs.length / 4)
      const first = await this.visit(batch, tilePairs.subarray(0, middle), queryCount, k)
      const second = await this.visit(batch, tilePairs.subarray(middle), queryCount, k)
      return {...second, candidateCount: first.candidateCount + second.candidateCount}
    }
    // Even an exact filter leaves a query its own row, and with no limit yet, a whole tile.
    const isNarrow = this.filters.length > wholeFilters.length
    const unavoidable = queryCount * (isNarrow ? 2 : 2 * (rowTileSize + k))
    const pairCount = (tilePairs.length / 2) * rowTileSize * queryTileSize
    const isLoose = round.candidateCount > unavoidable + pairCount * MAX_SHARE[isNarrow ? 'narrow' : 'whole']
    if (isLoose && this.filters.length > 1) this.filters.shift()
    return round
  }
}

const hasEarlierRows = (chunk: Chunk, question: Question, {ownRows}: Queries): boolean =>
  spansOf(chunk, question)[0].firstRow < ownRows.reduce((last, row) => Math.max(last, row))

/** An engine's `identity` is the key for what it keeps in the chunk's cache. */
export const neighborKernels = <AnyChunk extends Chunk>(
  openEngine: (chunk: AnyChunk, question: Question, identity: string) => Engine,
  pointsOf: (chunk: AnyChunk, space: Space, rows: Uint32Array) => Awaitable<Float32Array>,
): Kernel<AnyChunk>[] => [
  passKernel(
    neighborsPass,
    (chunk, {question: {handle, value: question}, queries: {value: queries}, k, isScouting, limits}) => {
      if (question.wantsEarlier && !hasEarlierRows(chunk, question, queries))
        return emptyLists(queries.ownRows.length, k)
      const search = chunk.cached(
        'neighbors',
        handle,
        () => new ChunkSearch(openEngine(chunk, question, handle), question),
      )
      return isScouting ? search.scout(chunk, queries, k) : search.search(chunk, queries, k, limits)
    },
  ),
  passKernel(firstZeroPass, async (chunk, question) => {
    const origin = new Float32Array(pointLengthOf(question.space))
    const homes = await openEngine(chunk, question, '').homes(origin)
    let first = NONE
    for (const {start, rowCount, firstRow} of spansOf(chunk, question)) {
      for (let at = 0; at < rowCount; at++)
        if (homes[2 * (start + at) + 1] === 0) first = Math.min(first, firstRow + at)
    }
    return first
  }),
  mapKernel(pointsMap, async (chunk, {space}, {start, rowCount}) => {
    if (!space) return new Float32Array()
    return handOver(
      await pointsOf(
        chunk,
        space,
        new Uint32Array(rowCount).map((_, at) => start + at),
      ),
    )
  }),
]
