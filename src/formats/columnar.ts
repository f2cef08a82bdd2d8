// What the binary formats share: their cells come by column, with types.
import {shortestDecimal} from '../core/numbers.ts'
import {csvCell} from '../output/csv.ts'
import {BlockBuilder, type ParsedBlock, type ParseJob} from './block-builder.ts'
import {parseNumber} from './csv/numbers.ts'
import type {Workspace} from './workspace.ts'

/** NaN is a missing cell. */
export type TypedCell = number | string

export interface TypedColumn {
  cell(row: number): TypedCell
  /** For copying through and for categories, where the number would print otherwise. */
  text?(row: number): string
  /** A faster way to write `rowCount` cells into the workspace's `doubles`, from index `at` and `step` apart. */
  copy?(firstRow: number, rowCount: number, doubles: Float64Array, at: number, step: number): void
}

function textAt(column: TypedColumn, row: number): string {
  const cell = column.cell(row)
  return Number.isNaN(cell) ? '' : (column.text?.(row) ?? String(cell))
}

/** The shortest text that reads back as the same f32. */
export function float32Text(value: number): string {
  return String(shortestDecimal(value, (short) => Math.fround(short) === value, 6))
}

function numberOf(cell: TypedCell, builder: BlockBuilder): number {
  if (typeof cell === 'number') return cell
  if (builder.missing.hasText(cell.trim())) return Number.NaN
  const value = parseNumber(cell.trim(), {decimal: '.', groups: false})
  return Number.isNaN(value) ? Infinity : value
}

/** Builds a block of the columns' rows `first` to `end`. `shift` turns those into rows of the file. */
export function blockOfColumns(
  workspace: Workspace,
  job: ParseJob,
  columnAt: (position: number) => TypedColumn,
  {first, end, shift}: {first: number; end: number; shift: number},
): ParsedBlock {
  const {fields, carry = []} = job.plan
  const columns = fields.map(({column}) => columnAt(job.positions[column]))
  const carried = carry.map((column) => columnAt(job.positions[column]))
  const batchRowCount = Math.max(Math.min(256, end - first), BlockBuilder.batchRowCount(fields.length))
  const builder = new BlockBuilder(workspace, job, batchRowCount)
  const {values, strideBytes} = builder
  const codes = fields.map(() => new Map<TypedCell, number>().set(Number.NaN, Number.NaN))
  const codeAt = (slot: number, row: number): number => {
    const cell = columns[slot].cell(row)
    let code = codes[slot].get(cell)
    if (code !== undefined) return code
    code = builder.codeOf(slot, textAt(columns[slot], row))
    // Distinct 64-bit integers can share one f64.
    if (typeof cell === 'string' || Math.abs(cell) < 2 ** 53) codes[slot].set(cell, code)
    return code
  }
  for (let top = first; top < end && !builder.fault; top += batchRowCount) {
    const rowCount = Math.min(batchRowCount, end - top)
    for (const [slot, column] of columns.entries()) {
      const {doubles} = workspace
      const [at, step] = [values / 8 + slot, strideBytes / 8]
      if (fields[slot].kind === 'text') {
        for (let row = 0; row < rowCount; row++) doubles[at + row * step] = codeAt(slot, top + row)
      } else if (column.copy) column.copy(top, rowCount, doubles, at, step)
      else for (let row = 0; row < rowCount; row++) doubles[at + row * step] = numberOf(column.cell(top + row), builder)
    }
    if (carried.length > 0) {
      const lines = Array.from({length: rowCount}, (_, row) =>
        carried.map((column) => csvCell(textAt(column, top + row))).join(),
      )
      let length = 0
      const ends = lines.map((line) => (length += Buffer.byteLength(line)))
      builder.addCarried(Buffer.from(lines.join('')), rowCount, (row) => ends[row])
    }
    builder.addBatch(rowCount, {
      lineOffsetOf: (row) => top - first + row,
      textOf: (row, slot) => textAt(columns[slot], top + row),
    })
  }
  return builder.finish(first + shift, end + shift, end - first)
}
