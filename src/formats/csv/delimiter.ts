import {UserError} from '../../core/errors.ts'
import type {Punctuation} from './dialect.ts'
import {looksNumeric} from './numbers.ts'
import {fits, takeSample, usualWidth} from './sample.ts'
import type {Splitter} from './splitter.ts'

const NAMED: Record<string, string> = {
  comma: ',',
  semicolon: ';',
  pipe: '|',
  tab: '\t',
  '\\t': '\t',
  tabs: 'tabs',
  ' ': 'blanks',
  space: 'blanks',
  blanks: 'blanks',
  whitespace: 'blanks',
}

export const isDelimiter = (text: string): boolean =>
  text.length === 1 && text.charCodeAt(0) < 127 && !/["\r\n\d]/.test(text)

export function namedDelimiter(text: string): string {
  if (Object.hasOwn(NAMED, text)) return NAMED[text]
  if (isDelimiter(text)) return text
  throw new UserError(`--delimiter cannot be "${text}".`, {
    code: 'bad-flag',
    cure: 'Give one ASCII character other than a quote or a digit, or tab, tabs (runs of them) or blanks.',
  })
}

export function namedQuote(text: string): string {
  const quote = text === 'none' ? '' : text === 'backslash' ? '\\"' : text
  if (/^(\\?[!-*/:-@[\]-`{-~])?$/.test(quote)) return quote
  throw new UserError(`--quote cannot be "${text}".`, {
    code: 'bad-flag',
    cure: `Give one ASCII mark such as "'", or none, or backslash for quotes that are escaped as \\".`,
  })
}

/** With the bytes that a text must hold for each to be worth a try. A tie goes to the earlier. */
const CANDIDATES: [string, string][] = [
  ['\t', '\t'],
  [';', ';'],
  [',', ','],
  ['|', '|'],
  ['tabs', '\t\t'],
  ['blanks', ' '],
]

const SAMPLE_SIZE = {recordCount: 128, cellCount: 1 << 14}

interface Trial {
  punctuation: Punctuation
  /** The shares of the records that have the usual width, and of their cells that are numbers. */
  even: number
  numeric: number
  /** Higher for more of both, and for cells that hold no other delimiter. 0 where it gives no table. */
  score: number
}

function tried(splitter: Splitter, from: number, punctuation: Punctuation): Trial {
  const {delimiter} = punctuation
  const {records} = takeSample(splitter.use(punctuation), from, SAMPLE_SIZE)
  const width = usualWidth(records)
  const rows = records.filter(({cells}) => fits(cells, width))
  const isSplit = width > 1 || (delimiter.length === 1 && rows.every(({cells}) => cells.length > 1))
  if (!isSplit || rows.length === 0) return {punctuation, even: 0, numeric: 0, score: 0}
  const cells = rows.slice(-16).flatMap((row) => row.cells.slice(0, Math.min(width, 256)))
  const shareOf = (test: (cell: string) => boolean): number => cells.filter(test).length / cells.length
  const numeric = shareOf(looksNumeric)
  const mixed = shareOf((cell) => /[;\t|]|^,|,$/.test(cell))
  const even = rows.length / records.length
  let score = even - mixed / 2 + numeric / 8
  // Words in a column of text are no table, and tabs stand for empty cells unless that makes the rows uneven.
  if (delimiter === 'blanks') score = numeric === 0 && (even < 1 || width < 3) ? 0 : score - 0.1
  if (delimiter === 'tabs') score = even === 1 ? even - mixed / 2 + 1e-6 * numeric - 1e-3 : even - 0.2
  return {punctuation, even, numeric, score}
}

const OTHER_QUOTES = ['\\"', "'"]

export function guessPunctuation(splitter: Splitter, from: number, given: Partial<Punctuation>): Punctuation {
  const text = splitter.workspace.bytes.subarray(from, Math.min(splitter.end, from + (1 << 18)))
  const present = CANDIDATES.filter(([, sign]) => text.includes(sign)).map(([delimiter]) => delimiter)
  const delimiters = given.delimiter === undefined ? present : [given.delimiter]
  const otherQuotes = given.quote === undefined ? OTHER_QUOTES.filter((quote) => text.includes(quote)) : []
  const usual = {delimiter: given.delimiter ?? ',', quote: given.quote ?? '"'}
  if (otherQuotes.length === 0 && delimiters.every((delimiter) => delimiter === usual.delimiter)) return usual
  const bestWith = (quote: string): Trial =>
    delimiters
      .map((delimiter) => tried(splitter, from, {delimiter, quote}))
      .reduce((best, trial) => (trial.score > best.score ? trial : best), {
        punctuation: usual,
        even: 0,
        numeric: 0,
        score: 0,
      })
  // Text is full of apostrophes and backslashes, so another quote must mend rows or turn a column into numbers.
  const mends = (other: Trial, {even, numeric, score}: Trial): boolean =>
    score > 0 && other.score > score && (other.even > even || other.numeric > 1.5 * numeric + 0.05)
  return otherQuotes.map(bestWith).reduce((best, other) => (mends(other, best) ? other : best), bestWith(usual.quote))
    .punctuation
}
