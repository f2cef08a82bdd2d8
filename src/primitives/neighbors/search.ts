// The combiner's side of a search: it sends the queries in batches, and gives their lists in order.
import {type Broadcast, broadcast} from '../../core/broadcast.ts'
import {discard} from '../../core/discard.ts'
import {UserError} from '../../core/errors.ts'
import type {Dataset} from '../../core/fleet.ts'
import {isHandedOver} from '../../core/hand-over.ts'
import {pipelined} from '../../core/waiting.ts'
import type {Space} from '../nearest/space.ts'
import {keyOf} from '../quantiles/keys.ts'
import {MAX_BATCH_ENTRIES, MAX_BATCH_QUERIES} from './engine.ts'
import {joinLists, type Lists, mergeLists, sliceLists, startOf} from './lists.ts'
import {
  earlierPass,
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

/** A batch's f16 copy then stays in a large card's cache. */
const MAX_BATCH_CELLS = 2 ** 23
/** The first lines come soon, and show how many chunks there are. */
const FIRST_BATCH_QUERIES = 2 ** 12
/** Every chunk starts its lists afresh. From this many on, scouting saves more of that than it costs. */
const MIN_SCOUTED_CHUNKS = 8
/** Within a mirrored batch every pair is still scored twice. */
const MIRRORED_BATCH_COUNT = 16
/** With a limit alone, lists are first this long. Those that fill are sought again, so many times as long. */
const FIRST_K = 16
const GROWTH = 32
const MIN_MIRRORED_PRODUCTS = 1e10

/** Mirroring takes more passes, and a list for each row, which must not be much larger than the row. */
export const paysToMirror = (rowCount: number, featureCount: number, k = Infinity): boolean =>
  k <= featureCount && rowCount ** 2 * featureCount >= MIN_MIRRORED_PRODUCTS

export interface Search extends Pick<Question, 'space' | 'isDot' | 'limit' | 'wantsEarlier'> {
  /** Without it, every row within the limit. */
  k?: number
  /** For a table that asks itself for k rows each: score a pair once where the workers can. The lists are the same. */
  mayMirror?: boolean
}

/** What a chunk keeps for each row, besides a short copy where there is room. */
export const STATE_BYTES_PER_ROW = 40

const batchSizeFor = (space: Space, k: number): number =>
  Math.max(1, Math.floor(Math.min(MAX_BATCH_QUERIES, MAX_BATCH_CELLS / pointLengthOf(space), MAX_BATCH_ENTRIES / k)))

interface QueryBatch extends Queries {
  /** The memory that neither a later batch nor anything else will need. */
  spent: ArrayBufferLike[]
}

async function* batchesOf(
  asking: Dataset,
  areOwn: boolean,
  space: Space,
  sizeAt: (first: number) => number,
): AsyncGenerator<QueryBatch> {
  const pointLength = pointLengthOf(space)
  let [points, first, count] = [[] as Float32Array[], 0, 0]
  for await (const {output = new Float32Array()} of asking.map(pointsMap, {space})) {
    for (let from = 0; from < output.length; ) {
      const size = sizeAt(first)
      const piece = output.subarray(from, from + (size - count) * pointLength)
      points.push(piece)
      from += piece.length
      count += piece.length / pointLength
      if (count < size && first + count < asking.rowCount) continue
      const spent = points
        .filter((used) => isHandedOver(used) && used.buffer !== output.buffer)
        .map(({buffer}) => buffer)
      yield {points, ownRows: new Uint32Array(count).map((_, at) => (areOwn ? first + at : NONE)), spent}
      ;[points, first, count] = [[], first + count, 0]
    }
  }
}

/** Every row within the limit. Long lists come a few at a time, so that memory stays bounded. */
async function* wholeLists(
  rows: Dataset,
  question: Broadcast<Question>,
  queries: Queries,
  k: number,
): AsyncGenerator<Lists> {
  const lists = await rows.pass(neighborsPass, {question, queries: broadcast(queries), k})
  const full =
    k >= rows.rowCount ? [] : [...lists.ends.keys()].filter((query) => lists.ends[query] - startOf(lists, query) === k)
  const {space} = question.value
  const longer = Math.min(rows.rowCount, k * GROWTH)
  const size = batchSizeFor(space, longer)
  let [next, doneCount] = [0, 0]
  for (let first = 0; first < full.length; first += size) {
    const again = pickQueries(queries, full.slice(first, first + size), pointLengthOf(space))
    for await (const found of wholeLists(rows, question, again, longer)) {
      const parts = [...found.ends.keys()].flatMap((at) => {
        const before = sliceLists(lists, next, full[doneCount])
        next = full[doneCount++] + 1
        return [before, sliceLists(found, at, at + 1)]
      })
      yield joinLists(parts, found.k)
    }
  }
  if (next < lists.ends.length) yield sliceLists(lists, next, lists.ends.length)
}

function questionOf(
  rows: Dataset,
  {k = Infinity, space, isDot, limit, wantsEarlier}: Search,
  queryCount: number,
): Broadcast<Question> {
  if (rows.rowCount >= NONE) {
    throw new UserError(`A search takes at most ${NONE - 1} rows, and the input has ${rows.rowCount}.`, {
      code: 'too-large',
      cure: 'Search the table in parts.',
    })
  }
  return broadcast({space, isDot, limit, wantsEarlier, copyCount: k + 1, queryCount, blocks: rows.blocks})
}

const limitsOf = (lists: Lists): Uint32Array =>
  lists.ends.map((end, query) =>
    end - startOf(lists, query) === lists.k ? lists.entries[2 * end - 1] : keyOf(NO_LIMIT),
  )

/** The lists of consecutive queries. Without `queries` the rows ask, and none finds itself. */
export async function* searchRows(
  rows: Dataset,
  search: Search,
  signal: AbortSignal,
  queries?: Dataset,
): AsyncGenerator<Lists> {
  const {k, space} = search
  const question = questionOf(rows, search, (queries ?? rows).rowCount)
  const fullSize = batchSizeFor(space, k ?? FIRST_K)
  let isMirrored = Boolean(search.mayMirror && k && !queries && !search.wantsEarlier)
  let chunkCount = 1
  function sizeAt(first: number): number {
    if (!isMirrored) return first === 0 ? Math.min(fullSize, FIRST_BATCH_QUERIES) : fullSize
    // A batch that is as large as all before it brings each later row about k candidates.
    const most = Math.max(FIRST_BATCH_QUERIES, Math.ceil(rows.rowCount / MIRRORED_BATCH_COUNT))
    return Math.min(fullSize, most, Math.max(first, 2 * (k ?? 0)))
  }
  async function listsOf(batch: Queries, k: number): Promise<Lists> {
    const parameters = {question, queries: broadcast(batch), k}
    const {ownRows} = batch
    const earlier: Lists | false =
      isMirrored && (await rows.pass(earlierPass, {question, firstRow: ownRows[0], rowCount: ownRows.length, k}))
    isMirrored = earlier !== false
    const scouts = !isMirrored && chunkCount >= MIN_SCOUTED_CHUNKS && search.limit === NO_LIMIT
    const known = scouts ? await rows.pass(neighborsPass, {...parameters, isScouting: true}) : earlier
    const lists = await rows.pass(neighborsPass, {
      ...parameters,
      limits: known ? limitsOf(known) : undefined,
      isMirrored,
    })
    chunkCount = lists.chunkCount ?? 1
    return earlier ? mergeLists(earlier, lists) : lists
  }

  const batches = batchesOf(queries ?? rows, !queries, space, sizeAt)
  if (k === undefined) {
    for await (const {spent, ...batch} of batches) {
      yield* wholeLists(rows, question, batch, FIRST_K)
      spent.forEach(discard)
    }
    return
  }
  // Later batches wait for it, to know whether to scout.
  let opening: Promise<Lists> | undefined
  // The next batch is made ready while the workers search. A mirrored one needs what the last has left.
  const searching = pipelined(batches, isMirrored ? 1 : 2, signal, async ({spent, ...batch}) => {
    const lists = opening ? opening.then(() => listsOf(batch, k)) : listsOf(batch, k)
    opening ??= lists
    return {spent, lists: await lists}
  })
  for await (const {spent, lists} of searching) {
    spent.forEach(discard)
    yield lists
  }
}

export async function firstZeroRow(rows: Dataset, space: Space): Promise<number | undefined> {
  const question = questionOf(rows, {space, isDot: false, limit: 0, wantsEarlier: false}, 0)
  const row = await rows.pass(firstZeroPass, question.value)
  return row === NONE ? undefined : row
}
