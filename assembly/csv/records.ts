// Splits the records of a table whose width is known, and lets src/formats/csv/odd-records.ts look at the odd ones.
import {
  cellCount,
  cellEnds,
  hasWideLines,
  INCOMPLETE,
  lineCount,
  OPEN_QUOTE,
  quote,
  RECORD,
  splitRecord,
  splitState,
  TOO_LONG,
  trimmedStart,
} from './split'

/** Splits the record again as it sees fit, and returns where the next one starts. */
// @external('env', 'reconsider')
declare function reconsider(start: u32, linesBefore: i32): u32

export let width = 0
let commentMarks: u64 = 0
let headerBytes: u64 = 0
let headerMask: u64 = 0

/** `marks` has a bit for each byte that may open a comment. The header starts with the `length` bytes of `header`. */
export function setRecords(cellsPerRecord: i32, marks: u64, header: u64, length: u32): void {
  width = cellsPerRecord
  commentMarks = marks
  headerBytes = length == 0 ? 1 : header
  headerMask = length >= 8 ? -1 : (1 << (<u64>length * 8)) - 1
}

/** Empty cells past the last column come from a trailing delimiter. */
export function hasWidth(): bool {
  for (let cell = width; cell < cellCount; cell++) {
    const end = load<u32>(cellEnds + cell * 4, 4)
    const start = trimmedStart(load<u32>(cellEnds + cell * 4) + 1, end)
    if (start < end && !(end - start == 2 && <u32>load<u16>(start) == quote * 257)) return false
  }
  return cellCount >= width
}

// @inline
function startsOddly(start: u32): bool {
  const bytes = load<u64>(start)
  const first = bytes & 255
  // A header that `cat` brought along may have its byte-order mark.
  return (
    (bytes & headerMask) == headerBytes ||
    (first < 64 && ((commentMarks >> first) & 1) != 0) ||
    (bytes & 0xffff) == 0xbbef
  )
}

// @inline
export function nextRecord(start: u32): u32 {
  const linesBefore = lineCount
  const next = splitRecord(start)
  const isOdd =
    splitState == RECORD
      ? (cellCount != width && !hasWidth()) ||
        startsOddly(start) ||
        (lineCount > linesBefore + 1 && hasWideLines(start, width))
      : splitState == OPEN_QUOTE
  return isOdd ? reconsider(start, linesBefore) : next
}

/** Passes over the records that start before `limit`, or up to one that cannot be finished. */
export function skimRecords(start: u32, limit: u32): u32 {
  let next = start
  while (next < limit) {
    next = nextRecord(next)
    if (splitState == INCOMPLETE || splitState == TOO_LONG) break
  }
  return next
}
