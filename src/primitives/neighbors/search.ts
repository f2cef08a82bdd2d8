// The combiner's side of a search: it sends the queries in batches, and gives their lists in order.
import {type Broadcast, broadcast} from '../../core/broadcast.ts'
import {UserError} from '../../core/errors.ts'
import type {Dataset} from '../../core/fleet.ts'
import type {Space} from '../nearest/space.ts'
import {keyOf} from '../quantiles/keys.ts'
import {joinLists, type Lists, sliceLists, startOf} from './lists.ts'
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

/** A batch's f16 copy then stays in a large card's cache. */
const MAX_BATCH_CELLS = 2 ** 23
const MAX_BATCH_QUERIES = 2 ** 16
/** The first lines come soon, and show how many chunks there are. */
const FIRST_BATCH_QUERIES = 2 ** 12
/** Every chunk starts its lists afresh. From this many on, scouting saves more of that than it costs. */
const MIN_SCOUTED_CHUNKS = 8
const MAX_BATCH_ENTRIES = 2 ** 20
/** With a limit alone, lists are first this long. Those that fill are sought again, so many times as long. */
const FIRST_K = 16
const GROWTH = 32

export interface Search extends Pick<Question, 'space' | 'isDot' | 'limit' | 'wantsEarlier'> {
  /** Without it, every row within the limit. */
  k?: number
}

/** What a chunk keeps for each row, besides a short copy where there is room. */
export const STATE_BYTES_PER_ROW = 40

const batchSizeFor = (space: Space, k: number): number =>
  Math.max(1, Math.floor(Math.min(MAX_BATCH_QUERIES, MAX_BATCH_CELLS / pointLengthOf(space), MAX_BATCH_ENTRIES / k)))

async function* batchesOf(asking: Dataset, areOwn: boolean, space: Space, fullSize: number): AsyncGenerator<Queries> {
  const pointLength = pointLengthOf(space)
  let [points, first, count] = [[] as Float32Array[], 0, 0]
  for await (const {output = new Float32Array()} of asking.map(pointsMap, {space})) {
    for (let from = 0; from < output.length; ) {
      const size = first === 0 ? Math.min(fullSize, FIRST_BATCH_QUERIES) : fullSize
      const piece = output.subarray(from, from + (size - count) * pointLength)
      points.push(piece)
      from += piece.length
      count += piece.length / pointLength
      if (count < size && first + count < asking.rowCount) continue
      yield {points, ownRows: new Uint32Array(count).map((_, at) => (areOwn ? first + at : NONE))}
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

function questionOf(rows: Dataset, {k = Infinity, ...search}: Search, queryCount: number): Broadcast<Question> {
  if (rows.rowCount >= NONE) {
    throw new UserError(`A search takes at most ${NONE - 1} rows, and the input has ${rows.rowCount}.`, {
      code: 'too-large',
      cure: 'Search the table in parts.',
    })
  }
  return broadcast({...search, copyCount: k + 1, queryCount, blocks: rows.blocks})
}

const limitsOf = (lists: Lists): Uint32Array =>
  lists.ends.map((end, query) =>
    end - startOf(lists, query) === lists.k ? lists.entries[2 * end - 1] : keyOf(NO_LIMIT),
  )

/** The lists of consecutive queries. Without `queries` the rows ask, and none finds itself. */
export async function* searchRows(rows: Dataset, search: Search, queries?: Dataset): AsyncGenerator<Lists> {
  const {k, space} = search
  const question = questionOf(rows, search, (queries ?? rows).rowCount)
  let chunkCount = 1
  for await (const batch of batchesOf(queries ?? rows, !queries, space, batchSizeFor(space, k ?? FIRST_K))) {
    if (k === undefined) {
      yield* wholeLists(rows, question, batch, FIRST_K)
      continue
    }
    const parameters = {question, queries: broadcast(batch), k}
    const scouts = chunkCount >= MIN_SCOUTED_CHUNKS && search.limit === NO_LIMIT
    const limits = scouts ? limitsOf(await rows.pass(neighborsPass, {...parameters, isScouting: true})) : undefined
    const lists = await rows.pass(neighborsPass, {...parameters, limits})
    chunkCount = lists.chunkCount ?? 1
    yield lists
  }
}

export async function firstZeroRow(rows: Dataset, space: Space): Promise<number | undefined> {
  const question = questionOf(rows, {space, isDot: false, limit: 0, wantsEarlier: false}, 0)
  const row = await rows.pass(firstZeroPass, question.value)
  return row === NONE ? undefined : row
}
