import {type Chunk, type Kernel, mapKernel, passKernel} from '../../core/backend.ts'
import type {Broadcast} from '../../core/broadcast.ts'
import {handOver} from '../../core/hand-over.ts'
import type {Awaitable} from '../nearest/search.ts'
import type {Space} from '../nearest/space.ts'
import {ChunkSearch} from './chunk-search.ts'
import type {Engine} from './engine.ts'
import {emptyLists} from './lists.ts'
import {
  earlierPass,
  firstZeroPass,
  NONE,
  neighborsPass,
  pointLengthOf,
  pointsMap,
  type Queries,
  type Question,
} from './passes.ts'
import {spansOf} from './tiles.ts'

const hasEarlierRows = (chunk: Chunk, question: Question, {ownRows}: Queries): boolean =>
  spansOf(chunk, question)[0].firstRow < ownRows.reduce((last, row) => Math.max(last, row))

/** An engine's `identity` is the key for what it keeps in the chunk's cache. */
export function neighborKernels<AnyChunk extends Chunk>(
  openEngine: (chunk: AnyChunk, question: Question, identity: string) => Engine,
  pointsOf: (chunk: AnyChunk, space: Space, rows: Uint32Array) => Awaitable<Float32Array>,
): Kernel<AnyChunk>[] {
  const searchFor = (chunk: AnyChunk, {handle, value}: Broadcast<Question>): ChunkSearch =>
    chunk.cached('neighbors', handle, () => new ChunkSearch(chunk, value, (key) => openEngine(chunk, value, key)))
  return [
    passKernel(neighborsPass, (chunk, parameters) => {
      const {question, k, isScouting} = parameters
      const queries = parameters.queries.value
      if (question.value.wantsEarlier && !hasEarlierRows(chunk, question.value, queries))
        return emptyLists(queries.ownRows.length, k)
      const search = searchFor(chunk, question)
      return isScouting ? search.scout(queries, k) : search.search(queries, parameters)
    }),
    passKernel(earlierPass, (chunk, wanted) => searchFor(chunk, wanted.question).earlier(wanted)),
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
}
