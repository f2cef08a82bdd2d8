// Every format hands its rows over here as batches of f64, to be checked, narrowed and summed up in one way.

import type {Block, BlockSummaries, Field, LoadPlan, Narrowing} from '../core/table.ts'
import {complaintOf} from './cell-faults.ts'
import type {NumberStyle} from './csv/numbers.ts'
import {Dictionary, Passages} from './dictionary.ts'
import type {Fault, Remark} from './faults.ts'
import {MAX_TEXT_LENGTH} from './limits.ts'
import {MissingCells} from './missing.ts'
import {SlotRules} from './slot-rules.ts'
import type {BlockTrace, ReadOptions} from './source.ts'
import type {Workspace} from './workspace.ts'

/** What one read wants of one file. */
export interface ParseJob {
  plan: LoadPlan
  /** By column of the schema: its position in this file. */
  positions: number[]
  /** By slot. */
  names: string[]
  /** By carried column. */
  carriesNumbers: boolean[]
  na?: string[]
  skipsBadRows: boolean
  exact?: ReadOptions['exact']
  /** The cells that every row of this file has, at the positions after its last column. */
  constants?: string[]
  /** By slot: texts of earlier blocks. They get the first codes, so that a worker need not renumber this one. */
  seenTexts?: (string[] | undefined)[]
  /** For steps, which may yet drop a row: a cell that is no number stays as Infinity, and `tracks` is filled. */
  tracksRows?: boolean
}

/** What it takes to word a fault later. */
export interface Tracks {
  /** Where the rows stop being one line each: the row, and its line in the block. The first is row 0. */
  lines: {row: number; lineOffset: number}[]
  /** The cells that are no finite numbers, by their index among the values. */
  badTexts: Map<number, string>
}

export interface ParsedBlock extends Omit<Block, 'id' | 'fileIndex'>, Pick<BlockTrace, 'stepCounts' | 'spooled'> {
  values?: Float64Array
  tracks?: Tracks
  start: number
  end: number
  lineCount: number
  skippedCount: number
  remarks: Remark[]
  firstSkipped?: Fault
  /** Ends the read, if the block started where it should have. */
  fault?: Fault
  /** By slot: a narrowing to read again with, where the plan's cost a cell its digits. */
  betterNarrowings: Map<number, Narrowing>
}

/** Tells of a batch's rows, for the message about a bad one. */
export interface BatchOrigin {
  lineOffsetOf(row: number): number
  textOf(row: number, slot: number): string
  style?: NumberStyle
}

const SUMMARY_BYTES = 48
/** A batch stays in the second-level cache, and the JavaScript around it costs next to nothing. */
const BATCH_CELL_COUNT = 16_384

/** In an ArrayBuffer of their own. */
function joined(parts: readonly Uint8Array[]): Uint8Array {
  const bytes = new Uint8Array(Buffer.allocUnsafeSlow(parts.reduce((sum, {length}) => sum + length, 0)).buffer)
  for (let index = 0, at = 0; index < parts.length; at += parts[index++].length) bytes.set(parts[index], at)
  return bytes
}

export class BlockBuilder {
  /** The address of the batch, f64[row][slot], for the format to fill. */
  readonly values: number
  readonly strideBytes: number
  readonly missing: MissingCells
  readonly remarks: Remark[] = []
  fault?: Fault
  private readonly workspace: Workspace
  private readonly job: ParseJob
  private readonly fields: Field[]
  private readonly dictionaries: (Dictionary | null)[]
  private readonly passages?: Passages
  private readonly rules: SlotRules
  private readonly summaries: number
  private readonly cells: number
  private readonly rowBytes: number
  private readonly dropped: number[] = []
  private readonly carried = {parts: [] as Uint8Array[], ends: [] as number[]}
  private readonly tracks?: Tracks
  private rowCount = 0
  private skippedCount = 0
  private firstSkipped?: Fault

  static batchRowCount(width: number): number {
    return Math.ceil(BATCH_CELL_COUNT / Math.max(4, width))
  }

