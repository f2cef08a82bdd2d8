// Sorts records by their words, as JavaScript sorts strings, and then by their groups.
import {endOf, GROUP} from './records'

/** An item stands for a record: a u64 of its first eight bytes, which settle most comparisons, and then these. */
const ITEM_GROUP = 8
export const ITEM_RECORD = 12
export const ITEM_BYTES: u32 = 16

/** Eight bytes as a number that sorts like them. In UTF-16, the last characters of three bytes follow those of four. */
// @inline
function keyAt(text: usize): u64 {
  const bytes = v128.load64_zero(text)
  const areLate = i8x16.eq(v128.or(bytes, i8x16.splat(1)), i8x16.splat(i8(0xef)))
  return bswap<u64>(i64x2.extract_lane(v128.or(bytes, v128.and(areLate, i8x16.splat(0x10))), 0))
}

/** Writes an item for each record, and returns their end. */
export function listRecords(record: usize, end: usize, headBytes: u32, item: usize): usize {
  for (; record < end; record = endOf(record, headBytes), item += ITEM_BYTES) {
    store<u64>(item, keyAt(record + headBytes))
    store<u32>(item, load<u32>(record, GROUP), ITEM_GROUP)
    store<u32>(item, record, ITEM_RECORD)
  }
  return item
}

/** For items with the same key. */
// @inline
function isBeforeTwin(left: usize, right: usize, headBytes: u32): bool {
  let key = load<u64>(left)
  for (let at = headBytes + 8; (key & 0xff) !== 0; at += 8) {
    key = keyAt(load<u32>(left, ITEM_RECORD) + at)
    const other = keyAt(load<u32>(right, ITEM_RECORD) + at)
    if (key !== other) return key < other
  }
  return load<u32>(left, ITEM_GROUP) < load<u32>(right, ITEM_GROUP)
}

function merge(left: usize, middle: usize, end: usize, out: usize, headBytes: u32): void {
  let right = middle
  for (; left < middle && right < end; out += ITEM_BYTES) {
    let isLeft = u32(load<u64>(left) < load<u64>(right))
    if (load<u64>(left) === load<u64>(right)) isLeft = u32(isBeforeTwin(left, right, headBytes))
    // A branch would go either way at random.
    v128.store(out, v128.load(right + ((left - right) & (0 - isLeft))))
    left += isLeft * ITEM_BYTES
    right += (1 - isLeft) * ITEM_BYTES
  }
  for (; left < middle; left += ITEM_BYTES, out += ITEM_BYTES) v128.store(out, v128.load(left))
  for (; right < end; right += ITEM_BYTES, out += ITEM_BYTES) v128.store(out, v128.load(right))
}

/** `spare` starts as a copy of the items. */
export function sortItems(items: usize, spare: usize, count: u32, headBytes: u32): void {
  if (count < 2) return
  const half = (count >> 1) * ITEM_BYTES
  sortItems(spare, items, count >> 1, headBytes)
  sortItems(spare + half, items + half, count - (count >> 1), headBytes)
  merge(spare, spare + half, spare + count * ITEM_BYTES, items, headBytes)
}
