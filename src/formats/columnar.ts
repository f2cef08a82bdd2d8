// Turns typed columns into blocks of features, for every format but delimited text.
import {shortestDecimal} from '../core/numbers.ts'
import {BlockBuilder, type ParsedBlock, type ParseJob} from './block-builder.ts'
import {cellNumber} from './csv/numbers.ts'
import type {Complaint} from './faults.ts'
import {MissingCells} from './missing.ts'
import {type Floats, type Numbers, type Texts, textAt} from './typed-columns.ts'
import {freshWorkspace, type Workspace} from './workspace.ts'

/** A place of a vector. `ParseJob.positions` gives the vector's own position for it. */
export interface Place {
  index: number
  vectorLength: number
}

export interface TypedJob extends ParseJob {
  /** By column of the schema, for the places that the plan uses. */
  places: Map<number, Place>
  /** The cells of the positions past the file's own columns, which its folders' names give. */
  constants: string[]
}

/** Consecutive records, as the columns that a plan asks for. */
export interface TypedRows {
  rowCount: number
  /** By slot. */
  fields: (Numbers | Texts)[]
  /** Each record's carried cells, as CSV. */
  carried?: Texts
  /** By row: why a record is bad as a whole. */
  complaints?: Map<number, Complaint>
  /** Where a row is not a line of its own, or its cell's text is not in `fields`. For messages. */
  origin?: {lineOffsetOf(row: number): number; textOf(row: number, slot: number): string}
}

/** The rows `from` up to `to`. */
export interface Stretch {
  rows: TypedRows
  from: number
  to: number
}

/** In a format with types only a null is missing, and an empty string as in CSV: "NA" may be a region. */
export const typedMissingTexts = (na: string[] | undefined): string[] => na ?? ['']

/** The shortest text that reads back as the same f32 or f64. */
export function floatText(values: Floats, at: number): string {
  const value = values[at]
  const isSame = (short: number): boolean => Math.fround(short) === value
  return String(values instanceof Float32Array ? shortestDecimal(value, isSame, 6) : value)
}

function cellText(column: Numbers | Texts, row: number): string {
  if (column.kind === 'texts') return textAt(column, row) ?? ''
  const at = column.start + row * column.step
  return Number.isNaN(column.values[at]) ? '' : floatText(column.values, at)
}

/** Gives a column's cells their codes, and makes a string only of one that it has not met. */
class Coder {
  private readonly codeOfText: (text: string) => number
  private readonly byNumber = new Map<number, number>([[Number.NaN, Number.NaN]])
  private readonly byHash = new Map<number, {bytes: Uint8Array; code: number}>()

  constructor(codeOfText: (text: string) => number) {
    this.codeOfText = codeOfText
  }

  ofNumber(column: Numbers, row: number): number {
    const value = column.values[column.start + row * column.step]
    let code = this.byNumber.get(value)
    if (code === undefined) this.byNumber.set(value, (code = this.codeOfText(cellText(column, row))))
    return code
  }

  ofText(column: Texts, row: number): number {
    const {bytes, ends, nulls} = column
    if (nulls?.[row]) return Number.NaN
    const start = row === 0 ? 0 : ends[row - 1]
    const length = ends[row] - start
    let hash = 0
    for (let index = 0; index < length; index++) hash = Math.imul(hash ^ bytes[start + index], 0x01000193)
    const known = this.byHash.get(hash >> 2)
    if (known?.bytes.length === length) {
      let index = 0
      while (index < length && known.bytes[index] === bytes[start + index]) index++
      if (index === length) return known.code
    }
    const code = this.codeOfText(cellText(column, row))
    this.byHash.set(hash >> 2, {bytes: bytes.subarray(start, start + length), code})
    return code
  }
}

/** A loop for each kind of array, so that V8 can specialise it. */
function widen(
  values: Floats,
  from: number,
  fromStep: number,
  to: Float64Array,
  at: number,
  step: number,
  count: number,
): void {
  const end = at + count * step
  if (values instanceof Float32Array) for (; at < end; at += step, from += fromStep) to[at] = values[from]
  else for (; at < end; at += step, from += fromStep) to[at] = values[from]
}

/** Fewer neighbouring cells than this are faster to copy by column. */
const LEAST_RUN_LENGTH = 8
const LEAST_BATCH_ROW_COUNT = 32

/** Fills a builder's batches. */
class Filler {
  readonly builder: BlockBuilder
  private readonly workspace: Workspace = freshWorkspace()
  private readonly job: TypedJob
  private readonly batchRowCount: number
  private readonly coders: (Coder | undefined)[] = []
  private readonly missingNumbers: MissingCells
  /** The address of room for a batch's columns. */
  private readonly columns: number
  private recordCount = 0

  constructor(job: TypedJob) {
    this.job = job
    const width = job.plan.fields.length
    // Even, for `transposeColumns`, and no power of two, with which all columns would compete for the same lines of the cache.
    this.batchRowCount = Math.max(LEAST_BATCH_ROW_COUNT, BlockBuilder.batchRowCount(width) & ~31) + 18
    this.columns = this.workspace.allocate(8 * width * this.batchRowCount)
    this.builder = new BlockBuilder(this.workspace, {...job, na: typedMissingTexts(job.na)}, this.batchRowCount)
    this.missingNumbers = new MissingCells(job.na)
  }

