// Turns the records that start within a range of bytes into a block.
import {isAscii} from 'node:buffer'
import {csvCell} from '../../output/csv.ts'
import {type BatchOrigin, BlockBuilder, type ParsedBlock, type ParseJob} from '../block-builder.ts'
import {type DiskFile, readInto} from '../disk.ts'
import {MAX_RECORD_BYTES} from '../limits.ts'
import {CACHE_ADDRESS, freshWorkspace} from '../workspace.ts'
import * as complaints from './complaints.ts'
import {encodingOfFile} from './encoding.ts'
import {type NumberStyle, parseNumber, plainNumber} from './numbers.ts'
import {type Delimiter, Split, Splitter} from './splitter.ts'

export interface Dialect {
  delimiter: Delimiter
  style: NumberStyle
  /** Absent where the text has been ASCII so far. */
  encoding?: string
  columnCount: number
}

export interface CsvPiece {
  format: 'csv'
  blockCount: 1
  dialect: Dialect
  /** A file, or the bytes from `start` to `limit`, which are whole records. */
  text: DiskFile | Uint8Array
  start: number
  limit: number
  /** Otherwise the first record is guessed, and the reader checks it against the end of the block before. */
  isStartKnown: boolean
}

/** How far past its limit a piece is read at first, for its last record to end. */
const FIRST_MARGIN_BYTES = 1 << 15
const GUESS_LINE_COUNT = 64
const GUESS_RECORD_COUNT = 3

/** A piece's text in the scanner's memory. */
class PieceText {
  readonly splitter: Splitter
  /** A position in the text is an address plus this. */
  readonly shift: number
  readonly limit: number
  private readonly piece: CsvPiece

  constructor(piece: CsvPiece, marginBytes: number) {
    const {text, start, limit, dialect, isStartKnown} = piece
    const from = isStartKnown ? start : start - 1
    const workspace = freshWorkspace()
    if (text instanceof Uint8Array) this.splitter = new Splitter(workspace, text, true, dialect.encoding)
    else {
      const to = Math.min(text.sizeBytes, Math.max(from, limit + marginBytes))
      const range = {length: to - from, fill: (target: Uint8Array): void => readInto(text, from, target)}
      this.splitter = new Splitter(workspace, range, to === text.sizeBytes, dialect.encoding)
    }
    this.splitter.use(dialect.delimiter)
    this.piece = piece
    this.shift = from - this.splitter.start
    this.limit = limit - this.shift
    workspace.scanner.setSlots(0, 0, dialect.columnCount)
  }

  /** A line may start inside a quoted cell, so the guess is the first line from which a few records look right. */
  firstRecord(): number {
    const {splitter} = this
    if (this.piece.isStartKnown) return splitter.start
    const firstLine = splitter.nextLine(splitter.start)
    const {bytes} = splitter.workspace
    if (!bytes.subarray(splitter.start, Math.min(splitter.end, firstLine + FIRST_MARGIN_BYTES)).includes('"'))
      return firstLine
    for (let line = firstLine, tries = 0; line < splitter.end && tries < GUESS_LINE_COUNT; tries++) {
      if (this.looksRight(line)) return line
      line = splitter.nextLine(line)
    }
    return firstLine
  }

  private looksRight(start: number): boolean {
    const {workspace, end} = this.splitter
    const {scanner} = workspace
    for (let at = start, count = 0; at < end && count < GUESS_RECORD_COUNT; count++) {
      at = scanner.splitRecord(at)
      const state = scanner.splitState.value
      if (state === Split.incomplete) return count > 0
      if (state !== Split.blank && (state !== Split.record || !scanner.hasWidth())) return false
      // The rest of a quoted cell ends with a quote that nothing opened.
      if (state === Split.record && this.splitter.cell(0).endsWith('"')) return false
    }
    return true
  }
}

/** As assembly/csv/scan.ts counts: never ask about a plain cell, ask unless it is a number, always ask. */
const careOf = (index: number, {plan, na, carriesNumbers}: ParseJob): number =>
  plan.respells ? (na ? 2 : Number(carriesNumbers[index])) : 0

