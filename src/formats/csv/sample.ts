// The first records of a text, as one delimiter would split them.
import {MAX_COLUMN_COUNT} from '../limits.ts'
import {Split, type Splitter} from './splitter.ts'

export interface SampleRecord {
  /** Empty for a record that could not be split. */
  cells: string[]
  state: number
  /** Addresses. */
  start: number
  end: number
  /** Lines between the sample's start and this record, its own, and whether a blank one follows it. */
  lineOffset: number
  lineCount: number
  isSetApart: boolean
}

export interface Sample {
  records: SampleRecord[]
  /** The text ran out before the sample was full. */
  wantsMore: boolean
}

const MAX_BLANK_COUNT = 1 << 20

export interface SampleSize {
  recordCount: number
  cellCount: number
}

/** With `isWatched`, odd records are decided as `watchOddRecords` was told. */
export function takeSample(
  splitter: Splitter,
  from: number,
  {recordCount, cellCount}: SampleSize,
  isWatched = false,
): Sample {
  const {scanner} = splitter.workspace
  const records: SampleRecord[] = []
  let [start, cellsLeft, blanksLeft] = [from, cellCount, MAX_BLANK_COUNT]
  scanner.lineCount.value = 0
  while (records.length < recordCount && (cellsLeft > 0 || records.length < 4) && blanksLeft > 0) {
    if (start >= splitter.end) return {records, wantsMore: true}
    const lineOffset = scanner.lineCount.value
    const end = isWatched ? scanner.nextRecord(start) : scanner.splitRecord(start)
    const state = scanner.splitState.value
    if (state === Split.incomplete) return {records, wantsMore: true}
    if (state === Split.blank || state === Split.skipped) {
      blanksLeft--
      if (records.length > 0) records[records.length - 1].isSetApart = true
    } else {
      const cells = state === Split.record ? splitter.cells() : []
      records.push({
        cells,
        state,
        start,
        end,
        lineOffset,
        lineCount: scanner.lineCount.value - lineOffset,
        isSetApart: false,
      })
      cellsLeft -= cells.length
      if (state === Split.tooLong || cells.length > MAX_COLUMN_COUNT) break
    }
    start = end
  }
  return {records, wantsMore: false}
}

/** The cell count less the empty cells at the end. */
export const extentOf = (cells: readonly string[]): number => cells.findLastIndex((cell) => cell !== '') + 1

/** Empty cells past the last column come from a trailing delimiter. */
export const fits = (cells: readonly string[], width: number): boolean =>
  cells.length === width || (cells.length > width && extentOf(cells) <= width)

/** The usual cell count, less the columns at the end that are empty throughout and have no name. */
export function usualWidth(records: readonly SampleRecord[], namedCount = 1): number {
  const tally = new Map<number, number>()
  const rows = records.filter(({cells}) => cells.length > 0 && !cells[0].startsWith('#'))
  for (const {cells} of rows.length > 1 ? rows : records) tally.set(cells.length, (tally.get(cells.length) ?? 0) + 1)
  let [usual, most] = [1, 0]
  for (const [length, count] of tally)
    if (count > most || (count === most && usual <= 1)) [usual, most] = [length, count]
  return records.reduce(
    (width, {cells}) => (cells.length > usual ? width : Math.max(width, extentOf(cells))),
    Math.max(1, Math.min(usual, namedCount)),
  )
}
