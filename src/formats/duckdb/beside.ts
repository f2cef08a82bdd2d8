// Doubles that a query would only pass on. They are packed beside its result, and never enter DuckDB.
import {sumOf} from '../../core/numbers.ts'
import type {Numbers} from '../typed-columns.ts'
import {fitsInteger, markNull} from './append.ts'

export interface Beside {
  /** By row of the query's table. */
  cells: Numbers
  /** −0 becomes 0. */
  addsZero: boolean
}

/** By chunk: its validity and its items. */
export interface ColumnParts {
  isNarrow: boolean
  parts: Uint8Array[][]
}

/** Gives false where a cell does not fit. */
function pickIntegers({cells: {values, start, step}, addsZero}: Beside, rows: Int32Array, items: Int32Array): boolean {
  for (let at = 0; at < rows.length; at++) {
    const value = values[start + rows[at] * step]
    items[at] = value
    if (!fitsInteger(addsZero ? value + 0 : value) && !Number.isNaN(value)) return false
  }
  return true
}

function pickDoubles({cells: {values, start, step}, addsZero}: Beside, rows: Int32Array, items: Float64Array): void {
  const zero = addsZero ? 0 : -0
  for (let at = 0; at < rows.length; at++) items[at] = values[start + rows[at] * step] + zero
}

/** Empty where no cell is missing. */
function validityOf({values, start, step}: Numbers, rows: Int32Array): Uint8Array {
  let validity: Uint8Array | undefined
  for (let at = 0; at < rows.length; at++) {
    if (!Number.isNaN(values[start + rows[at] * step])) continue
    validity ??= new Uint8Array(8 * Math.ceil(rows.length / 64)).fill(255)
    markNull(validity, at)
  }
  return validity ?? new Uint8Array(0)
}

/** `chunks` are the rows of the table that each of the result's chunks has. */
export function besideParts(beside: Beside, chunks: readonly Int32Array[]): ColumnParts {
  const rowCount = sumOf(chunks.map(({length}) => length))
  const {buffer} = Buffer.allocUnsafeSlow(8 * rowCount)
  const cut = <Items>(
    View: new (buffer: ArrayBuffer, offset: number, length: number) => Items,
    itemBytes: number,
  ): Items[] => {
    let end = 0
    return chunks.map(({length}) => new View(buffer as ArrayBuffer, itemBytes * ((end += length) - length), length))
  }
  const [integers, doubles] = [cut(Int32Array, 4), cut(Float64Array, 8)]
  const isNarrow = chunks.every((rows, at) => pickIntegers(beside, rows, integers[at]))
  const parts = chunks.map((rows, at) => {
    if (!isNarrow) pickDoubles(beside, rows, doubles[at])
    const {byteOffset, byteLength} = (isNarrow ? integers : doubles)[at]
    return [validityOf(beside.cells, rows), new Uint8Array(buffer, byteOffset, byteLength)]
  })
  return {isNarrow, parts}
}
