// The scanner's view of some text, record by record. assembly/csv/split.ts holds the grammar.
import {MAX_COLUMN_COUNT, MAX_RECORD_BYTES} from '../limits.ts'
import {CELL_ENDS_ADDRESS, type Workspace} from '../workspace.ts'
import type {Punctuation} from './dialect.ts'
import {decoderOf} from './encoding.ts'

/** The values of the scanner's `splitState`. */
export const Split = {record: 0, blank: 1, incomplete: 2, openQuote: 3, tooLong: 4, skipped: 5} as const

const LINE_STEP_BYTES = 2048
const NO_QUOTE = 256 + 10
/** Padding, and what is not ASCII. */
const NEEDS_CARE = /[^!-~]/

type Text = Uint8Array | {length: number; fill(target: Uint8Array): void}

export class Splitter {
  readonly workspace: Workspace
  /** The addresses of the text. */
  readonly start: number
  readonly end: number
  private readonly decode: (bytes: Uint8Array) => string
  private delimiter = ''
  private quote = ''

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

  use({delimiter, quote}: Punctuation): this {
    const {scanner} = this.workspace
    const bytes = delimiter === 'blanks' ? ' \t' : delimiter === 'tabs' ? '\t' : delimiter
    scanner.setDelimiter(bytes.charCodeAt(0), bytes.charCodeAt(bytes.length - 1), delimiter.length > 1)
    scanner.setQuote(quote.charCodeAt(quote.length - 1) || NO_QUOTE, quote.charCodeAt(0) || NO_QUOTE)
    this.delimiter = delimiter
    this.quote = quote
    return this
  }

  /** Trimmed and unquoted. Blanks inside quotes stay. */
  textOf(start: number, end: number): string {
    return unquoted(this.decode(this.workspace.bytes.subarray(start, end)), this.quote)
  }

  /** Of the record that was split last. */
  cell(index: number): string {
    const {words, scanner} = this.workspace
    const at = scanner.cellEnds.value / 4 + index
    return this.textOf(words[at] + 1, words[at + 1])
  }

  cells(): string[] {
    const {words, bytes, scanner} = this.workspace
    const first = scanner.cellEnds.value / 4
    const ends = words.subarray(first, first + scanner.cellCount.value + 1)
    const record = this.decode(bytes.subarray(ends[0] + 1, ends[ends.length - 1]))
    const isPlain = this.delimiter.length === 1 && !NEEDS_CARE.test(record) && !record.includes(this.quote.slice(-1))
    if (isPlain) return record.split(this.delimiter, ends.length)
    return Array.from(ends.subarray(1), (end, index) => this.textOf(ends[index] + 1, end))
  }

  /** The address after the next line end, quoted or not, or the end of the text. */
  nextLine(address: number): number {
    const {bytes} = this.workspace
    // In steps, since a text may have only one of the two kinds of line end.
    for (let from = address; from < this.end; from += LINE_STEP_BYTES) {
      const part = bytes.subarray(from, Math.min(this.end, from + LINE_STEP_BYTES))
      const [feed, carriage] = [part.indexOf(10), part.indexOf(13)]
      if (feed >= 0 && (carriage < 0 || feed < carriage)) return from + feed + 1
      if (carriage >= 0) return Math.min(this.end, from + carriage + (bytes[from + carriage + 1] === 10 ? 2 : 1))
    }
    return this.end
  }
}

export function unquoted(cell: string, style: string): string {
  const [text, quote] = [cell.trim(), style.slice(-1)]
  if (text.length < 2 || text[0] !== quote || text.at(-1) !== quote) return text
  const inner = text.slice(1, -1)
  const hasLoneQuote = (rest: string): boolean => rest.replaceAll(quote + quote, '').includes(quote)
  if (style === quote && !hasLoneQuote(inner)) return inner.replaceAll(quote + quote, quote)
  // With a lone quote inside that no backslash escapes, as in "a" and "b", the outer ones are text too.
  if (hasLoneQuote(inner.replace(/\\./g, ' '))) return text
  const mark = `\\x${quote.charCodeAt(0).toString(16)}`
  return inner.replace(new RegExp(`[\\\\${mark}]${mark}|\\\\{2}`, 'g'), (pair) => pair[1])
}
