// Reads a batch of records into f64[row][slot], and copies the carried cells out as CSV.
import {cachedValue} from './cache'
import {longNumber, shortNumber} from './number'
import {BLANK, cellCount, cellEnds, isPadding, lineCount, QUOTE, RECORD, splitRecord, splitState} from './split'

/** Writes a cell that needs quoting or decoding at `out`, and returns its end. */
// @external('env', 'carryCell')
declare function carryCell(start: u32, end: u32, out: u32, index: u32): u32

const COMMA: u32 = 44
const ASK_UNLESS_NUMBER = 1
const ASK = 2

/** Where the record after the last one that was looked at starts. */
export let position: u32 = 0

let slots: u32 = 0
let slotCount: u32 = 0
let width = 0
let values: u32 = 0
let strideBytes: u32 = 0
let places: u32 = 0
let carriedCells: u32 = 0
let carriedCount: u32 = 0
let carriedOut: u32 = 0

/** A slot is two words: its cell's index times 4, and whether it is text. */
export function setSlots(address: u32, count: u32, cellsPerRecord: i32): void {
  slots = address
  slotCount = count
  width = cellsPerRecord
}

/** A row's place is three words: its record's start, the lines before it, and the end of its carried bytes. */
export function setBatch(valuesAddress: u32, rowBytes: u32, placesAddress: u32): void {
  values = valuesAddress
  strideBytes = rowBytes
  places = placesAddress
}

/** A carried cell is two words: its index in the record, and when to ask JavaScript even about a plain text. */
export function setCarry(cellIndices: u32, count: u32, out: u32): void {
  carriedCells = cellIndices
  carriedCount = count
  carriedOut = out
}

function trimmedStart(start: u32, end: u32): u32 {
  while (start < end && isPadding(load<u8>(start))) start++
  return start
}

function trimmedEnd(start: u32, end: u32): u32 {
  while (start < end && isPadding(load<u8>(end - 1))) end--
  return end
}

function otherNumber(slot: u32, cellStart: u32, cellEnd: u32): f64 {
  let start = trimmedStart(cellStart, cellEnd)
  let end = trimmedEnd(start, cellEnd)
  if (end - start > 2 && load<u8>(start) == QUOTE && load<u8>(end - 1) == QUOTE) {
    start++
    end--
  }
  let value = start == cellStart && end == cellEnd ? NaN : shortNumber(start, end)
  if (isNaN(value)) value = longNumber(start, end)
  return isNaN(value) ? cachedValue(slot, cellStart, cellEnd) : value
}

function readCells(row: u32): void {
  const ends = cellEnds
  const first = slots
  const last = first + slotCount * 8
  const toValue = row - first
  let slot = first
  while (slot < last) {
    // No call in this loop, so that V8 keeps its state in registers.
    do {
      if (load<u32>(slot, 4)) break
      const cell = ends + load<u32>(slot)
      const value = shortNumber(load<u32>(cell) + 1, load<u32>(cell, 4))
      if (isNaN(value)) break
      store<f64>(slot + toValue, value)
      slot += 8
    } while (slot < last)
    if (slot == last) return
    const start = load<u32>(ends + load<u32>(slot)) + 1
    const end = load<u32>(ends + load<u32>(slot), 4)
    const index = (slot - first) >> 3
    store<f64>(slot + toValue, load<u32>(slot, 4) ? cachedValue(index, start, end) : otherNumber(index, start, end))
    slot += 8
  }
}

function copyCell(cellStart: u32, cellEnd: u32, out: u32, index: u32): u32 {
  const start = trimmedStart(cellStart, cellEnd)
  const end = trimmedEnd(start, cellEnd)
  const care = load<u32>(carriedCells + index * 8, 4)
  if (care == ASK || (care == ASK_UNLESS_NUMBER && isNaN(longNumber(start, end))))
    return carryCell(start, end, out, index)
  for (let at = start; at < end; at++) {
    const byte = <u32>load<u8>(at)
    if (byte - 32 > 91 || byte == QUOTE || byte == COMMA || byte == 59) return carryCell(start, end, out, index)
    store<u8>(out + at - start, byte)
  }
  return out + end - start
}

/** Copies the carried cells of the record that was split last, and returns their end. */
export function carryRecord(): u32 {
  let out = carriedOut
  for (let index: u32 = 0; index < carriedCount; index++) {
    if (index > 0) store<u8>(out++, COMMA)
    const cell = load<i32>(carriedCells + index * 8)
    const ends = cellEnds + cell * 4
    if (cell < cellCount) out = copyCell(load<u32>(ends) + 1, load<u32>(ends, 4), out, index)
  }
  carriedOut = out
  return out
}

/** Empty cells past the last column come from a trailing delimiter. */
export function hasWidth(): bool {
  for (let cell = width; cell < cellCount; cell++) {
    const end = load<u32>(cellEnds + cell * 4, 4)
    const start = trimmedStart(load<u32>(cellEnds + cell * 4) + 1, end)
    if (start < end && !(end - start == 2 && load<u16>(start) == QUOTE * 257)) return false
  }
  return cellCount >= width
}

/**
 * Reads the records that start before `limit`, and returns the row count. If it stops at one that is no row, the count
 * is returned as its complement, and that record's place follows the rows'.
 */
export function scanRecords(start: u32, limit: u32, maxRowCount: i32): i32 {
  let row = 0
  position = start
  while (row < maxRowCount && position < limit) {
    const place = places + row * 12
    store<u32>(place, position)
    store<u32>(place, lineCount, 4)
    position = splitRecord(position)
    // A full row of empty cells is passed over too, but the caller hears of it.
    if (splitState == BLANK && cellCount < max(width, 2)) continue
    if (splitState != RECORD || (cellCount != width && !hasWidth())) return ~row
    readCells(values + row * strideBytes)
    if (carriedCount > 0) store<u32>(place, carryRecord(), 8)
    row++
  }
  return row
}
