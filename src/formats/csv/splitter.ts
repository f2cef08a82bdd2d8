// The scanner's view of some text, record by record. assembly/csv/split.ts holds the grammar.
import {MAX_COLUMN_COUNT, MAX_RECORD_BYTES} from '../limits.ts'
import {CELL_ENDS_ADDRESS, type Workspace} from '../workspace.ts'
import {decoderOf} from './encoding.ts'

/** The values of the scanner's `splitState`. */
export const Split = {record: 0, blank: 1, incomplete: 2, openQuote: 3, tooLong: 4} as const

/** One ASCII character, or `blanks` for runs of spaces and tabs, or `tabs` for runs of tabs. */
export type Delimiter = string

/** Quotes, padding, and bytes that are not ASCII. */
const NEEDS_CARE = /[^!#-~]/

export class Splitter {
  readonly workspace: Workspace
  /** The addresses of the text. */
  readonly start: number
  readonly end: number
  private readonly decode: (bytes: Uint8Array) => string
  private plainDelimiter?: string

  /** `fill` writes the text. With `isFinal`, nothing follows it. */
  constructor(workspace: Workspace, text: Text, isFinal: boolean, encoding?: string) {
    this.workspace = workspace
    this.decode = decoderOf(encoding)
    this.start = workspace.allocate(text.length)
    this.end = this.start + text.length
    if (text instanceof Uint8Array) workspace.bytes.set(text, this.start)
    else text.fill(workspace.bytes.subarray(this.start, this.end))
    workspace.scanner.setText(this.end, isFinal, CELL_ENDS_ADDRESS, MAX_COLUMN_COUNT, MAX_RECORD_BYTES)
    workspace.scanner.lineCount.value = 0
  }

  use(delimiter: Delimiter): this {
    const [first, second = first] = Buffer.from({blanks: ' \t', tabs: '\t'}[delimiter] ?? delimiter)
    this.workspace.scanner.setDelimiter(first, second, delimiter.length > 1)
    this.plainDelimiter = delimiter.length === 1 ? delimiter : undefined
    return this
  }

  /** Trimmed and unquoted. Blanks inside quotes stay. */
  textOf(start: number, end: number): string {
    return unquoted(this.decode(this.workspace.bytes.subarray(start, end)))
  }

  /** Of the record that was split last. */
  cell(index: number): string {
    const {words} = this.workspace
    return this.textOf(words[CELL_ENDS_ADDRESS / 4 + index] + 1, words[CELL_ENDS_ADDRESS / 4 + index + 1])
  }

  cells(): string[] {
    const {words, bytes, scanner} = this.workspace
    const ends = words.subarray(CELL_ENDS_ADDRESS / 4, CELL_ENDS_ADDRESS / 4 + scanner.cellCount.value + 1)
    const start = ends[0] + 1
    const record = bytes.toString('latin1', start, ends[ends.length - 1])
    if (this.plainDelimiter !== undefined && !NEEDS_CARE.test(record))
      return record.split(this.plainDelimiter, ends.length)
    const isAscii = !/[\x80-\xff]/.test(record)
    const cells: string[] = []
    for (let index = 0; index < ends.length - 1; index++) {
      cells.push(isAscii ? unquoted(record.slice(ends[index] + 1 - start, ends[index + 1] - start)) : this.cell(index))
    }
    return cells
  }

  /** The address after the next line end, quoted or not, or the end of the text. */
  nextLine(address: number): number {
    const {bytes} = this.workspace
    let at = address
    while (at < this.end && bytes[at] !== 10 && bytes[at] !== 13) at++
    return Math.min(this.end, at + (bytes[at] === 13 && bytes[at + 1] === 10 ? 2 : 1))
  }
}

type Text = Uint8Array | {length: number; fill(target: Uint8Array): void}

function unquoted(cell: string): string {
  const text = cell.trim()
  if (text.length < 2 || text[0] !== '"' || text.at(-1) !== '"') return text
  const inner = text.slice(1, -1)
  // With a lone quote inside, as in "a" and "b", the outer ones are text too.
  return inner.replaceAll('""', '').includes('"') ? text : inner.replaceAll('""', '"')
}
