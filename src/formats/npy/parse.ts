// Blocks from a dense array of one type.
import {discard} from '../../core/discard.ts'
import type {NumberField, RowsInFile} from '../../core/table.ts'
import {csvCell} from '../../output/csv.ts'
import type {ParsedBlock} from '../block-builder.ts'
import {blockOf, floatText, type TypedJob, type TypedRows} from '../columnar.ts'
import {MissingCells} from '../missing.ts'
import {type Numbers, type Texts, textsOf} from '../typed-columns.ts'
import {whileOpen} from '../while-open.ts'
import {type ArrayData, type ArrayLayout, fetchBytes, itemBytesOf, readItemRows} from './items.ts'
import {type Ranges, sweepRows} from './plain-rows.ts'

export interface ArrayPiece {
  format: 'array'
  blockCount: number
  layout: ArrayLayout
  data: ArrayData
  /** Block b is the rows `bounds[b]` up to `bounds[b + 1]`. */
  bounds: number[]
  /** The plan takes every column as it lies, but for normalising or offsets that f32 holds. */
  isPlain: boolean
  /** Where this is given, plain blocks hold no cells, but say where in it their rows lie. */
  home?: RowsInFile['file']
  sizeBytes: number
}

export function isPlain(layout: ArrayLayout, {plan, positions, na, exact}: TypedJob): boolean {
  const {fields, carry, normalizedSlotCount = 0} = plan
  const {type, isLittle, isColumnMajor, columnCount} = layout
  if (!['f2', 'f4'].includes(type) || !isLittle || isColumnMajor || fields.length !== columnCount) return false
  if (exact || carry?.length || normalizedSlotCount % columnCount || new MissingCells(na).numbers.length) return false
  return fields.every((field, slot) => {
    if (field.kind !== 'number' || field.nonNegative || positions[field.column] !== slot) return false
    return field.scale === 1 && field.offset === (normalizedSlotCount ? 0 : Math.fround(field.offset))
  })
}

/** A column is text where a number would lose digits or a folder's name gives it. */
function typedRowsOf({data, layout}: ArrayPiece, job: TypedJob, start: number, rowCount: number): TypedRows {
  const {plan, positions, constants, na} = job
  const items = readItemRows(data, layout, start, rowCount)
  const byRow = <Cell>(cellAt: (row: number) => Cell): Cell[] => Array.from({length: rowCount}, (_, row) => cellAt(row))
  const fields = plan.fields.map(({kind, column}): Numbers | Texts => {
    const position = positions[column]
    if (position >= layout.columnCount) return textsOf(byRow(() => constants[position - layout.columnCount]))
    if (kind === 'number' || !items.exactText) return items.columnAt(position)
    return textsOf(byRow((row) => items.exactText?.(position, row)))
  })
  const missingNumbers = plan.respells ? new MissingCells(na).numbers : []
  const spellers = (plan.carry ?? []).map((column): ((row: number) => string) => {
    const position = positions[column]
    if (position >= layout.columnCount) return () => csvCell(constants[position - layout.columnCount])
    const {values, start: first, step} = items.columnAt(position)
    return (row) => {
      const at = first + row * step
      if (Number.isNaN(values[at])) return plan.carriesTypes ? 'nan' : ''
      return missingNumbers.includes(values[at]) ? '' : (items.exactText?.(position, row) ?? floatText(values, at))
    }
  })
  const carried = spellers.length > 0 ? textsOf(byRow((row) => spellers.map((spell) => spell(row)).join())) : undefined
  return {rowCount, fields, carried}
}

function generalBlock(piece: ArrayPiece, job: TypedJob, start: number, end: number): ParsedBlock {
  const rows = typedRowsOf(piece, job, start, end - start)
  const block = blockOf(job, [{rows, from: 0, to: end - start}], start, end, end - start)
  for (const field of rows.fields) if (field.kind === 'numbers') discard(field.values.buffer)
  return block
}

/** Within a factor of 2 a difference is exact, so that it loses no digit, and every device rounds it alike. */
function subtractsExactly({lows, highs}: Ranges, offsets: Float32Array): boolean {
  const isNear = (value: number, offset: number): boolean => value / offset >= 0.5 && value / offset <= 2
  return offsets.every((offset, slot) => offset === 0 || (isNear(lows[slot], offset) && isNear(highs[slot], offset)))
}

/** A block with a cell that needs attention goes the general way. The others share one summary, which spares copying. */
function plainBlocks(piece: ArrayPiece, job: TypedJob): ParsedBlock[] {
  const {layout, data, bounds, home: file} = piece
  const [width, isHalf] = [layout.columnCount, layout.type === 'f2']
  const rowBytes = width * itemBytesOf(layout)
  const allOffsets = Float32Array.from(job.plan.fields as NumberField[], ({offset}) => offset)
  const offsets = allOffsets.some(Boolean) ? allOffsets : undefined
  const empty = blockOf(job, [], 0, 0, 0)
  const {mins, maxes} = empty.summaries
  let earlier: Ranges | undefined
  return bounds.slice(1).map((end, index) => {
    const start = bounds[index]
    const rowCount = end - start
    const fetch = (target: Uint8Array, offset: number): void =>
      fetchBytes(data, layout, target, start * rowBytes + offset)
    const lengths = job.plan.normalizedSlotCount ? new Float64Array(rowCount) : undefined
    const cells = new Float32Array(file ? new ArrayBuffer(0) : Buffer.allocUnsafeSlow(4 * rowCount * width).buffer)
    const ranges = sweepRows(
      {rowCount, width, isHalf, fetch},
      {lengths, offsets, cells: file ? undefined : cells, ranges: earlier},
    )
    if (!ranges || !subtractsExactly(ranges, allOffsets)) return generalBlock(piece, job, start, end)
    earlier = ranges
    for (let slot = 0; slot < width; slot++) {
      // Adding 0 turns −0 into 0, which would otherwise depend on the order of the rows.
      mins[slot] = Math.min(mins[slot], ranges.lows[slot] - allOffsets[slot] + 0)
      maxes[slot] = Math.max(maxes[slot], ranges.highs[slot] - allOffsets[slot] + 0)
    }
    const inFile = file && {file, position: layout.dataStart + start * rowBytes, isHalf, lengths, offsets}
    return {...empty, rowCount, cells, inFile, start, end, lineCount: rowCount}
  })
}

export function parseArray(piece: ArrayPiece, job: TypedJob): ParsedBlock[] {
  const blocksOf = (data: ArrayData): ParsedBlock[] =>
    piece.isPlain
      ? plainBlocks({...piece, data}, job)
      : [generalBlock({...piece, data}, job, piece.bounds[0], piece.bounds[1])]
  return ArrayBuffer.isView(piece.data) ? blocksOf(piece.data) : whileOpen(piece.data, blocksOf)
}
