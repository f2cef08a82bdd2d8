// What the search for neighbours asks of workers. reference.ts says in plain code what a search gives.
import type {Broadcast} from '../../core/broadcast.ts'
import type {Pass, RowMap, WarmUp} from '../../core/pass.ts'
import type {SpaceShape, Space} from '../nearest/space.ts'
import {type Lists, mergeLists} from './lists.ts'

/** No row. It is also why a search takes fewer than 2³² rows. */
export const NONE = 0xffffffff
/** Above every score. */
export const NO_LIMIT = 2 ** 125

/** The floats of a point, which ends in zeros. */
export const pointLengthOf = ({slots}: Space): number => 4 * Math.ceil(slots.length / 4)

/** What stays the same for all the queries of a job. */
export interface Question {
  space: Space
  /** A pair's score is minus its product, and not its squared distance. */
  isDot: boolean
  /** The greatest score that counts. */
  limit: number
  /** Only rows before the query's own count. */
  wantsEarlier: boolean
  /** How many equal rows can be in one list, the query's own counted. */
  copyCount: number
  /** Of the whole job. Many queries pay for sorting the rows into cells. */
  queryCount: number
  blocks: readonly {id: number; firstRow: number}[]
}

export interface Queries {
  /** Pieces of f32[query][pointLength]. */
  points: Float32Array[]
  /** By query: its own row, which is no neighbour of it, or NONE. */
  ownRows: Uint32Array
}

export interface SearchParameters {
  question: Broadcast<Question>
  queries: Broadcast<Queries>
  k: number
  /** Each query is sought in one chunk alone. What it finds there bounds its search in all. */
  isScouting?: boolean
  /** By query: the key of a score that k rows are known to reach. */
  limits?: Uint32Array
  /** The queries are consecutive rows. Earlier rows are left out, and later ones remember the queries for their own turn. */
  isMirrored?: boolean
}

export interface EarlierParameters {
  question: Broadcast<Question>
  firstRow: number
  rowCount: number
  k: number
}

export const neighborsPass: Pass<SearchParameters, Lists> = {name: 'neighbors.search', combine: mergeLists}

/** What these rows remember of all the rows before them. False if any chunk missed a mirrored batch, or gave up. */
export const earlierPass: Pass<EarlierParameters, Lists | false> = {
  name: 'neighbors.earlier',
  combine: (left, right) => left && right && mergeLists(left, right),
}

/** A block's rows as queries. Without a space it gives nothing, for a caller that wants only what is carried. */
export const pointsMap: RowMap<{space?: Space}, Float32Array> = {name: 'neighbors.points'}

/** The first row whose point is all zeros, or NONE. */
export const firstZeroPass: Pass<Question, number> = {name: 'neighbors.firstZero', combine: Math.min}

export const searchWarmUp: WarmUp<SpaceShape & {isDot: boolean; hasLimit: boolean; isMirrored: boolean}> = {
  name: 'neighbors.warmUp',
}

/** `chosen` rises. */
export function pickQueries({points, ownRows}: Queries, chosen: number[], pointLength: number): Queries {
  const picked = new Float32Array(chosen.length * pointLength)
  let [piece, pieceStart] = [0, 0]
  for (const [at, query] of chosen.entries()) {
    while (query * pointLength >= pieceStart + points[piece].length) pieceStart += points[piece++].length
    const start = query * pointLength - pieceStart
    picked.set(points[piece].subarray(start, start + pointLength), at * pointLength)
  }
  return {points: [picked], ownRows: Uint32Array.from(chosen, (query) => ownRows[query])}
}
