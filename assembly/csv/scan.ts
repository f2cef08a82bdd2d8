// Reads a batch of records into f64[row][slot]: a group of them is split, and then read column by column.
import {carryRecord} from './carry'
import {readColumn, setStrides} from './columns'
import {hasWidth, nextRecord, width} from './records'
import {BLANK, cellCount, cellEnds, lineCount, RECORD, SKIPPED, setCellEnds, splitState} from './split'

/** A group's text, cell ends and values stay in the first-level cache from one column to the next. */
const GROUP_ROW_COUNT = 64
const GROUP_CELL_COUNT = 16384

/** Where the record after the last one that was looked at starts. */
export let position: u32 = 0

let slots: u32 = 0
let slotCount: u32 = 0
let values: u32 = 0
let strideBytes: u32 = 0
let places: u32 = 0

/** A row's place is three words: its record's start, the lines before it, and the end of its carried bytes. */
export function setBatch(slotsAddress: u32, count: u32, valuesAddress: u32, rowBytes: u32, placesAddress: u32): void {
  slots = slotsAddress
  slotCount = count
  values = valuesAddress
  strideBytes = rowBytes
  places = placesAddress
}

/**
 * Reads the records that start before `limit`, and returns the row count. If it stops at one that is no row, the count
 * is returned as its complement, and that record's place follows the rows'.
 */
export function scanRecords(start: u32, limit: u32, maxRowCount: i32): i32 {
  const firstEnds = cellEnds
  const endsBytes = 4 * (width + 1)
  const groupRowCount = max(2, min(GROUP_ROW_COUNT, GROUP_CELL_COUNT / width) & ~1)
  setStrides(endsBytes, strideBytes)
  let row = 0
  let isStopped = false
  position = start
  while (row < maxRowCount && position < limit && !isStopped) {
    const firstRow = row
    const endRow = min(maxRowCount, row + groupRowCount)
    while (row < endRow && position < limit) {
      const place = places + row * 12
      store<u32>(place, position)
      store<u32>(place, lineCount, 4)
      setCellEnds(firstEnds + (row - firstRow) * endsBytes)
      position = nextRecord(position)
      // An empty line is no record, but a full row of empty cells is.
      if (splitState == SKIPPED || (splitState == BLANK && cellCount < max(width, 2))) continue
      isStopped = splitState != RECORD || (cellCount != width && !hasWidth())
      store<u32>(place, carryRecord(), 8)
      if (isStopped) break
      row++
    }
    for (let slot: u32 = 0; slot < slotCount; slot++) {
      readColumn(slot, slots + slot * 8, firstEnds, values + firstRow * strideBytes + slot * 8, row - firstRow)
    }
  }
  setCellEnds(firstEnds)
  return isStopped ? ~row : row
}
