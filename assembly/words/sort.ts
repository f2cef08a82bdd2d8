// Sorts records by their words, as JavaScript sorts strings, and then by their groups.
import {copyBytes, endOf, GROUP} from './records'

/** An item stands for a record: a u64 key of eight of its bytes, their offset in it, and its address. */
const ITEM_OFFSET = 8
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
    store<u32>(item, headBytes, ITEM_OFFSET)
    store<u32>(item, record, ITEM_RECORD)
  }
  return item
}

/** Merges two sorted runs that lie end to end. The first is moved to `left` beforehand, out of the way. */
function merge(out: usize, right: usize, end: usize, left: usize): void {
  const leftEnd = left + (right - out)
  copyBytes(left, out, u32(right - out))
  for (; left < leftEnd && right < end; out += ITEM_BYTES) {
    // A branch would go either way at random.
    const isLeft = u32(load<u64>(left) <= load<u64>(right))
    v128.store(out, v128.load(right + ((left - right) & (0 - isLeft))))
    left += isLeft * ITEM_BYTES
    right += (1 - isLeft) * ITEM_BYTES
  }
  if (left < leftEnd) copyBytes(out, left, u32(leftEnd - left))
}

function sortByKey(first: usize, end: usize, spare: usize): void {
  const middle = first + ((end - first) / ITEM_BYTES / 2) * ITEM_BYTES
  if (middle === first) return
  sortByKey(first, middle, spare)
  sortByKey(middle, end, spare)
  merge(first, middle, end, spare)
}

/** Gives the items that tie with the first their next keys, which after the word are groups. Returns their end, or `first`. */
function breakTies(first: usize, end: usize): usize {
  const key = load<u64>(first)
  const offset = load<u32>(first, ITEM_OFFSET)
  let tied = first + ITEM_BYTES
  while (tied < end && load<u64>(tied) === key && load<u32>(tied, ITEM_OFFSET) === offset) tied += ITEM_BYTES
  if (tied === first + ITEM_BYTES) return first
  for (let item = first; item < tied; item += ITEM_BYTES) {
    const record = load<u32>(item, ITEM_RECORD)
    store<u64>(item, (key & 0xff) === 0 ? u64(load<u32>(record, GROUP)) : keyAt(record + offset + 8))
    store<u32>(item, offset + 8, ITEM_OFFSET)
  }
  return tied
}

/** The records are distinct. `spare` has room for half of the items. */
export function sortItems(first: usize, count: u32, spare: usize): void {
  const end = first + count * ITEM_BYTES
  sortByKey(first, end, spare)
  while (first < end) {
    const tied = breakTies(first, end)
    if (tied === first) first += ITEM_BYTES
    else sortByKey(first, tied, spare)
  }
}
