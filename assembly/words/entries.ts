// Between records and the arrays of `WordCounts` in src/algorithms/bayes/words/word-table.ts, which take less room.
import {COUNT, copyBytes, endOf, GROUP, lengthOf, putRecord, WEIGHT} from './records'
import {ITEM_BYTES, ITEM_RECORD} from './sort'

/** The addresses of the arrays, and how far they have been read or written. `ends` has a 0 before its first. */
class Entries {
  bytes: usize = 0
  ends: usize = 0
  groups: usize = 0
  counts: usize = 0
  weights: usize = 0
  next: u32 = 0
}

/** Writes records until they reach `limit` or entry `count`, and returns their end. */
export function putEntries(out: usize, limit: usize, headBytes: u32, address: usize, count: u32): usize {
  const entries = changetype<Entries>(address)
  let entry = entries.next
  for (; entry < count && out < limit; entry++) {
    if (headBytes > WEIGHT) {
      const weight = entries.weights + entry * 12
      v128.store(out, i64x2(load<u64>(weight), load<u32>(weight, 8)), WEIGHT)
    }
    const start = entries.bytes + load<u32>(entries.ends + entry * 4 - 4)
    const end = entries.bytes + load<u32>(entries.ends + entry * 4)
    const group = load<u32>(entries.groups + entry * 4)
    out = putRecord(out, headBytes, start, end, group, load<f64>(entries.counts + entry * 8))
  }
  entries.next = entry
  return out
}

export function takeEntries(record: usize, end: usize, headBytes: u32, address: usize): void {
  const entries = changetype<Entries>(address)
  let entry = entries.next
  for (let byteCount = load<u32>(entries.ends + entry * 4 - 4); record < end; entry++) {
    const next = endOf(record, headBytes)
    const length = lengthOf(record + headBytes, next)
    copyBytes(entries.bytes + byteCount, record + headBytes, length)
    store<u32>(entries.ends + entry * 4, (byteCount += length))
    store<u32>(entries.groups + entry * 4, load<u32>(record, GROUP))
    store<f64>(entries.counts + entry * 8, load<f64>(record, COUNT))
    if (headBytes > WEIGHT) {
      store<u64>(entries.weights + entry * 12, load<u64>(record, WEIGHT))
      store<u32>(entries.weights + entry * 12, load<u32>(record, WEIGHT + 8), 8)
    }
    record = next
  }
  entries.next = entry
}

/** In the order of these items. */
export function takeListed(item: usize, count: u32, headBytes: u32, address: usize): void {
  for (const end = item + count * ITEM_BYTES; item < end; item += ITEM_BYTES) {
    const record = load<u32>(item, ITEM_RECORD)
    takeEntries(record, record + 1, headBytes, address)
  }
}
