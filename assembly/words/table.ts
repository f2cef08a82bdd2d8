// A hash table of records. A slot is 0, or a record's address with the first four bits of its hash in place of the last.
// Caller: src/algorithms/bayes/words/word-table.ts.
import {COUNT, copyBytes, endOf, lengthOf, WEIGHT} from './records'

const TAG: u32 = 15
/** Where `fetchAhead` leaves what it has read, so that no compiler drops the reads. */
const FETCHED = memory.data(4)

/** From `at` on, the first slot that is empty or may hold a record with this hash. `mask` keeps the offset in range. */
// @inline
function likelySlot(slots: usize, mask: u32, at: u32, hash: u32): u32 {
  let slot = load<u32>(slots + (at &= mask))
  while ((u32(slot !== 0) & u32((slot & TAG) !== hash >> 28)) !== 0) slot = load<u32>(slots + (at = (at + 4) & mask))
  return at
}

/** No branch here waits for a record, so many cache misses overlap. WebAssembly has no instruction to prefetch. */
function fetchAhead(first: usize, end: usize, headBytes: u32, slots: usize, mask: u32): void {
  let bits: u32 = 0
  for (let record = first; record < end; record = endOf(record, headBytes)) {
    bits ^= load<u32>(slots + ((load<u32>(record) << 2) & mask))
  }
  for (let record = first; record < end; record = endOf(record, headBytes)) {
    const hash = load<u32>(record)
    bits ^= load<u32>(load<u32>(slots + likelySlot(slots, mask, hash << 2, hash)) & ~TAG)
  }
  store<u32>(FETCHED, bits)
}

// @inline
function isSame(known: usize, record: usize, headBytes: u32, bytes: u32): bool {
  if (load<u64>(known) !== load<u64>(record)) return false
  let at = headBytes
  while (at < bytes && !v128.any_true(v128.xor(v128.load(known + at), v128.load(record + at)))) at += 16
  return at === bytes
}

// @inline
function addTo(known: usize, record: usize, headBytes: u32): void {
  store<f64>(known, load<f64>(known, COUNT) + load<f64>(record, COUNT), COUNT)
  if (headBytes === WEIGHT) return
  const low = load<u64>(known, WEIGHT) + load<u64>(record, WEIGHT)
  const carry = u64(low < load<u64>(record, WEIGHT))
  store<u64>(known, low, WEIGHT)
  store<u64>(known, load<u64>(known, WEIGHT + 8) + load<u64>(record, WEIGHT + 8) + carry, WEIGHT + 8)
}

/** Adds records up. New ones are copied to `out`. `sizes` is two u32 that grow by their number and their words' bytes. */
export function addRecords(
  record: usize,
  end: usize,
  headBytes: u32,
  slots: usize,
  slotCount: u32,
  out: usize,
  sizes: usize,
): usize {
  const mask = slotCount * 4 - 1
  fetchAhead(record, end, headBytes, slots, mask)
  while (record < end) {
    const bytes = u32(endOf(record, headBytes) - record)
    const hash = load<u32>(record)
    for (let at = hash << 2; ; at += 4) {
      at = likelySlot(slots, mask, at, hash)
      const known = load<u32>(slots + at) & ~TAG
      if (known === 0) {
        store<u32>(slots + at, out | (hash >> 28))
        copyBytes(out, record, bytes)
        out += bytes
        store<u32>(sizes, load<u32>(sizes) + 1)
        store<u32>(sizes, load<u32>(sizes, 4) + lengthOf(record + headBytes, record + bytes), 4)
        break
      }
      if (!isSame(known, record, headBytes, bytes)) continue
      addTo(known, record, headBytes)
      break
    }
    record += bytes
  }
  return out
}

/** Gives distinct records their slots. */
export function placeRecords(record: usize, end: usize, headBytes: u32, slots: usize, slotCount: u32): void {
  const mask = slotCount * 4 - 1
  for (; record < end; record = endOf(record, headBytes)) {
    const hash = load<u32>(record)
    let at = (hash << 2) & mask
    while (load<u32>(slots + at) !== 0) at = (at + 4) & mask
    store<u32>(slots + at, record | (hash >> 28))
  }
}
