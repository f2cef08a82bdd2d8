// Copies the carried cells of a record out as CSV.
//
// A carried cell is three words: its index in the record, its care, and how many cells from it on are neighbours in the
// record too and may be copied as one range. For a constant, the first and the last are the start and end of its CSV.
import {longNumber} from './number'
import {cellCount, cellEnds, delimiter, quote, trimmedEnd, trimmedStart} from './split'

/** Writes a cell that needs quoting or decoding at `out`, and returns its end. */
// @external('env', 'carryCell')
declare function carryCell(start: u32, end: u32, out: u32, index: u32): u32

const COMMA: u32 = 44
const DOUBLE_QUOTE: u32 = 34

// When to ask JavaScript even about a plain text. 0 is never.
const ASK_UNLESS_NUMBER = 1
const ASK = 2
const CONSTANT = 3

// What a byte means for its cell.
const NEEDS_QUOTES: u32 = 1
const NEEDS_ASKING: u32 = 2
const NEEDS = memory.data(256)

let carriedCells: u32 = 0
let carriedEnd: u32 = 0
let carriedOut: u32 = 0

/** With `isUtf8`, bytes beyond ASCII need no decoding. */
export function setCarry(cells: u32, count: u32, out: u32, isUtf8: bool): void {
  carriedCells = cells
  carriedEnd = cells + 12 * count
  carriedOut = out
  memory.fill(NEEDS, 0, 128)
  memory.fill(NEEDS, <u8>NEEDS_ASKING, 32)
  memory.fill(NEEDS + 128, isUtf8 ? 0 : <u8>NEEDS_ASKING, 128)
  store<u8>(NEEDS + COMMA, NEEDS_QUOTES)
  store<u8>(NEEDS + 59, NEEDS_QUOTES)
  store<u8>(NEEDS + 124, NEEDS_QUOTES)
  store<u8>(NEEDS + DOUBLE_QUOTE, NEEDS_ASKING)
  store<u8>(NEEDS + 92, NEEDS_ASKING)
  if (quote < 128) store<u8>(NEEDS + quote, NEEDS_ASKING)
}

/** It may be a blank, or a part of one. */
function mayBeBlank(byte: u32): bool {
  return byte - 33 > 93
}

function copyCell(cellStart: u32, cellEnd: u32, out: u32, care: i32, index: u32): u32 {
  let start = trimmedStart(cellStart, cellEnd)
  let end = trimmedEnd(start, cellEnd)
  if (end - start >= 2 && <u32>load<u8>(start) == quote && <u32>load<u8>(end - 1) == quote) {
    start++
    end--
  }
  let needs: u32 = 0
  for (let at = start; at < end; at++) needs |= load<u8>(NEEDS + load<u8>(at))
  const asks =
    needs >= NEEDS_ASKING ||
    (start < end && (mayBeBlank(load<u8>(start)) || mayBeBlank(load<u8>(end - 1)))) ||
    care == ASK ||
    (care == ASK_UNLESS_NUMBER && start < end && (needs != 0 || isNaN(longNumber(start, end))))
  if (asks) return carryCell(cellStart, cellEnd, out, index)
  store<u8>(out, DOUBLE_QUOTE)
  out += needs
  for (let at = start; at < end; at += 16) v128.store(out + at - start, v128.load(at))
  store<u8>(out + end - start, DOUBLE_QUOTE)
  return out + end - start + needs
}

/** Copies cells with commas between them. False if any might need trimming, quoting, decoding or respelling. */
function copyRange(start: u32, end: u32, out: u32): bool {
  const delimiters = i8x16.splat(<i8>delimiter)
  const commas = i8x16.splat(<i8>COMMA)
  const lowest = i8x16.splat(45)
  const semicolons = i8x16.splat(59)
  const pipes = i8x16.splat(124)
  const quotes = i8x16.splat(<i8>quote)
  for (let at = start; at < end; at += 16, out += 16) {
    const bytes = v128.load(at)
    const isDelimiter = i8x16.eq(bytes, delimiters)
    v128.store(out, v128.bitselect(commas, bytes, isDelimiter))
    // Signed, so that bytes beyond ASCII are below the minus sign too, with blanks, commas and the usual quotes.
    const isMark = v128.or(v128.or(i8x16.eq(bytes, semicolons), i8x16.eq(bytes, pipes)), i8x16.eq(bytes, quotes))
    const odd = i8x16.bitmask(v128.andnot(v128.or(i8x16.lt_s(bytes, lowest), isMark), isDelimiter))
    if (odd != 0) return at + ctz(odd) >= end
  }
  return true
}

/** Copies the carried cells of the record that was split last, and returns their end. */
export function carryRecord(): u32 {
  let out = carriedOut
  let retry = carriedCells
  for (let entry = carriedCells; entry < carriedEnd; entry += 12) {
    if (entry > carriedCells) store<u8>(out++, COMMA)
    const cell = load<i32>(entry)
    const care = load<i32>(entry, 4)
    const count = load<i32>(entry, 8)
    if (care == CONSTANT) {
      memory.copy(out, cell, count - cell)
      out += count - cell
      continue
    }
    if (cell >= cellCount) continue
    const ends = cellEnds + cell * 4
    const start = load<u32>(ends) + 1
    if (entry >= retry && count > 0 && cell + count <= cellCount) {
      const end = load<u32>(ends + count * 4)
      if (copyRange(start, end, out)) {
        out += end - start
        entry += 12 * (count - 1)
        continue
      }
      retry = entry + 12 * count
    }
    out = copyCell(start, load<u32>(ends, 4), out, care, (entry - carriedCells) / 12)
  }
  carriedOut = out
  return out
}
