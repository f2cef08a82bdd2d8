// Sorts millions of entries by their bytes, first byte first, several times faster than strings are compared.
import {startOf, type WordEntries} from './word-table.ts'

/** Fewer entries are sorted by insertion. */
const FEW_ENTRIES = 24

/** Strings sort by UTF-16, in which the last characters of three bytes follow those of four. A word holds no 0. */
const RANKS = Uint8Array.from({length: 256}, (_, byte) => (byte === 0xee || byte === 0xef ? byte + 0x10 : byte))

/** Negative if entry `left` has the earlier word, and 0 if the same. They agree in their first `depth` bytes. */
export function compareWords(entries: WordEntries, left: number, right: number, depth = 0): number {
  const {bytes, ends} = entries
  let [own, other] = [startOf(entries, left) + depth, startOf(entries, right) + depth]
  for (; own < ends[left] && other < ends[right]; own++, other++) {
    if (bytes[own] !== bytes[other]) return RANKS[bytes[own]] - RANKS[bytes[other]]
  }
  return ends[left] - own - (ends[right] - other)
}

function sortFew(entries: WordEntries, order: Uint32Array, first: number, end: number, depth: number): void {
  const {groups} = entries
  for (let next = first + 1; next < end; next++) {
    const entry = order[next]
    let at = next
    for (
      ;
      at > first && (compareWords(entries, order[at - 1], entry, depth) || groups[order[at - 1]] - groups[entry]) > 0;
      at--
    )
      order[at] = order[at - 1]
    order[at] = entry
  }
}

/** Puts the places in `order` in the order of their words, and then of their groups. */
export function sortEntries(entries: WordEntries, order: Uint32Array): void {
  const {bytes, ends, groups} = entries
  const [ranks, spare, next] = [new Uint8Array(order.length), new Uint32Array(order.length), new Uint32Array(257)]
  const waiting = [{first: 0, end: order.length, depth: 0}]
  for (let range = waiting.pop(); range; range = waiting.pop()) {
    const {first, end, depth} = range
    next.fill(0)
    for (let at = first; at < end; at++) {
      const byte = startOf(entries, order[at]) + depth
      ranks[at] = byte < ends[order[at]] ? RANKS[bytes[byte]] : 0
    }
    for (let at = first; at < end; at++) next[ranks[at] + 1]++
    next[0] = first
    for (let rank = 0; rank < 256; rank++) next[rank + 1] += next[rank]
    for (let at = first; at < end; at++) spare[next[ranks[at]]++] = order[at]
    order.set(spare.subarray(first, end), first)
    for (let rank = 0, start = first; start < end; start = next[rank++]) {
      if (next[rank] - start < FEW_ENTRIES) sortFew(entries, order, start, next[rank], depth)
      else if (rank === 0) order.subarray(start, next[rank]).sort((left, right) => groups[left] - groups[right])
      else waiting.push({first: start, end: next[rank], depth: depth + 1})
    }
  }
}
