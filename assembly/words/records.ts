// A record is a word within a group, laid out so that most words are hashed and compared as one vector. After its head
// come the word's bytes, and then zeros up to a multiple of 16. There is at least one zero, and no word holds any.
// Reader: src/algorithms/bayes/words/costs.ts.

/** The head: a u32 hash of the word and the group, then these. With weights it is 32 bytes, and otherwise 16. */
export const GROUP = 4
/** An f64. */
export const COUNT = 8
/** A u128. */
export const WEIGHT: u32 = 16

// @inline
function mixed(hash: u64, text: v128): u64 {
  hash = (hash ^ i64x2.extract_lane(text, 0)) * 0x1f3d5b79a4c15e97
  hash = (hash ^ (hash >> 32) ^ i64x2.extract_lane(text, 1)) * 0x1c69b3f74ac4ae35
  return hash ^ (hash >> 32)
}

/** Fills all but the weight, and returns the record's end. It reads up to 16 bytes past the word. */
// @inline
export function putRecord(record: usize, headBytes: u32, start: usize, end: usize, group: u32, count: f64): usize {
  let hash = u64(group) * 0x1656667919e3779b
  let out = record + headBytes
  for (; end - start >= 16; start += 16, out += 16) {
    v128.store(out, v128.load(start))
    hash = mixed(hash, v128.load(start))
  }
  const places = i8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
  const last = v128.and(v128.load(start), i8x16.gt_s(i8x16.splat(i8(end - start)), places))
  v128.store(out, last)
  store<u32>(record, u32(mixed(hash, last)))
  store<u32>(record, group, GROUP)
  store<f64>(record, count, COUNT)
  return out + 16
}

// @inline
export function endOf(record: usize, headBytes: u32): usize {
  let end = record + headBytes + 16
  while (load<u8>(end - 1) !== 0) end += 16
  return end
}

/** Copies whole vectors, and so may write up to 16 bytes too many. */
// @inline
export function copyBytes(to: usize, from: usize, length: u32): void {
  v128.store(to, v128.load(from))
  for (let at: u32 = 16; at < length; at += 16) v128.store(to + at, v128.load(from + at))
}

/** Of the word at `text`, in a record that ends at `end`. */
// @inline
export function lengthOf(text: usize, end: usize): u32 {
  return u32(end - 16 - text) + ctz(i8x16.bitmask(i8x16.eq(v128.load(end - 16), i8x16.splat(0))))
}
