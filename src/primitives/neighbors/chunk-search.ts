// The search in one chunk, on any backend's engine.
import {type Chunk, type Kernel, mapKernel, passKernel} from '../../core/backend.ts'
import {handOver} from '../../core/hand-over.ts'
import type {Awaitable} from '../nearest/search.ts'
import type {Space} from '../nearest/space.ts'
import {keyOf} from '../quantiles/keys.ts'
import {type Batch, type Engine, type FilterWidth, LIST_WORDS, type List} from './engine.ts'
import {emptyLists, type Lists} from './lists.ts'
import {
  firstZeroPass,
  NO_LIMIT,
  NONE,
  neighborsPass,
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

function startingLists(order: Uint32Array, ownRows: Uint32Array, limit: number): List {
  const lists = new Uint32Array(LIST_WORDS * order.length)
  for (let position = 0; position < order.length; position++) {
    const isQuery = order[position] !== NONE
    lists[LIST_WORDS * position] = NONE
    lists[LIST_WORDS * position + 1] = keyOf(isQuery ? limit : -NO_LIMIT)
    lists[LIST_WORDS * position + 3] = isQuery ? ownRows[order[position]] : NONE
  }
  return lists
}

function sortedLists(heaps: BigUint64Array, lists: List, order: Uint32Array, queryCount: number, k: number): Lists {
  const ends = new Uint32Array(queryCount)
  for (let position = 0; position < queryCount; position++) ends[order[position]] = lists[LIST_WORDS * position + 2]
  for (let query = 1; query < queryCount; query++) ends[query] += ends[query - 1]
  const entries = new BigUint64Array(ends[queryCount - 1])
  for (let position = 0; position < queryCount; position++) {
    const size = lists[LIST_WORDS * position + 2]
    if (size > 0) entries.set(heaps.subarray(position * k, position * k + size).sort(), ends[order[position]] - size)
  }
  return {ends: handOver(ends), entries: handOver(new Uint32Array(entries.buffer)), k}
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

  async search(chunk: Chunk, {points, ownRows}: Queries, k: number): Promise<Lists> {
    const {engine, question} = this
    const queryCount = ownRows.length
    const tiles = (this.tiles ??= await cutIntoTiles(chunk, engine, question))
    const batch = engine.openBatch(tiles, points, queryCount)
    const homes = tiles.cells.length > 1 ? await batch.homes(tiles.anchors) : new Uint32Array(2 * queryCount)
    const route = new Route(tiles, engine, homes, question.wantsEarlier ? ownRows : undefined)
    let lists = startingLists(route.order, ownRows, question.limit)
    batch.begin(route.order, lists, k)
    const visit = async (tilePairs: Uint32Array): Promise<void> => {
      if (tilePairs.length > 0) lists = await this.visit(batch, tilePairs, queryCount, k)
    }
    await visit(route.seeds())
    for (const round of tiles.rounds) for (const tilePairs of route.pairs(round, lists)) await visit(tilePairs)
    return sortedLists(await batch.entries(), lists, route.order, queryCount, k)
  }

  private async visit(batch: Batch, tilePairs: Uint32Array, queryCount: number, k: number): Promise<List> {
    const {rowTileSize, queryTileSize, wholeFilters} = this.engine
    const round = await batch.visit(tilePairs, this.filters[0])
    if (!round) {
      const middle = 2 * Math.ceil(tilePairs.length / 4)
      await this.visit(batch, tilePairs.subarray(0, middle), queryCount / 2, k)
      return this.visit(batch, tilePairs.subarray(middle), queryCount / 2, k)
    }
    // Even an exact filter leaves a query its own row, and with no limit yet, a whole tile.
    const isNarrow = this.filters.length > wholeFilters.length
    const unavoidable = queryCount * (isNarrow ? 2 : 2 * (rowTileSize + k))
    const pairCount = (tilePairs.length / 2) * rowTileSize * queryTileSize
    const isLoose = round.candidateCount > unavoidable + pairCount * MAX_SHARE[isNarrow ? 'narrow' : 'whole']
    if (isLoose && this.filters.length > 1) this.filters.shift()
    return round.lists
  }
}

const hasEarlierRows = (chunk: Chunk, question: Question, {ownRows}: Queries): boolean =>
  spansOf(chunk, question)[0].firstRow < ownRows.reduce((last, row) => Math.max(last, row))

/** An engine's `identity` is the key for what it keeps in the chunk's cache. */
export const neighborKernels = <AnyChunk extends Chunk>(
  openEngine: (chunk: AnyChunk, question: Question, identity: string) => Engine,
  pointsOf: (chunk: AnyChunk, space: Space, rows: Uint32Array) => Awaitable<Float32Array>,
): Kernel<AnyChunk>[] => [
  passKernel(neighborsPass, (chunk, {question: {handle, value: question}, queries: {value: queries}, k}) => {
    if (question.wantsEarlier && !hasEarlierRows(chunk, question, queries)) return emptyLists(queries.ownRows.length, k)
    return chunk
      .cached('neighbors', handle, () => new ChunkSearch(openEngine(chunk, question, handle), question))
      .search(chunk, queries, k)
  }),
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
