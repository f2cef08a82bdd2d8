// Decides about the records that the scanner finds odd: those of another width or of several lines, and those that start
// like a comment or the header. Each verdict rests on the record's own lines, so it is the same wherever the text is cut.
import type {Remark} from '../faults.ts'
import {MissingCells} from '../missing.ts'
import type {Punctuation, RowShape} from './dialect.ts'
import {looksNumeric} from './numbers.ts'
import {Split, type Splitter} from './splitter.ts'

export const COMMENT_MARKS = ['#', '%', '/']
/** But for a spreadsheet's errors, such as #DIV/0! */
const COMMENT = /^\s*(#(?![A-Z/\d]+[!?]|N\/A)|\/\/|%)/

interface Verdict extends Partial<Punctuation> {
  isSkipped?: boolean
  remark?: Remark
}

const COMMENT_LINE: Verdict = {
  quote: '',
  isSkipped: true,
  remark: {code: 'comments-skipped', text: 'skipped this comment, and any others.'},
}
const HEADER_AGAIN: Verdict = {
  isSkipped: true,
  remark: {
    code: 'header-repeated',
    text: 'skipped this line and any others that repeat the header. If they are data, pass --no-header.',
  },
}
const ESCAPED_QUOTES: Verdict = {quote: '\\"'}
const DOUBLED_TABS: Verdict = {
  delimiter: 'tabs',
  remark: {code: 'tabs-merged', text: 'took a run of tabs for one, here and wherever else that gives a row its width.'},
}
const PLAIN_QUOTE: Verdict = {
  quote: '',
  remark: {
    code: 'plain-quote',
    text: 'took a stray quote for plain text, here and in any other such row. Set this with --quote.',
  },
}
const QUOTED_ROWS: Verdict = {
  remark: {
    code: 'quoted-rows',
    text: `a quote here takes in lines that look like rows. If they are, pass --quote none, and if not, --quote '"'.`,
    isWarning: true,
  },
}

class OddRecords {
  readonly remarks = new Map<string, Remark>()
  private readonly splitter: Splitter
  private readonly shape: RowShape
  private readonly missing: MissingCells

  constructor(splitter: Splitter, shape: RowShape) {
    const {columnCount, commentMarks, header: {start = ''} = {}} = shape
    this.splitter = splitter.use(shape)
    this.shape = shape
    this.missing = new MissingCells(shape.na)
    const marks = Buffer.from(commentMarks).reduce((bits, byte) => bits | (1n << BigInt(byte)), 0n)
    const headerWord = Buffer.from(start.padEnd(8, '\0'), 'latin1').readBigInt64LE()
    splitter.workspace.scanner.setRecords(columnCount, marks, headerWord, start.length)
    splitter.workspace.reconsider = (at, linesBefore) => this.reconsider(at, linesBefore)
  }

  private reconsider(start: number, lineOffset: number): number {
    const {lineCount, splitState} = this.splitter.workspace.scanner
    const verdict = this.verdictOn(start, lineCount.value - lineOffset)
    const {remark, isSkipped} = verdict
    if (remark && !this.remarks.has(remark.code)) this.remarks.set(remark.code, {...remark, lineOffset})
    lineCount.value = lineOffset
    const end = this.split(start, verdict)
    if (isSkipped) splitState.value = Split.skipped
    return end
  }

  /** The record has just been split in the usual way. */
  private verdictOn(start: number, lineCount: number): Verdict {
    const {splitter} = this
    const {header, delimiter, quote, isGuessed, columnCount, numericColumns} = this.shape
    const fits = this.fits()
    if (fits && header?.cells.every((name, column) => splitter.cell(column) === name)) return HEADER_AGAIN
    if (this.startsLikeComment(start) && !this.isRow()) return COMMENT_LINE
    if (fits && lineCount === 1) return {}
    const isRowWith = (reading: Verdict): boolean =>
      this.split(start, reading) <= splitter.nextLine(start) && this.isRow()
    if (isGuessed.delimiter && delimiter === '\t' && isRowWith(DOUBLED_TABS)) return DOUBLED_TABS
    if (!isGuessed.quote || columnCount < 2) return {}
    if (!fits && quote === '"' && isRowWith(ESCAPED_QUOTES)) return ESCAPED_QUOTES
    if (!isRowWith(PLAIN_QUOTE)) return {}

    // Between commas, a quote is taken at its word unless it is a whole cell, like a ditto mark.
    const isStray = !',;'.includes(delimiter) || splitter.cells().slice(0, -1).includes(quote)
    for (let line = 1, at = splitter.nextLine(start); fits && line < lineCount; line++) {
      at = this.split(at, PLAIN_QUOTE)
      if (!this.isRow()) return {}
    }
    if (isStray) return PLAIN_QUOTE
    return fits && (numericColumns.length > 0 || lineCount > 2) ? QUOTED_ROWS : {}
  }

  private split(start: number, {delimiter = this.shape.delimiter, quote = this.shape.quote}: Verdict): number {
    const end = this.splitter.use({delimiter, quote}).workspace.scanner.splitRecord(start)
    this.splitter.use(this.shape)
    return end
  }

  private startsLikeComment(start: number): boolean {
    const {workspace, end} = this.splitter
    if (workspace.bytes[start] > 47) return false
    const [, opening] = COMMENT.exec(workspace.bytes.toString('latin1', start, Math.min(start + 32, end))) ?? []
    return opening !== undefined && this.shape.commentMarks.includes(opening[0])
  }

  private fits(): boolean {
    const {scanner} = this.splitter.workspace
    return scanner.splitState.value === Split.record && scanner.hasWidth() !== 0
  }

  private isRow(): boolean {
    const isNumberOrGap = (cell: string): boolean => cell === '' || looksNumeric(cell) || this.missing.hasGap(cell)
    return this.fits() && this.shape.numericColumns.every((column) => isNumberOrGap(this.splitter.cell(column)))
  }
}

/** Makes the scanner's `nextRecord` ask here. Returns where the first remark of each code will be put. */
export const watchOddRecords = (splitter: Splitter, shape: RowShape): Map<string, Remark> =>
  new OddRecords(splitter, shape).remarks
