// Blocks from a dense array of one type: a .npy file, or rows in memory.
import {BlockBuilder, type ParsedBlock, type ParseJob} from '../block-builder.ts'
import {blockOfColumns, float32Text, type TypedColumn} from '../columnar.ts'
import {type DiskFile, readInto} from '../disk.ts'
import {headRowCount} from '../limits.ts'
import {MissingCells} from '../missing.ts'
import {blockBytesOf, type Cut, type HeadCell, type TableFile} from '../table-file.ts'
import {freshWorkspace} from '../workspace.ts'

function halfFloat(bits: number): number {
  const [sign, exponent, fraction] = [bits >> 15 ? -1 : 1, (bits >> 10) & 31, bits & 1023]
  if (exponent === 31) return fraction ? Number.NaN : sign * Infinity
  return sign * (exponent ? 1024 + fraction : 2 * fraction) * 2 ** (exponent - 25)
}

/** By NumPy's name for the type: a letter and the size in bytes. */
export const ITEM_READERS: Record<string, (view: DataView, at: number, isLittle: boolean) => number> = {
  f2: (view, at, isLittle) => halfFloat(view.getUint16(at, isLittle)),
  f4: (view, at, isLittle) => view.getFloat32(at, isLittle),
  f8: (view, at, isLittle) => view.getFloat64(at, isLittle),
  b1: (view, at) => view.getUint8(at),
  i1: (view, at) => view.getInt8(at),
  u1: (view, at) => view.getUint8(at),
  i2: (view, at, isLittle) => view.getInt16(at, isLittle),
  u2: (view, at, isLittle) => view.getUint16(at, isLittle),
  i4: (view, at, isLittle) => view.getInt32(at, isLittle),
  u4: (view, at, isLittle) => view.getUint32(at, isLittle),
  i8: (view, at, isLittle) => Number(view.getBigInt64(at, isLittle)),
  u8: (view, at, isLittle) => Number(view.getBigUint64(at, isLittle)),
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

export interface ArrayPiece {
  format: 'array'
  blockCount: 1
  layout: ArrayLayout
  /** A file, or this piece's rows. */
  data: DiskFile | Uint8Array
  firstRow: number
  rowCount: number
  sizeBytes: number
}

/** In the array's own order. */
function readRows({layout, data, firstRow, rowCount}: ArrayPiece, target: Uint8Array): void {
  const itemBytes = Number(layout.type[1])
  if (data instanceof Uint8Array) target.set(data)
  else if (!layout.isColumnMajor) readInto(data, layout.dataStart + firstRow * layout.columnCount * itemBytes, target)
  else {
    for (let column = 0; column < layout.columnCount; column++) {
      const part = target.subarray(column * rowCount * itemBytes, (column + 1) * rowCount * itemBytes)
      readInto(data, layout.dataStart + (column * layout.rowCount + firstRow) * itemBytes, part)
    }
  }
}

/** The bytes from one row to the next, and from one column to the next. */
function stepsOf({layout, rowCount}: ArrayPiece): [number, number] {
  const itemBytes = Number(layout.type[1])
  return layout.isColumnMajor ? [itemBytes, rowCount * itemBytes] : [layout.columnCount * itemBytes, itemBytes]
}

function isStoredAsWanted({layout}: ArrayPiece, {plan, positions, na, exact}: ParseJob): boolean {
  const {fields, carry, normalizedSlotCount} = plan
  if (layout.type !== 'f4' || !layout.isLittle || layout.isColumnMajor || fields.length !== layout.columnCount)
    return false
  if (exact || carry?.length || normalizedSlotCount || new MissingCells(na).numbers.length > 0) return false
  return fields.every(
    (field, slot) =>
      field.kind === 'number' && positions[field.column] === slot && field.offset === 0 && field.scale === 1,
  )
}

export function parseArray(piece: ArrayPiece, job: ParseJob): ParsedBlock {
  const {layout, firstRow, rowCount, sizeBytes} = piece
  if (isStoredAsWanted(piece, job)) {
    const bytes = Buffer.allocUnsafeSlow(sizeBytes)
    readRows(piece, bytes)
    const block = new BlockBuilder(freshWorkspace(), job, 0).finishWith(
      new Float32Array(bytes.buffer),
      firstRow,
      firstRow + rowCount,
    )
    if (block) return block
  }
  const workspace = freshWorkspace()
  const items = workspace.allocate(sizeBytes)
  readRows(piece, workspace.bytes.subarray(items, items + sizeBytes))
  const [rowStep, columnStep] = stepsOf(piece)
  const {type, isLittle} = layout
  const readItem = ITEM_READERS[type]
  const columnAt = (position: number): TypedColumn => {
    const top = items + position * columnStep
    const cell = (row: number): number => readItem(workspace.view, top + row * rowStep, isLittle)
    const widen: TypedColumn['copy'] = (row, count, _, at, step) =>
      workspace.scanner.widen(top + row * rowStep, rowStep, type === 'f8', 8 * at, 8 * step, count)
    const text = type === 'f4' ? (row: number): string => float32Text(cell(row)) : undefined
    return {cell, text, copy: isLittle && (type === 'f4' || type === 'f8') ? widen : undefined}
  }
  return blockOfColumns(workspace, job, columnAt, {first: 0, end: rowCount, shift: firstRow})
}

type ArrayFile = Omit<TableFile, 'path' | 'format'>

/** `dataOf` gives a piece its `data`, from the range of bytes that its rows take. */
export function arrayFile(
  layout: ArrayLayout,
  dataOf: (start: number, length: number) => ArrayPiece['data'],
  na?: string[],
): ArrayFile {
  const {rowCount, columnCount} = layout
  const rowBytes = columnCount * Number(layout.type[1])
  const pieceOf = (firstRow: number, mostRows: number): ArrayPiece => {
    const count = Math.min(mostRows, rowCount - firstRow)
    const sizeBytes = count * rowBytes
    return {
      format: 'array',
      blockCount: 1,
      layout,
      data: dataOf(firstRow * rowBytes, sizeBytes),
      firstRow,
      rowCount: count,
      sizeBytes,
    }
  }
  const first = pieceOf(0, headRowCount(columnCount))
  const view = new DataView(new ArrayBuffer(first.sizeBytes))
  readRows(first, new Uint8Array(view.buffer))
  const [rowStep, columnStep] = stepsOf(first)
  const {numbers} = new MissingCells(na)
  const cellAt = (row: number, column: number): HeadCell => {
    const value = ITEM_READERS[layout.type](view, row * rowStep + column * columnStep, layout.isLittle)
    return numbers.includes(value) ? Number.NaN : value
  }
  return {
    columnCount,
    head: Array.from({length: first.rowCount}, (_, row) =>
      Array.from({length: columnCount}, (_, column) => cellAt(row, column)),
    ),
    estimatedRowCount: rowCount,
    sizeBytes: rowCount * rowBytes,
    *pieces(cut: Cut): Generator<ArrayPiece> {
      const blockRowCount = Math.ceil(blockBytesOf(cut) / rowBytes)
      for (let row = 0; row < rowCount; row += blockRowCount) yield pieceOf(row, blockRowCount)
    },
    lineAt: (row) => row + 1,
  }
}
