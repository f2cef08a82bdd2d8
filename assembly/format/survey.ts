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

/** Up to 16, and none from `end` on. */
// @inline
function digitCountAt(at: u32, end: u32): u32 {
  const others = i8x16.gt_u(i8x16.sub(v128.load(at), i8x16.splat(ZERO)), i8x16.splat(9))
  return min(<u32>ctz(i8x16.bitmask(others) | 0x10000), end - at)
}

/** `counts` has three words a column: what was seen, and the most digits before and after the point. */
export function surveyRecords(bytes: u32, ends: u32, recordCount: u32, counts: u32, columnCount: u32): void {
  for (let record: u32 = 0; record < recordCount; record++) {
    const end = bytes + load<u32>(ends + record * 4)
    let at = bytes + load<u32>(ends + record * 4 - 4)
    for (let column: u32 = 0; column < columnCount && at < end; column++, at++) {
      const own = counts + column * 12
      const start = at
      const first = start + u32(load<u8>(start) == 45)
      const whole = digitCountAt(first, end)
      const hasPoint = u32(load<u8>(first + whole) == 46) & u32(first + whole < end)
      at = first + whole + hasPoint
      let fraction = digitCountAt(at, end)
      if (fraction == 16) fraction += digitCountAt(at + 16, end)
      at += fraction
      const isZeroFirst = u32(load<u8>(first) == ZERO)
      const isPlain =
        u32(whole - 1 < 11) & (u32(whole == 1) | (isZeroFirst ^ 1)) & u32(whole + fraction <= 17 + isZeroFirst)
      if (isPlain & (u32(at == end) | u32(load<u8>(at) == COMMA))) {
        store<u32>(own, load<u32>(own) | (hasPoint ? SEEN_FRACTION : SEEN_INTEGER))
        store<u32>(own, max(load<u32>(own, 4), whole), 4)
        store<u32>(own, max(load<u32>(own, 8), fraction), 8)
        continue
      }
      for (let isQuoted = false; at < end && (isQuoted || load<u8>(at) != COMMA); at++) {
        if (load<u8>(at) == QUOTE) isQuoted = !isQuoted
      }
      if (at > start && !(load<u32>(own) & SEEN_TEXT)) surveyCell(column, start, at)
    }
  }
}
