// One block's rows between two stages.
import type {Field} from '../../core/table.ts'
import type {ParsedBlock} from '../../formats/block-builder.ts'
import {floatText, type TypedRows} from '../../formats/columnar.ts'
import type {Complaint, Fault} from '../../formats/faults.ts'
import {type Numbers, type Texts, textAt} from '../../formats/typed-columns.ts'
import {
  type Cells,
  firstPositions,
  joinCells,
  picked,
  pickedCells,
  pickedTexts,
  splitRecords,
  unquoted,
} from '../../formats/cells.ts'
import type {Need} from './needs.ts'

/** By position, in each form that `Need` names. */
export interface Columns {
  /** Text that a step made is parsed only by the field that wants it. */
  numbers: Map<number, Numbers | Texts>
  texts: Map<number, Texts>
  carry: Map<number, Cells>
}

export const noColumns = (): Columns => ({numbers: new Map(), texts: new Map(), carry: new Map()})

/** Ends a block at a row that no step can take. */
export class RowFault extends Error {
  readonly fault: Fault

  constructor(fault: Fault) {
    super(fault.text)
    this.fault = fault
  }
}

export class Frame {
  columns = noColumns()
  /** By row: which of the raw block's it was. */
  rows: Uint32Array
  readonly raw: ParsedBlock
  /** f64[row][width]: the raw block's numbers, which move together. */
  private readonly matrix: Float64Array
  private readonly width: number

  /** `carried` are the columns of the raw block's carried records. */
  constructor(raw: ParsedBlock, need: Need, carried: number[], missingTexts: readonly string[]) {
    this.raw = raw
    this.matrix = raw.values as Float64Array
    this.width = need.numbers.length
    this.rows = firstPositions(raw.rowCount)
    const {numbers, texts, carry} = this.columns
    for (const [start, column] of need.numbers.entries())
      numbers.set(column, {kind: 'numbers', values: this.matrix, start, step: this.width})
    const cells = raw.carried ? splitRecords(raw.carried, raw.dropped, carried.length) : []
    const cellsByColumn = new Map(carried.map((column, at) => [column, cells[at]]))
    for (const column of need.carry) carry.set(column, cellsByColumn.get(column) as Cells)
    for (const column of need.texts) texts.set(column, unquoted(cellsByColumn.get(column) as Cells, missingTexts))
  }

  get rowCount(): number {
    return this.rows.length
  }

  faultAt(row: number, complaint: Complaint): Fault {
    return {...complaint, lineOffset: this.lineOffsetOf(row)}
  }

  /** Only a block's first fault is worded, so the search is seldom made. */
  private lineOffsetOf(row: number): number {
    const own = this.rows[row]
    const line = this.raw.tracks?.lines.findLast((start) => start.row <= own)
    return line ? line.lineOffset + own - line.row : 0
  }

  /** What the file says, where that is no number. */
  badTextAt(column: Numbers | Texts, row: number): string | undefined {
    if (column.kind === 'texts' || column.values !== this.matrix) return undefined
    return this.raw.tracks?.badTexts.get(this.rows[row] * this.width + column.start)
  }

  /** Keeps these rows, which must ascend. */
  keep(rows: Uint32Array): void {
    if (rows.length === this.rowCount) return
    const {matrix, width} = this
    const {numbers, texts, carry} = this.columns
    for (let from = 0, to = 0; from < rows.length && width > 0; from = to) {
      for (to = from + 1; to < rows.length && rows[to] === rows[to - 1] + 1; ) to++
      matrix.copyWithin(from * width, rows[from] * width, (rows[to - 1] + 1) * width)
    }
    for (const [at, column] of numbers) {
      if (column.kind === 'texts') numbers.set(at, pickedTexts(column, rows))
      else if (column.values !== matrix)
        numbers.set(at, {...column, values: picked(column.values as Float64Array, rows)})
    }
    for (const [at, column] of texts) texts.set(at, pickedTexts(column, rows))
    for (const [at, column] of carry) carry.set(at, pickedCells(column, rows))
    this.rows = picked(this.rows, rows)
  }

  /** Goes past a stage. `rows` are those that leave it, and `made` has its columns for them, by their index. */
  advance(origins: readonly number[], need: Need, made: Columns, rows?: Uint32Array): void {
    const choose = <Column>(wanted: number[], from: Map<number, Column>, isMade: boolean): [number, Column][] =>
      wanted
        .filter((at) => origins[at] < 0 === isMade)
        .map((at) => [at, from.get(isMade ? ~origins[at] : origins[at]) as Column])
    const {numbers, texts, carry} = this.columns
    this.columns = {
      numbers: new Map(choose(need.numbers, numbers, false)),
      texts: new Map(choose(need.texts, texts, false)),
      carry: new Map(choose(need.carry, carry, false)),
    }
    if (rows) this.keep(rows)
    for (const entry of choose(need.numbers, made.numbers, true)) this.columns.numbers.set(...entry)
    for (const entry of choose(need.texts, made.texts, true)) this.columns.texts.set(...entry)
    for (const entry of choose(need.carry, made.carry, true)) this.columns.carry.set(...entry)
  }

  typedRows(wanted: readonly Field[], carried: readonly number[] = []): TypedRows {
    const {rowCount} = this
    const {numbers, texts, carry} = this.columns
    const fields = wanted.map(({kind, column}) => (kind === 'number' ? numbers : texts).get(column) as Numbers | Texts)
    const cells = carried.map((column) => carry.get(column) as Cells)
    const textOf = (row: number, slot: number): string => {
      const column = fields[slot]
      if (column.kind === 'texts') return textAt(column, row) ?? ''
      const at = column.start + row * column.step
      return this.badTextAt(column, row) ?? (Number.isNaN(column.values[at]) ? '' : floatText(column.values, at))
    }
    return {
      rowCount,
      fields,
      carried: cells.length > 0 ? joinCells(cells, rowCount) : undefined,
      origin: {lineOffsetOf: (row) => this.lineOffsetOf(row), textOf},
    }
  }
}