  add({rows, from, to}: Stretch): void {
    const {builder} = this
    const {carried, complaints, fields, origin} = rows
    const shift = this.recordCount - from
    const lineOffsetOf = (row: number): number => origin?.lineOffsetOf(row) ?? row + shift
    this.recordCount += to - from
    if (carried) {
      const start = from === 0 ? 0 : carried.ends[from - 1]
      builder.addCarried(carried.bytes.subarray(start), to - from, (record) => carried.ends[from + record] - start)
    }
    for (let top = from; top < to && !builder.fault; ) {
      const complaint = complaints?.get(top)
      if (complaint) {
        builder.addBadRecord({...complaint, lineOffset: lineOffsetOf(top++)})
        continue
      }
      let count = Math.min(this.batchRowCount, to - top)
      for (let row = 1; complaints && row < count; row++) if (complaints.has(top + row)) count = row
      for (let slot = 0; slot < fields.length; ) slot += this.fill(fields, slot, top, count)
      const first = top
      builder.addBatch(count, {
        lineOffsetOf: (row) => lineOffsetOf(first + row),
        textOf: (row, slot) => origin?.textOf(first + row, slot) ?? cellText(fields[slot], first + row),
      })
      top += count
    }
  }

  /** Fills a slot, with those after it whose cells lie next to its own. Returns how many. */
  private fill(columns: TypedRows['fields'], slot: number, top: number, count: number): number {
    const {builder} = this
    const {fields} = this.job.plan
    const {doubles} = this.workspace
    const [column, field] = [columns[slot], fields[slot]]
    const [at, step] = [builder.values / 8 + slot, builder.strideBytes / 8]
    if (field.kind === 'text' && field.isPassage) {
      for (let row = 0; row < count; row++) doubles[at + row * step] = builder.codeOf(slot, cellText(column, top + row))
    } else if (field.kind === 'text') {
      const coder = (this.coders[slot] ??= new Coder((text) => builder.codeOf(slot, text)))
      if (column.kind === 'texts')
        for (let row = 0; row < count; row++) doubles[at + row * step] = coder.ofText(column, top + row)
      else for (let row = 0; row < count; row++) doubles[at + row * step] = coder.ofNumber(column, top + row)
    } else if (column.kind === 'texts') {
      for (let row = 0; row < count; row++) doubles[at + row * step] = this.numberOf(textAt(column, top + row))
    } else {
      const movedCount = this.transpose(columns, slot, top, count)
      if (movedCount > 0) return movedCount
      const follows = (next: Numbers | Texts | undefined, offset: number): boolean =>
        next?.kind === 'numbers' && next.values === column.values && next.start === column.start + offset
      let length = 1
      while (follows(columns[slot + length], length) && fields[slot + length].kind === 'number') length++
      const from = column.start + top * column.step
      if (length >= LEAST_RUN_LENGTH) {
        for (let row = 0; row < count; row++)
          widen(column.values, from + row * column.step, 1, doubles, at + row * step, 1, length)
        return length
      }
      widen(column.values, from, column.step, doubles, at, step, count)
    }
    return 1
  }

  /** Fills the pairs of slots from `slot` on whose columns are whole arrays of one type, and returns how many slots. */
  private transpose(columns: TypedRows['fields'], slot: number, top: number, count: number): number {
    const {workspace, builder} = this
    const itemBytes = (columns[slot] as Numbers).values.BYTES_PER_ELEMENT
    const items = itemBytes === 4 ? workspace.floats : workspace.doubles
    let length = 0
    for (; slot + length < columns.length; length++) {
      const column = columns[slot + length]
      if (column.kind !== 'numbers' || column.step !== 1 || column.values.BYTES_PER_ELEMENT !== itemBytes) break
      if (this.job.plan.fields[slot + length].kind !== 'number') break
      const from = column.start + top
      items.set(column.values.subarray(from, from + count), this.columns / itemBytes + length * count)
    }
    length -= length % 2
    workspace.scanner.transposeColumns(
      this.columns,
      length,
      count,
      itemBytes,
      builder.values + 8 * slot,
      builder.strideBytes,
    )
    return length
  }

  private numberOf(cell: string | undefined): number {
    return cell === undefined ? Number.NaN : cellNumber(cell, {decimal: '.', groups: false}, this.missingNumbers)
  }
}

/** `start`, `end` and `lineCount` are in the format's own units. */
export function blockOf(
  job: TypedJob,
  stretches: Stretch[],
  start: number,
  end: number,
  lineCount: number,
): ParsedBlock {
  const filler = new Filler(job)
  for (const stretch of stretches) filler.add(stretch)
  return filler.builder.finish(start, end, lineCount)
}

/** The records `from` up to `to` of these batches, counted end to end. */
export function stretchesOf(batches: readonly TypedRows[], from: number, to: number): Stretch[] {
  let first = 0
  return batches.flatMap((rows) => {
    const stretch = {rows, from: Math.max(0, from - first), to: Math.min(rows.rowCount, to - first)}
    first += rows.rowCount
    return stretch.from < stretch.to ? stretch : []
  })
}
