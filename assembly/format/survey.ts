// Counts the digits of carried cells, column by column. src/formats/writing/survey.ts turns the counts into types.

/** Judges a cell that is no short, plain number. */
// @external('env', 'surveyCell')
declare function surveyCell(column: u32, start: u32, end: u32): void

const QUOTE: u8 = 34
const COMMA: u8 = 44
const ZERO: u8 = 48
const SEEN_INTEGER: u32 = 1
const SEEN_FRACTION: u32 = 2
const SEEN_TEXT: u32 = 4

// @inline
function bitsOf(low: v128, high: v128): u32 {
  return i8x16.bitmask(low) | (i8x16.bitmask(high) << 16)
}

/** `counts` has three words a column: what was seen, and the most digits before and after the point. */
export function surveyRecords(bytes: u32, ends: u32, recordCount: u32, counts: u32, columnCount: u32): void {
  const commas = i8x16.splat(COMMA)
  // Adding this takes the digits, and only them, to the top of the signed bytes.
  const lift = i8x16.splat(127 - 57)
  const leastDigit = i8x16.splat(127 - 9)
  for (let record: u32 = 0; record < recordCount; record++) {
    const end = bytes + load<u32>(ends + record * 4)
    let at = bytes + load<u32>(ends + record * 4 - 4)
    for (let column: u32 = 0; column < columnCount && at < end; column++, at++) {
      const own = counts + column * 12
      const start = at
      const low = v128.load(start)
      const high = v128.load(start, 16)
      // The next cell waits only for this.
      at += min(<u32>ctz(bitsOf(i8x16.eq(low, commas), i8x16.eq(high, commas)) | (1 << 31)), end - at)
      const signLength = u32(load<u8>(start) == 45)
      const first = start + signLength
      const others = bitsOf(i8x16.lt_s(i8x16.add(low, lift), leastDigit), i8x16.lt_s(i8x16.add(high, lift), leastDigit))
      const marks = (others & ((1 << (at - start)) - 1)) >>> signLength
      const hasPoint = u32(marks != 0)
      const whole = <u32>ctz(marks | (1 << (at - first)))
      const fraction = at - first - whole - hasPoint
      const isNumber = u32((marks & (marks - 1)) == 0) & (u32(load<u8>(first + whole) == 46) | (hasPoint ^ 1))
      const isZeroFirst = u32(load<u8>(first) == ZERO)
      const isPlain =
        u32(whole - 1 < 11) & (u32(whole == 1) | (isZeroFirst ^ 1)) & u32(whole + fraction <= 17 + isZeroFirst)
      if (isNumber & isPlain) {
        store<u32>(own, load<u32>(own) | (hasPoint ? SEEN_FRACTION : SEEN_INTEGER))
        store<u32>(own, max(load<u32>(own, 4), whole), 4)
        store<u32>(own, max(load<u32>(own, 8), fraction), 8)
        continue
      }
      at = start
      for (let isQuoted = false; at < end && (isQuoted || load<u8>(at) != COMMA); at++) {
        if (load<u8>(at) == QUOTE) isQuoted = !isQuoted
      }
      if (at > start && !(load<u32>(own) & SEEN_TEXT)) surveyCell(column, start, at)
    }
  }
}
