// The items of a dense array of one type: a .npy file, or rows in memory.
import {type DiskFile, readInto} from '../disk.ts'
import type {Floats, Numbers} from '../typed-columns.ts'
import {widenHalves} from './plain-rows.ts'

type Items = Floats | ArrayLike<number> | BigInt64Array | BigUint64Array

/** By NumPy's name for a type, a letter and its bytes: DuckDB's name for it, and how to read its items. */
export const ITEM_TYPES: Record<string, {type: string; view(buffer: ArrayBuffer): Items}> = {
  f2: {type: 'FLOAT', view: (buffer) => widenHalves(new Uint8Array(buffer))},
  f4: {type: 'FLOAT', view: (buffer) => new Float32Array(buffer)},
  f8: {type: 'DOUBLE', view: (buffer) => new Float64Array(buffer)},
  b1: {type: 'BOOLEAN', view: (buffer) => new Uint8Array(buffer)},
  i1: {type: 'TINYINT', view: (buffer) => new Int8Array(buffer)},
  u1: {type: 'UTINYINT', view: (buffer) => new Uint8Array(buffer)},
  i2: {type: 'SMALLINT', view: (buffer) => new Int16Array(buffer)},
  u2: {type: 'USMALLINT', view: (buffer) => new Uint16Array(buffer)},
  i4: {type: 'INTEGER', view: (buffer) => new Int32Array(buffer)},
  u4: {type: 'UINTEGER', view: (buffer) => new Uint32Array(buffer)},
  i8: {type: 'BIGINT', view: (buffer) => new BigInt64Array(buffer)},
  u8: {type: 'UBIGINT', view: (buffer) => new BigUint64Array(buffer)},
}

export interface ArrayLayout {
  type: string
  isLittle: boolean
  isColumnMajor: boolean
  rowCount: number
  columnCount: number
  /** Where the items start in the file. */
  dataStart: number
}

/** A file, or the items in memory. */
export type ArrayData = DiskFile | Floats

export const itemBytesOf = ({type}: ArrayLayout): number => Number(type[1])

/** Fills `target` from `offset` bytes into the items. */
export function fetchBytes(data: ArrayData, {dataStart}: ArrayLayout, target: Uint8Array, offset: number): void {
  if (ArrayBuffer.isView(data)) target.set(new Uint8Array(data.buffer, data.byteOffset + offset, target.length))
  else readInto(data, dataStart + offset, target)
}

export interface ItemRows {
  columnAt(position: number): Numbers
  /** Present where an f64 does not hold every digit. */
  exactText?(position: number, row: number): string
}

function floatsOf(items: Items): Floats {
  if (items instanceof Float32Array || items instanceof Float64Array) return items
  if (!(items instanceof BigInt64Array || items instanceof BigUint64Array)) return new Float64Array(items)
  const values = new Float64Array(items.length)
  for (let at = 0; at < items.length; at++) values[at] = Number(items[at])
  return values
}

export function readItemRows(data: ArrayData, layout: ArrayLayout, firstRow: number, rowCount: number): ItemRows {
  const {type, isLittle, isColumnMajor, columnCount} = layout
  const itemBytes = itemBytesOf(layout)
  const bytes = Buffer.allocUnsafeSlow(rowCount * columnCount * itemBytes)
  if (!isColumnMajor) fetchBytes(data, layout, bytes, firstRow * columnCount * itemBytes)
  for (let column = 0; isColumnMajor && column < columnCount; column++) {
    const part = bytes.subarray(column * rowCount * itemBytes, (column + 1) * rowCount * itemBytes)
    fetchBytes(data, layout, part, (column * layout.rowCount + firstRow) * itemBytes)
  }
  if (!isLittle && itemBytes > 1) bytes[`swap${8 * itemBytes}` as 'swap16' | 'swap32' | 'swap64']()
  const items = ITEM_TYPES[type].view(bytes.buffer)
  const values = floatsOf(items)
  const [columnStep, step] = isColumnMajor ? [rowCount, 1] : [1, columnCount]
  return {
    columnAt: (position) => ({kind: 'numbers', values, start: position * columnStep, step}),
    exactText:
      typeof items[0] === 'bigint' ? (position, row) => String(items[position * columnStep + row * step]) : undefined,
  }
}
