// Turns the records that start within a range of bytes into a block.
import {isAscii} from 'node:buffer'
import {BlockBuilder, type ParsedBlock, type ParseJob} from '../block-builder.ts'
import {type DiskFile, readInto} from '../disk.ts'
import {MAX_RECORD_BYTES} from '../limits.ts'
import {freshWorkspace} from '../workspace.ts'
import * as complaints from './complaints.ts'
import type {Dialect} from './dialect.ts'
import {encodingOfFile} from './encoding.ts'
import {watchOddRecords} from './odd-records.ts'
import {scanBlock} from './scan.ts'
import {Split, Splitter} from './splitter.ts'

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
  private readonly quote: string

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
    watchOddRecords(this.splitter, dialect)
    this.piece = piece
    this.quote = dialect.quote.slice(-1)
    this.shift = from - this.splitter.start
    this.limit = limit - this.shift
  }

  /** A line may start inside a quoted cell, so the guess is the first line from which a few records look right. */
  firstRecord(): number {
    const {splitter} = this
    if (this.piece.isStartKnown) return splitter.start
    const firstLine = splitter.nextLine(splitter.start)
    const {bytes} = splitter.workspace
    const near = bytes.subarray(splitter.start, Math.min(splitter.end, firstLine + FIRST_MARGIN_BYTES))
    if (this.quote === '' || !near.includes(this.quote)) return firstLine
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
      at = scanner.nextRecord(at)
      const state = scanner.splitState.value
      if (state === Split.incomplete) return count > 0
      if (state === Split.blank || state === Split.skipped) continue
      if (state !== Split.record || !scanner.hasWidth()) return false
      // The rest of a quoted cell ends with a quote that nothing opened.
      if (this.splitter.cell(0).endsWith(this.quote)) return false
    }
    return true
  }
}

/** Finds only where the records end. */
function skim({splitter, limit}: PieceText, start: number, job: ParseJob): ParsedBlock | undefined {
  const {scanner} = splitter.workspace
  scanner.lineCount.value = 0
  scanner.splitState.value = Split.record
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
    const block = skims ? skim(text, start, job) : scanBlock(splitter, start, text.limit, piece.dialect, job)
    if (block) return {...block, start: block.start + text.shift, end: block.end + text.shift}
  }
  throw new Error('A record outgrew the limit on its length unnoticed.')
}
