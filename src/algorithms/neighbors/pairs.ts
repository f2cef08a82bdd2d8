// A search's result, in the input's record numbers and the metric's distances.
import type {Run} from '../../core/run.ts'
import {abbreviated} from '../../core/terminal-text.ts'
import type {Lists} from '../../primitives/neighbors/lists.ts'
import {paysToMirror, searchRows} from '../../primitives/neighbors/search.ts'
import {valueOf} from '../../primitives/quantiles/keys.ts'
import {distanceOf, type Geometry, limitOf} from './geometry.ts'
import type {Prepared} from './load.ts'
import type {Records} from './records.ts'

/** Some gigabytes as CSV. */
const ENORMOUS_PAIR_COUNT = 1e8
const MAX_SAMPLE_COUNT = 2 ** 16

/** One entry for each pair of a query and a row that it found, in the order of the queries and then of the ranks. */
export interface Pairs {
  rows: Uint32Array
  /** From 1. */
  ranks: Uint32Array
  neighbors: Uint32Array
  distances: Float64Array
}

export interface Wanted {
  k?: number
  within?: number
  wantsEarlier: boolean
}

export interface Tally {
  pairCount: number
  /** Of the pairs of rank 1, evenly spread. */
  nearestDistances: number[]
}

export interface BothRecords {
  asking: Records
  found: Records
}

function pairsOf({ends, entries}: Lists, firstQuery: number, geometry: Geometry, {asking, found}: BothRecords): Pairs {
  const count = entries.length / 2
  const [rows, ranks, neighbors] = [0, 1, 2].map(() => new Uint32Array(count))
  const distances = new Float64Array(count)
  for (let query = 0, at = 0; query < ends.length; query++) {
    const record = asking.numberOf(firstQuery + query)
    for (let rank = 1; at < ends[query]; at++, rank++) {
      rows[at] = record
      ranks[at] = rank
      neighbors[at] = found.numberOf(entries[2 * at])
      distances[at] = distanceOf(geometry, valueOf(entries[2 * at + 1]))
    }
  }
  return {rows, ranks, neighbors, distances}
}

export async function* findPairs(
  {rows, queries, geometry}: Prepared,
  {k, within, wantsEarlier}: Wanted,
  records: BothRecords,
  tally: Tally,
  run: Run,
): AsyncGenerator<Pairs> {
  const total = (queries ?? rows).rowCount
  const search = {
    space: geometry.space,
    isDot: geometry.metric === 'dot',
    limit: limitOf(geometry, within),
    wantsEarlier,
    k,
    mayMirror: paysToMirror(total, geometry.space.slots.length, k),
  }
  let [done, sampleStride, nearestCount, isAnnounced] = [0, 1, 0, false]
  function announce(expectedCount: number): void {
    if (isAnnounced || !(expectedCount > ENORMOUS_PAIR_COUNT)) return
    isAnnounced = true
    run.warn(
      'large-result',
      `The result will have about ${abbreviated(expectedCount)} lines. A smaller -k or --within gives fewer.`,
    )
  }

  if (within === undefined) announce(total * (k ?? 0))
  run.progress({stage: 'searching', done, total, unit: 'rows'})
  for await (const lists of searchRows(rows, search, run.signal, queries)) {
    const pairs = pairsOf(lists, done, geometry, records)
    done += lists.ends.length
    tally.pairCount += pairs.rows.length
    for (let at = 0; at < pairs.ranks.length; at++) {
      if (pairs.ranks[at] !== 1 || nearestCount++ % sampleStride !== 0) continue
      if (tally.nearestDistances.push(pairs.distances[at]) < MAX_SAMPLE_COUNT) continue
      tally.nearestDistances = tally.nearestDistances.filter((_, index) => index % 2 === 0)
      sampleStride *= 2
    }
    announce((tally.pairCount * total) / done)
    run.progress({stage: 'searching', done, total, unit: 'rows'})
    if (pairs.rows.length > 0) yield pairs
  }
}

export async function collectPairs(pieces: AsyncIterable<Pairs> | Pairs[]): Promise<Pairs> {
  const all: Pairs[] = []
  for await (const piece of pieces) all.push(piece)
  const count = all.reduce((sum, {rows}) => sum + rows.length, 0)
  const pairs = {
    rows: new Uint32Array(count),
    ranks: new Uint32Array(count),
    neighbors: new Uint32Array(count),
    distances: new Float64Array(count),
  }
  let start = 0
  for (const piece of all) {
    for (const name of ['rows', 'ranks', 'neighbors', 'distances'] as const) pairs[name].set(piece[name], start)
    start += piece.rows.length
  }
  return pairs
}
