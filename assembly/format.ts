// Joins carried cells and result columns into CSV. src/formats/writing/join.ts lays out the memory and states the types.
import {writeInteger, writeNumber} from './format/number'

export {setPowers} from './format/number'
export {surveyRecords} from './format/survey'

const COMMA: u8 = 44
const INTEGER = 0
const CHOICE = 1
const RESULT_BYTES = 24

let results: u32 = 0
let resultsEnd: u32 = 0

/** A result is six words: kind, values, values a row, significant digits, and for a choice its texts and their ends. */
export function setResults(address: u32, count: u32): void {
  results = address
  resultsEnd = address + count * RESULT_BYTES
}

/** The word before the first of `ends` is 0. Most texts are short, and `memory.copy` is a call. */
// @inline
function copyText(out: u32, texts: u32, ends: u32, index: u32): u32 {
  const start = load<u32>(ends + index * 4 - 4)
  const length = load<u32>(ends + index * 4) - start
  for (let at: u32 = 0; at < length; at += 16) v128.store(out + at, v128.load(texts + start + at))
  store<u8>(out + length, COMMA)
  return out + length + 1
}

/** Each cell is followed by a comma. */
function writeResults(out: u32, row: u32, isDropped: bool): u32 {
  for (let result = results; result < resultsEnd; result += RESULT_BYTES) {
    const kind = load<u32>(result)
    const values = load<u32>(result, 4)
    const width = load<u32>(result, 8)
    if (isDropped) {
      memory.fill(out, COMMA, width)
      out += width
    } else if (kind == CHOICE) {
      out = copyText(out, load<u32>(result, 16), load<u32>(result, 20), load<u32>(values + row * 4))
    } else if (kind == INTEGER) {
      out = writeInteger(out, load<u32>(values + row * 4))
      store<u8>(out++, COMMA)
    } else {
      for (let at = row * width; at < (row + 1) * width; at++) {
        out = writeNumber(out, load<f64>(values + at * 8), load<i32>(result, 12))
        store<u8>(out++, COMMA)
      }
    }
  }
  return out
}

/** `dropped` lists the records that have no row, and then one past them all. `ends` is 0 if nothing is carried. */
export function joinRecords(out: u32, count: u32, dropped: u32, carried: u32, ends: u32, keepsLastComma: bool): u32 {
  for (let record: u32 = 0, row: u32 = 0; record < count; record++) {
    const start = out
    const isDropped = load<u32>(dropped + (record - row) * 4) == record
    if (ends) out = copyText(out, carried, ends, record)
    out = writeResults(out, row, isDropped) - u32(!keepsLastComma)
    row += u32(!isDropped)
    // An empty line would be no record at all.
    if (out == start) {
      store<u16>(out, 0x2222)
      out += 2
    }
    store<u8>(out++, 10)
  }
  return out
}
