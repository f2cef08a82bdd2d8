// Between the lists that an engine fills, which are heaps, and the sorted ones that merge.
import {handOver} from '../../core/hand-over.ts'
import {keyOf} from '../quantiles/keys.ts'
import {LIST_WORDS, type List} from './engine.ts'
import type {Lists} from './lists.ts'
import {NO_LIMIT, NONE} from './passes.ts'

/** Shorter lists are sorted faster by insertion. */
const MIN_NATIVE_SORT = 32

/** `order` gives each position's query, by which `ownRows` and `limits` go. */
export function startingLists(order: Uint32Array, limit: number, ownRows?: Uint32Array, limits?: Uint32Array): List {
  const lists = new Uint32Array(LIST_WORDS * order.length).fill(NONE)
  const [limitKey, unreachableKey] = [keyOf(limit), keyOf(-NO_LIMIT)]
  for (let position = 0; position < order.length; position++) {
    const query = order[position]
    lists[LIST_WORDS * position + 1] = query === NONE ? unreachableKey : Math.min(limitKey, limits?.[query] ?? limitKey)
    lists[LIST_WORDS * position + 2] = 0
    if (ownRows && query !== NONE) lists[LIST_WORDS * position + 3] = ownRows[query]
  }
  return lists
}

/** A query that is not in `order` gets an empty list. */
export function sortedLists(heaps: Uint32Array, lists: List, order: Uint32Array, queryCount: number, k: number): Lists {
  const ends = new Uint32Array(queryCount)
  for (let position = 0; position < order.length; position++) ends[order[position]] = lists[LIST_WORDS * position + 2]
  for (let query = 1; query < queryCount; query++) ends[query] += ends[query - 1]
  const entries = new Uint32Array(2 * ends[queryCount - 1])
  for (let position = 0; position < order.length; position++) {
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
