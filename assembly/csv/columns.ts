// Reads one column of a group of split records. The cells of a column are alike, so each column gets the cheapest loop
// that reads nearly all of them. Those loops make no calls, so that V8 keeps their state in registers.
import {cachedValue, readCached, valueOfCell} from './cache'
import {longNumber, setDecimal, shortNumbers} from './number'
import {quote, trimmedEnd, trimmedStart} from './split'

// A column of numbers starts with the first way, and takes the next when too many cells are left over.
const TINY = 0
const SHORT = 1
const SHORT_WITH_EXPONENTS = 2
const LONG = 3
const TEXT = 4
/** Text that is not expected to recur. */
const PASSAGE = 5
/** The caller fills the slot. */
const CONSTANT = 6

/** Cells of up to four bytes that were read before, by a hash of their bytes: 0 the bytes and the length, 8 the value. */
const TINY_CELLS = memory.data(16 << 11, 16)

let cellStep: u32 = 0
let outStep: u32 = 0

/** The bytes from one record's cell ends to the next one's, and from one row of values to the next. */
export function setStrides(endsBytes: u32, rowBytes: u32): void {
  cellStep = endsBytes
  outStep = rowBytes
}

export function setDecimalMark(mark: u32): void {
  setDecimal(mark)
  memory.fill(TINY_CELLS, 255, 16 << 11)
}

// @inline
function tinyKey(start: u32, end: u32): u64 {
  const length: u32 = end - start
  const bytes: u32 = load<u32>(start) << ((4 - length) << 3)
  return ((<u64>length) << 32) | bytes
}

// @inline
function tinyEntry(key: u64): u32 {
  return ((<u32>key * 0x9e3779b1) >> 21) << 4
}

function plainNumber(cellStart: u32, cellEnd: u32): f64 {
  let start = trimmedStart(cellStart, cellEnd)
  let end = trimmedEnd(start, cellEnd)
  if (end - start > 2 && <u32>load<u8>(start) == quote && <u32>load<u8>(end - 1) == quote) {
    start++
    end--
  }
  const value = end - start > 17 ? NaN : f64x2.extract_lane(shortNumbers(start, end, start, end, false), 0)
  return isNaN(value) ? longNumber(start, end) : value
}

/** Like the next two, it leaves NaN for the cells that it cannot read, and returns whether there are any. */
function readTiny(cell: u32, out: u32, count: u32): bool {
  const step = cellStep
  const rowBytes = outStep
  let leavesAny = false
  for (const last = cell + count * step; cell < last; cell += step, out += rowBytes) {
    const key = tinyKey(load<u32>(cell) + 1, load<u32>(cell, 4))
    const entry = tinyEntry(key)
    if (load<u64>(entry, TINY_CELLS) == key) store<f64>(out, load<f64>(entry, TINY_CELLS + 8))
    else {
      store<f64>(out, NaN)
      leavesAny = true
    }
  }
  return leavesAny
}

// @inline
function readPairs(cell: u32, out: u32, count: u32, hasExponents: bool): bool {
  const step = cellStep
  const rowBytes = outStep
  let sums = f64x2.splat(0)
  for (const last = cell + (count & ~1) * step; cell < last; cell += 2 * step, out += 2 * rowBytes) {
    const next = cell + step
    const pair = shortNumbers(
      load<u32>(cell) + 1,
      load<u32>(cell, 4),
      load<u32>(next) + 1,
      load<u32>(next, 4),
      hasExponents,
    )
    v128.store64_lane(out, pair, 0)
    v128.store64_lane(out + rowBytes, pair, 1)
    sums = f64x2.add(sums, pair)
  }
  if (count & 1) store<f64>(out, NaN)
  return (count & 1) != 0 || v128.any_true(f64x2.ne(sums, sums))
}

function readShort(cell: u32, out: u32, count: u32): bool {
  return readPairs(cell, out, count, false)
}

function readShortWithExponents(cell: u32, out: u32, count: u32): bool {
  return readPairs(cell, out, count, true)
}

function readTexts(slot: u32, cell: u32, out: u32, count: u32): void {
  while (count > 0) {
    const doneCount = count - readCached(slot, cell, cellStep, out, outStep, count)
    if (doneCount == count) return
    cell += doneCount * cellStep
    out += doneCount * outStep
    store<f64>(out, cachedValue(slot, load<u32>(cell) + 1, load<u32>(cell, 4)))
    cell += cellStep
    out += outStep
    count -= doneCount + 1
  }
}

function readPassages(slot: u32, cell: u32, out: u32, count: u32): void {
  for (; count > 0; count--, cell += cellStep, out += outStep) {
    store<f64>(out, valueOfCell(slot, load<u32>(cell) + 1, load<u32>(cell, 4)))
  }
}

/** A slot is two words: its cell's index times 4, and its way. */
export function readColumn(slot: u32, address: u32, ends: u32, out: u32, count: u32): void {
  let cell = ends + load<u32>(address)
  const way = load<i32>(address, 4)
  if (way == CONSTANT) return
  if (way == TEXT) return readTexts(slot, cell, out, count)
  if (way == PASSAGE) return readPassages(slot, cell, out, count)
  if (way == TINY && !readTiny(cell, out, count)) return
  if (way == SHORT && !readShort(cell, out, count)) return
  if (way == SHORT_WITH_EXPONENTS && !readShortWithExponents(cell, out, count)) return
  let misfitCount: u32 = 0
  for (let row: u32 = 0; row < count; row++, cell += cellStep, out += outStep) {
    if (way != LONG && !isNaN(load<f64>(out))) continue
    const start = load<u32>(cell) + 1
    const end = load<u32>(cell, 4)
    const value = plainNumber(start, end)
    store<f64>(out, isNaN(value) ? cachedValue(slot, start, end) : value)
    if (isNaN(value)) continue
    if (way == TINY && end - start <= 4) {
      store<u64>(tinyEntry(tinyKey(start, end)), tinyKey(start, end), TINY_CELLS)
      store<f64>(tinyEntry(tinyKey(start, end)), value, TINY_CELLS + 8)
    } else misfitCount++
  }
  if (way < LONG && misfitCount > 1 + (count >> (way == SHORT_WITH_EXPONENTS ? 1 : 5))) store<u32>(address, way + 1, 4)
}