  /** Allocate nothing else in the workspace afterwards: the rows grow at its end. */
  constructor(workspace: Workspace, job: ParseJob, batchRowCount: number) {
    const {fields} = job.plan
    const pairCount = Math.ceil(fields.length / 2)
    this.workspace = workspace
    this.job = job
    this.fields = fields
    this.missing = new MissingCells(job.na)
    this.dictionaries = fields.map((field, slot) =>
      field.kind === 'text' && !field.isPassage ? new Dictionary(field, job.seenTexts?.[slot]) : null,
    )
    if (fields.some((field) => field.kind === 'text' && field.isPassage)) this.passages = new Passages()
    if (job.tracksRows) this.tracks = {lines: [], badTexts: new Map()}
    this.strideBytes = 16 * pairCount
    this.rowBytes = fields.length * (job.exact ? 8 : 4)
    this.rules = new SlotRules(workspace, job.plan, job.exact)
    this.values = workspace.allocate(this.strideBytes * batchRowCount)
    this.summaries = workspace.allocate(SUMMARY_BYTES * Math.ceil(fields.length / 4))
    this.cells = workspace.allocate(0)
    workspace.bytes.fill(0, this.values, this.cells)
    for (let slot = 0; slot < fields.length; slot++) {
      workspace.floats[this.summaryIndex(slot)] = Infinity
      workspace.floats[this.summaryIndex(slot) + 4] = -Infinity
    }
  }

  /** The value that stands for a text in a batch. To a job, é is one category however Unicode spells it. */
  codeOf(slot: number, text: string): number {
    if (this.missing.hasText(text)) return Number.NaN
    if (this.passages && !this.dictionaries[slot]) return this.passages.add(text)
    return text.length > MAX_TEXT_LENGTH
      ? Infinity
      : (this.dictionaries[slot] as Dictionary).codeOf(this.job.exact === 'strict' ? text : text.normalize())
  }

  fillSlot(slot: number, rowCount: number, value: number): void {
    for (let row = 0; row < rowCount; row++)
      this.workspace.doubles[(this.values + row * this.strideBytes) / 8 + slot] = value
  }

  addBatch(rowCount: number, origin: BatchOrigin): void {
    const {workspace, values, strideBytes, fields} = this
    if (this.missing.numbers.length > 0) this.blankMissingNumbers(rowCount)
    workspace.extendTo(this.cells + (this.rowCount + rowCount) * this.rowBytes)
    if (this.tracks && rowCount > 0) this.trackLines(this.tracks, rowCount, origin)
    for (let first = 0, row = 0; first < rowCount && !this.fault; row++) {
      row += workspace.scanner.firstIrregularRow(
        values + row * strideBytes,
        rowCount - row,
        fields.length,
        this.rules.address,
      )
      const verdict = row < rowCount ? this.judge(row, origin) : 'end'
      if (verdict === 'keep') continue
      this.keepRows(first, row - first)
      first = row + 1
      if (verdict === 'drop') this.dropRecord()
      else if (verdict !== 'end') this.addBadRecord(verdict)
    }
  }

  dropRecord(): void {
    this.dropped.push(this.rowCount + this.dropped.length)
  }

  addBadRecord(fault: Fault): void {
    if (!this.job.skipsBadRows) this.fault = fault
    this.dropRecord()
    this.skippedCount++
    this.firstSkipped ??= fault
  }

  /** The carried cells of the next records, whether or not they become rows. */
  addCarried(bytes: Uint8Array, recordCount: number, endOf: (record: number) => number): void {
    if (recordCount === 0) return
    const {parts, ends} = this.carried
    const base = ends.at(-1) ?? 0
    for (let record = 0; record < recordCount; record++) ends.push(base + endOf(record))
    parts.push(new Uint8Array(bytes.subarray(0, endOf(recordCount - 1))))
  }

  finish(start: number, end: number, lineCount: number): ParsedBlock {
    const {workspace, job, rowCount, skippedCount, firstSkipped, fault} = this
    const {buffer} = Buffer.allocUnsafeSlow(rowCount * this.rowBytes)
    workspace.bytes.copy(new Uint8Array(buffer), 0, this.cells, this.cells + buffer.byteLength)
    const values = job.exact && new Float64Array(buffer)
    const cells = new Float32Array(values ? new ArrayBuffer(0) : buffer)
    const summaries = this.summarize(values ?? cells)
    const {parts, ends} = this.carried
    return {
      rowCount,
      cells,
      values,
      tracks: this.tracks,
      dictionaries: this.dictionaries.map((dictionary) => dictionary?.texts ?? null),
      passages: this.passages?.finish(),
      summaries,
      dropped: Uint32Array.from(this.dropped),
      carried: job.plan.carry?.length ? {bytes: joined(parts), ends: Uint32Array.from(ends)} : undefined,
      start,
      end,
      lineCount,
      skippedCount,
      remarks: [...this.remarks, ...this.rules.remarks(job.names)],
      firstSkipped,
      fault,
      betterNarrowings: this.rules.betterNarrowings(),
    }
  }