/** Undefined where the last record goes on past the text. */
function scan({splitter, limit}: PieceText, start: number, dialect: Dialect, job: ParseJob): ParsedBlock | undefined {
  const {workspace} = splitter
  const {scanner} = workspace
  const {fields, carry = []} = job.plan
  const slots = workspace.allocate(8 * fields.length)
  const carriedCells = workspace.allocate(8 * carry.length)
  const batchRowCount = BlockBuilder.batchRowCount(Math.max(fields.length, carry.length))
  const places = workspace.allocate(12 * (batchRowCount + 1)) / 4
  // At worst each byte becomes three, and each cell gains two quotes and a comma.
  const carried = workspace.allocate(carry.length && 3 * (splitter.end - start + carry.length * (batchRowCount + 1)))
  const builder = new BlockBuilder(workspace, job, batchRowCount)
  for (const [slot, {kind, column}] of fields.entries()) {
    workspace.words.set([4 * job.positions[column], Number(kind === 'text')], slots / 4 + 2 * slot)
  }
  for (const [index, column] of carry.entries()) {
    workspace.words.set([job.positions[column], careOf(index, job)], carriedCells / 4 + 2 * index)
  }
  const carriedText = (text: string, index: number): string => {
    if (!job.plan.respells) return text
    const plain = job.carriesNumbers[index] ? plainNumber(text, dialect.style) : text
    const isMissing =
      job.na && (builder.missing.hasText(text) || (plain !== '' && builder.missing.numbers.includes(Number(plain))))
    return isMissing ? 'NA' : plain
  }

  workspace.handlers = {
    valueOfCell: (slot, from, to) => {
      const text = splitter.textOf(from, to)
      if (fields[slot].kind === 'text') return builder.codeOf(slot, text)
      if (builder.missing.hasText(text.trim())) return Number.NaN
      const value = parseNumber(text.trim(), dialect.style)
      return Number.isNaN(value) ? Infinity : value
    },
    carryCell: (from, to, out, index) =>
      out + workspace.bytes.write(csvCell(carriedText(splitter.textOf(from, to), index)), out),
  }
  const origin: BatchOrigin = {
    lineOffsetOf: (row) => workspace.words[places + 3 * row + 1],
    textOf: (row, slot) => {
      scanner.splitRecord(workspace.words[places + 3 * row])
      return splitter.cell(job.positions[fields[slot].column])
    },
    style: dialect.style,
  }
  scanner.resetCache(CACHE_ADDRESS)
  scanner.setDecimal(dialect.style.decimal.charCodeAt(0))
  scanner.setSlots(slots, fields.length, dialect.columnCount)
  scanner.setBatch(builder.values, builder.strideBytes, places * 4)

  let [position, lineCount] = [start, 0]
  while (position < limit && !builder.fault) {
    scanner.setCarry(carriedCells, carry.length, carried)
    scanner.lineCount.value = lineCount
    const result = scanner.scanRecords(position, limit, batchRowCount)
    const rowCount = result < 0 ? ~result : result
    const [state, cellCount] = [scanner.splitState.value, scanner.cellCount.value]
    if (result < 0 && state === Split.incomplete) return undefined
    position = scanner.position.value
    lineCount = scanner.lineCount.value
    if (carry.length > 0) {
      const endOf = (row: number): number => workspace.words[places + 3 * row + 2] - carried
      const isBadRecord = result < 0 && state !== Split.tooLong && state !== Split.blank
      if (isBadRecord) workspace.words[places + 3 * rowCount + 2] = scanner.carryRecord()
      builder.addCarried(workspace.bytes.subarray(carried), rowCount + Number(isBadRecord), endOf)
    }
    builder.addBatch(rowCount, origin)
    if (result >= 0 || builder.fault) continue
    const lineOffset = origin.lineOffsetOf(rowCount)
    if (state === Split.tooLong) builder.fault = {...complaints.TOO_LONG, lineOffset}
    else if (state === Split.blank) builder.hasEmptyRow = true
    else if (state === Split.openQuote) builder.addBadRecord({...complaints.OPEN_QUOTE, lineOffset})
    else builder.addBadRecord({...complaints.wrongWidth(cellCount, dialect.columnCount), lineOffset})
  }
  return builder.finish(start, position, lineCount)
}

/** Finds only where the records end. */
function skim({splitter, limit}: PieceText, start: number, job: ParseJob): ParsedBlock | undefined {
  const {scanner} = splitter.workspace
  scanner.lineCount.value = 0
  const end = scanner.skimRecords(start, limit)
  if (scanner.splitState.value === Split.incomplete) return undefined
  const builder = new BlockBuilder(splitter.workspace, job, 0)
  const lineCount = scanner.lineCount.value
  if (scanner.splitState.value === Split.tooLong) builder.fault = {...complaints.TOO_LONG, lineOffset: lineCount}
  return builder.finish(start, end, lineCount)
}

export async function parseCsv(piece: CsvPiece, job: ParseJob, skims: boolean): Promise<ParsedBlock> {
  for (let marginBytes = FIRST_MARGIN_BYTES; marginBytes < 64 * MAX_RECORD_BYTES; marginBytes *= 8) {
    const text = new PieceText(piece, Math.min(marginBytes, MAX_RECORD_BYTES + 2))
    const {splitter} = text
    if (!piece.dialect.encoding && !isAscii(splitter.workspace.bytes.subarray(splitter.start, splitter.end))) {
      const encoding = await encodingOfFile(piece.text as DiskFile)
      return parseCsv({...piece, dialect: {...piece.dialect, encoding}}, job, skims)
    }
    const start = text.firstRecord()
    const block = skims ? skim(text, start, job) : scan(text, start, piece.dialect, job)
    if (block) return {...block, start: block.start + text.shift, end: block.end + text.shift}
  }
  throw new Error('A record outgrew the limit on its length unnoticed.')
}
