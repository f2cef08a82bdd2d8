// Columns of text that stay where they lie while rows are dropped.
import type {CarriedCells} from '../core/table.ts'
import type {Floats, Texts} from './typed-columns.ts'
import {joinRecords, ownCopy} from './writing/join.ts'

/** Cell r is bytes `starts[r]` to `ends[r]`. */
export interface Cells {
  bytes: Uint8Array
  starts: Uint32Array
  ends: Uint32Array
  /** Among the cells of the records that it was split from. */
  place?: number
}

const [LINE_END, QUOTE, COMMA] = [10, 34, 44]

let positions = new Uint32Array(0)

/** 0, 1, 2, … in memory that all callers share. */
export function firstPositions(count: number): Uint32Array {
  if (positions.length < count) {
    positions = new Uint32Array(2 * count)
    for (let at = 0; at < positions.length; at++) positions[at] = at
  }
  return positions.subarray(0, count)
}

export function picked<Values extends Uint32Array | Float64Array>(values: Values, rows: Uint32Array): Values {
  const kept = new (values.constructor as new (length: number) => Values)(rows.length)
  for (let at = 0; at < rows.length; at++) kept[at] = values[rows[at]]
  return kept
}

export const pickedCells = ({bytes, starts, ends, place}: Cells, rows: Uint32Array): Cells => ({
  bytes,
  place,
  starts: picked(starts, rows),
  ends: picked(ends, rows),
})

export function cellsOf({bytes, ends}: CarriedCells): Cells {
  const starts = new Uint32Array(ends.length)
  if (ends.length > 0) starts.set(ends.subarray(0, -1), 1)
  return {bytes, starts, ends}
}

/** Neighbouring columns of numbers as one cell with commas in it. */
export function spelledRun(values: Floats[], recordCount: number): Cells {
  const shapes = values.map(() => ({kind: 'number' as const, width: 1, digits: 0}))
  const bytes = ownCopy(joinRecords({recordCount, dropped: new Uint32Array(), values}, shapes))
  const [starts, ends] = [new Uint32Array(recordCount), new Uint32Array(recordCount)]
  for (let row = 0, start = 0; row < recordCount; row++) {
    const end = bytes.indexOf(LINE_END, start)
    // A line's only cell is given quotes where it is empty.
    starts[row] = bytes[start] === QUOTE ? end : start
    ends[row] = end
    start = end + 1
  }
  return {bytes, starts, ends}
}

/** Splits records of CSV into columns, and passes over those that were dropped. The cells keep their quotes. */
export function splitRecords({bytes, ends}: CarriedCells, dropped: Uint32Array, columnCount: number): Cells[] {
  const rowCount = ends.length - dropped.length
  const columns = Array.from({length: columnCount}, (_, place) => ({
    bytes,
    place,
    starts: new Uint32Array(rowCount),
    ends: new Uint32Array(rowCount),
  }))
  for (let record = 0, row = 0; row < rowCount; record++) {
    if (dropped.length > record - row && dropped[record - row] === record) continue
    const end = ends[record]
    let at = record === 0 ? 0 : ends[record - 1]
    for (let column = 0; column < columnCount; column++, at++) {
      const cells = columns[column]
      cells.starts[row] = at
      if (column === columnCount - 1) at = end
      for (let isQuoted = false; at < end; at++) {
        const byte = bytes[at]
        if (byte === QUOTE) isQuoted = !isQuoted
        else if (byte === COMMA && !isQuoted) break
      }
      cells.ends[row] = at
    }
    row++
  }
  return columns
}

function totalBytes({starts, ends}: Cells): number {
  let sum = 0
  for (let row = 0; row < ends.length; row++) sum += ends[row] - starts[row]
  return sum
}

/** Cells that were neighbours in their records are copied as one. */
function withRuns(columns: readonly Cells[]): Cells[] {
  const runs: Cells[] = []
  for (const cells of columns) {
    const last = runs.at(-1)
    if (last?.place !== undefined && cells.place === last.place + 1)
      runs[runs.length - 1] = {...cells, starts: last.starts}
    else runs.push(cells)
  }
  return runs
}

/** The opposite of `splitRecords`. */
export function joinCells(given: readonly Cells[], rowCount: number): Texts {
  const columns = withRuns(given)
  const bytes = new Uint8Array(columns.reduce((sum, cells) => sum + totalBytes(cells) + rowCount, 0))
  const ends = new Uint32Array(rowCount)
  for (let row = 0, to = 0; row < rowCount; ends[row++] = to) {
    for (let column = 0; column < columns.length; column++) {
      const cells = columns[column]
      const [source, end] = [cells.bytes, cells.ends[row]]
      if (column > 0) bytes[to++] = COMMA
      for (let from = cells.starts[row]; from < end; ) bytes[to++] = source[from++]
    }
  }
  return {kind: 'texts', bytes, ends}
}

/** What cells of CSV say. One that says any of `missingTexts` is a null. */
export function unquoted(cells: Cells, missingTexts: readonly string[]): Texts {
  const {bytes: source, starts} = cells
  const rowCount = starts.length
  const [bytes, ends, nulls] = [new Uint8Array(totalBytes(cells)), new Uint32Array(rowCount), new Uint8Array(rowCount)]
  const missingByLength: Buffer[][] = []
  for (const text of missingTexts) (missingByLength[Buffer.byteLength(text)] ??= []).push(Buffer.from(text))
  for (let row = 0, to = 0; row < rowCount; ends[row++] = to) {
    const first = to
    let [from, end] = [starts[row], cells.ends[row]]
    if (from < end && source[from] === QUOTE)
      for (from++, end--; from < end; from += source[from] === QUOTE ? 2 : 1) bytes[to++] = source[from]
    else while (from < end) bytes[to++] = source[from++]
    if (to - first >= missingByLength.length) continue
    for (const text of missingByLength[to - first] ?? []) {
      let at = 0
      while (at < text.length && text[at] === bytes[first + at]) at++
      if (at < text.length) continue
      nulls[row] = 1
      to = first
      break
    }
  }
  return {kind: 'texts', bytes, ends, nulls}
}

export function pickedTexts(texts: Texts, rows: Uint32Array): Texts {
  const {nulls} = texts
  const kept = joinCells([pickedCells(cellsOf(texts), rows)], rows.length)
  return {...kept, nulls: nulls && Uint8Array.from(rows, (row) => nulls[row])}
}

export function joinTexts(parts: readonly Texts[]): Texts {
  const rowCount = parts.reduce((sum, {ends}) => sum + ends.length, 0)
  const [ends, nulls] = [new Uint32Array(rowCount), new Uint8Array(rowCount)]
  let [row, base] = [0, 0]
  for (const part of parts) {
    if (part.nulls) nulls.set(part.nulls, row)
    for (const end of part.ends) ends[row++] = base + end
    base += part.bytes.length
  }
  return {kind: 'texts', bytes: Buffer.concat(parts.map(({bytes}) => bytes)), ends, nulls}
}
