// Splits a text into words, and makes records of their runs. Caller: src/algorithms/bayes/words/tokens.ts.
import {copyBytes, putRecord, WEIGHT} from './records'

const BLANK: u8 = 0x20

/** Of the last text: the address of each word, and one more. A blank follows each, so a run is a range of bytes too. */
let starts: usize = 0
let wordCount: u32 = 0
/** The next run. */
let runLength: u32 = 1
let runStart: u32 = 0

// @inline
function areWithin(bytes: v128, first: i8, last: i8): v128 {
  return v128.and(i8x16.gt_s(bytes, i8x16.splat(first - 1)), i8x16.gt_s(i8x16.splat(last + 1), bytes))
}

/** Lowers the case, and lists where runs of word bytes start and end. Returns the list's end, or 0 as below. */
function findEdges(text: usize, end: usize, isSimplified: bool, edges: usize): usize {
  for (let wasInside: u64 = 0; text <= end; text += 64) {
    let inside: u64 = 0
    let wide: u64 = 0
    for (let at: u32 = 0; at < 64; at += 16) {
      const bytes = v128.load(text + at)
      const areLetters = areWithin(v128.or(bytes, i8x16.splat(0x20)), 0x61, 0x7a)
      const areOthers = v128.or(areWithin(bytes, 0x30, 0x39), i8x16.eq(bytes, i8x16.splat(0x5f)))
      v128.store(text + at, v128.or(bytes, v128.and(areLetters, i8x16.splat(0x20))))
      inside |= u64(i8x16.bitmask(v128.or(areLetters, areOthers))) << at
      wide |= u64(i8x16.bitmask(bytes)) << at
    }
    const own: u64 = end - text < 64 ? (u64(1) << (end - text)) - 1 : ~0
    if (!isSimplified && (wide & own) !== 0) return 0
    inside = (inside | wide) & own
    for (let changes = inside ^ ((inside << 1) | wasInside); changes !== 0; changes &= changes - 1, edges += 4) {
      store<u32>(edges, text + u32(ctz(changes)))
    }
    wasInside = inside >> 63
  }
  return edges
}

/**
 * Bytes past ASCII are a word's if the text `isSimplified`, and otherwise make it return false. `words` has room for the
 * text and `list` for a u32 a byte. It writes over the text, and up to 64 bytes after it.
 */
export function splitText(text: usize, end: usize, isSimplified: bool, words: usize, list: usize): bool {
  const listEnd = findEdges(text, end, isSimplified, list)
  if (listEnd === 0) return false
  let next = list
  for (let edge = list; edge < listEnd; edge += 8) {
    const start = load<u32>(edge)
    const length = load<u32>(edge, 4) - start
    copyBytes(words, start, length)
    store<u8>(words + length, BLANK)
    store<u32>(next, words)
    words += select<u32>(length + 1, 0, length > 1)
    next += u32(length > 1) << 2
  }
  store<u32>(next, words)
  starts = list
  wordCount = u32(next - list) >> 2
  runLength = 1
  runStart = 0
  return true
}

/** Writes the last text's runs, the shortest first, and returns their end. From `limit` on, call it again for the rest. */
export function putRuns(out: usize, limit: usize, headBytes: u32, ngrams: u32, group: u32, weight: f64): usize {
  const list = starts
  const total = wordCount
  for (let length = runLength, first = runStart; length <= ngrams; length++, first = 0) {
    for (; first + length <= total; first++) {
      if (out >= limit) {
        runLength = length
        runStart = first
        return out
      }
      if (headBytes > WEIGHT) v128.store(out, i64x2(i64(weight), 0), WEIGHT)
      const start = load<u32>(list + first * 4)
      out = putRecord(out, headBytes, start, load<u32>(list + (first + length) * 4) - 1, group, 1)
    }
  }
  runLength = ngrams + 1
  return out
}
