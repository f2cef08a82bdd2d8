// The cells that a read only copies through, as assembly/csv/carry.ts wants them laid out.
import {csvCell} from '../../output/csv.ts'
import type {ParseJob} from '../block-builder.ts'
import {MissingCells} from '../missing.ts'
import type {Dialect} from './dialect.ts'
import {plainNumber} from './numbers.ts'
import type {Splitter} from './splitter.ts'

/** When the scanner asks here even about a plain cell. */
const Care = {never: 0, unlessNumber: 1, always: 2, constant: 3}

export class Carry {
  /** The address at which each batch's cells start. */
  readonly out: number
  private readonly splitter: Splitter
  private readonly dialect: Dialect
  private readonly job: ParseJob
  private readonly missing: MissingCells
  private readonly cells: number
  private readonly count: number

  constructor(splitter: Splitter, dialect: Dialect, job: ParseJob, batchRowCount: number) {
    const {workspace} = splitter
    const {carry = [], respells} = job.plan
    this.splitter = splitter
    this.dialect = dialect
    this.job = job
    this.missing = new MissingCells(job.na)
    this.count = carry.length
    this.cells = workspace.allocate(12 * carry.length)
    let rowBytes = 3 * carry.length
    let runLength = 0
    for (let index = carry.length - 1; index >= 0; index--) {
      const position = job.positions[carry[index]]
      const constant = job.constants?.[position - dialect.columnCount]
      if (constant !== undefined) {
        const bytes = Buffer.from(csvCell(constant))
        const address = workspace.allocate(bytes.length)
        workspace.bytes.set(bytes, address)
        workspace.words.set([address, Care.constant, address + bytes.length], this.cells / 4 + 3 * index)
        ;[rowBytes, runLength] = [rowBytes + bytes.length, 0]
        continue
      }
      const care = !respells ? Care.never : job.na ? Care.always : Number(job.carriesNumbers[index])
      const isAsWritten = care === Care.never || (care === Care.unlessNumber && dialect.style.decimal === '.')
      const isBeforeNext = job.positions[carry[index + 1]] === position + 1
      runLength = isAsWritten && dialect.delimiter.length === 1 ? 1 + (isBeforeNext ? runLength : 0) : 0
      workspace.words.set([position, care, runLength], this.cells / 4 + 3 * index)
    }
    // At worst each byte becomes three, and each cell gains two quotes and a comma.
    this.out = workspace.allocate(carry.length && 3 * (splitter.end - splitter.start) + rowBytes * (batchRowCount + 1))
  }

  beginBatch(isUtf8: boolean): void {
    this.splitter.workspace.scanner.setCarry(this.cells, this.count, this.out, isUtf8)
  }

  /** Returns the end of what it wrote. */
  readonly write = (from: number, to: number, out: number, index: number): number =>
    out + this.splitter.workspace.bytes.write(csvCell(this.spelled(this.splitter.textOf(from, to), index)), out)

  private spelled(text: string, index: number): string {
    const {plan, na, carriesNumbers} = this.job
    if (!plan.respells) return text
    if (plan.carriesTypes && carriesNumbers[index] && this.missing.hasGap(text)) return ''
    const plain = carriesNumbers[index] ? plainNumber(text, this.dialect.style) : text
    const isMissing =
      na && (this.missing.hasText(text) || (plain !== '' && this.missing.numbers.includes(Number(plain))))
    return isMissing ? (plan.carriesTypes ? '' : 'NA') : plain
  }
}