  /** It also takes the texts that only dropped rows held out of the dictionaries. */
  private summarize(cells: Float32Array | Float64Array): BlockSummaries {
    const {floats, words} = this.workspace
    const width = this.fields.length
    const [mins, maxes, missingCounts] = [new Float32Array(width), new Float32Array(width), new Uint32Array(width)]
    for (let slot = 0; slot < width; slot++) {
      const at = this.summaryIndex(slot)
      const codes = this.dropped.length > 0 ? this.dictionaries[slot]?.compact(cells, slot, width) : undefined
      // Adding 0 turns −0 into 0, which would otherwise depend on the order of the rows.
      mins[slot] = codes?.min ?? floats[at] + 0
      maxes[slot] = codes?.max ?? floats[at + 4] + 0
      missingCounts[slot] = words[at + 8]
    }
    return {mins, maxes, missingCounts}
  }

  private trackLines({lines}: Tracks, rowCount: number, origin: BatchOrigin): void {
    const isEven = origin.lineOffsetOf(rowCount - 1) - origin.lineOffsetOf(0) === rowCount - 1
    for (let row = 0; row < (isEven ? 1 : rowCount); row++)
      lines.push({row: this.rowCount + row, lineOffset: origin.lineOffsetOf(row)})
  }

  private summaryIndex(slot: number): number {
    return (this.summaries + (slot >> 2) * SUMMARY_BYTES) / 4 + (slot & 3)
  }

  private blankMissingNumbers(rowCount: number): void {
    const {doubles} = this.workspace
    for (const [slot, {kind}] of this.fields.entries()) {
      for (let row = 0; row < rowCount && kind === 'number'; row++) {
        const at = (this.values + row * this.strideBytes) / 8 + slot
        if (this.missing.numbers.includes(doubles[at])) doubles[at] = Number.NaN
      }
    }
  }

  /** Fills the row's gaps where the plan says how. */
  private judge(row: number, origin: BatchOrigin): 'keep' | 'drop' | Fault {
    const {doubles} = this.workspace
    const first = (this.values + row * this.strideBytes) / 8
    let [verdict, badSlot]: ['keep' | 'drop', number] = ['keep', -1]
    for (let slot = 0; slot < this.fields.length; slot++) {
      const value = doubles[first + slot]
      const {missing} = this.fields[slot]
      if (this.rules.isOutOfBounds(slot, value)) {
        if (!this.tracks) return this.faultAt(row, slot, origin)
        this.tracks.badTexts.set((this.rowCount + row) * this.fields.length + slot, origin.textOf(row, slot))
      }
      if (!Number.isNaN(value)) continue
      if (typeof missing === 'number') doubles[first + slot] = missing
      else if (missing === 'drop') verdict = 'drop'
      else if (missing === 'error' && badSlot < 0) badSlot = slot
    }
    return verdict === 'keep' && badSlot >= 0 ? this.faultAt(row, badSlot, origin) : verdict
  }

  private faultAt(row: number, slot: number, origin: BatchOrigin): Fault {
    // Only the first is ever shown.
    if (this.firstSkipped) return this.firstSkipped
    const complaint = complaintOf({
      field: this.fields[slot],
      column: this.job.names[slot],
      value: this.workspace.doubles[(this.values + row * this.strideBytes) / 8 + slot],
      text: origin.textOf(row, slot),
      style: origin.style,
      missingCure: this.job.plan.missingCure,
    })
    return {...complaint, lineOffset: origin.lineOffsetOf(row)}
  }

  private keepRows(first: number, rowCount: number): void {
    const {scanner, bytes, doubles} = this.workspace
    const {strideBytes, rowBytes} = this
    const width = this.fields.length
    const from = this.values + first * strideBytes
    const to = this.cells + this.rowCount * rowBytes
    this.rowCount += rowCount
    if (this.job.exact) {
      if (rowBytes === strideBytes) return void bytes.copyWithin(to, from, from + rowCount * rowBytes)
      for (let row = 0; row < rowCount; row++) {
        const [source, target] = [(from + row * strideBytes) / 8, (to + row * rowBytes) / 8]
        for (let slot = 0; slot < width; slot++) doubles[target + slot] = doubles[source + slot]
      }
      return
    }
    const {normalizedSlotCount} = this.job.plan
    if (normalizedSlotCount) scanner.normalizeRows(from, rowCount, width, normalizedSlotCount)
    scanner.narrowRows(from, rowCount, width, this.rules.address, to)
    scanner.summarizeRows(to, rowCount, width, this.summaries)
    this.rules.review(from, rowCount, strideBytes, this.sizeOf)
  }

  /** The largest size among the slot's stored cells so far. */
  private readonly sizeOf = (slot: number): number =>
    Math.max(-this.workspace.floats[this.summaryIndex(slot)], this.workspace.floats[this.summaryIndex(slot) + 4])
}
