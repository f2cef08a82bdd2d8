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

/** Higher for more rows of one width, and for cells that come out as numbers and hold no other delimiter. */
function scoreOf(splitter: Splitter, from: number, punctuation: Punctuation): number {
  const {delimiter} = punctuation
  const {records} = takeSample(splitter.use(punctuation), from, SAMPLE_SIZE)
  const width = usualWidth(records)
  const rows = records.filter(({cells}) => fits(cells, width))
  const isSplit = width > 1 || (delimiter.length === 1 && rows.every(({cells}) => cells.length > 1))
  if (!isSplit || rows.length === 0) return 0
  const cells = rows.slice(-16).flatMap((row) => row.cells.slice(0, Math.min(width, 256)))
  const shareOf = (test: (cell: string) => boolean): number => cells.filter(test).length / cells.length
  const numeric = shareOf(looksNumeric)
  const mixed = shareOf((cell) => /[;\t|]|^,|,$/.test(cell))
  const even = rows.length / records.length
  // Words in a column of text are no table, and tabs stand for empty cells unless that makes the rows uneven.
  if (delimiter === 'blanks' && numeric === 0 && (even < 1 || width < 3)) return 0
  if (delimiter === 'tabs') return even === 1 ? even - mixed / 2 + 1e-6 * numeric - 1e-3 : even - 0.2
  return delimiter === 'blanks' ? even - mixed / 2 + numeric / 8 - 0.1 : even - mixed / 2 + numeric / 8
}

/** Each is worth a try only where the text holds it, and must do better than the plain ". */
const OTHER_QUOTES = ['\\"', "'"]

export function guessPunctuation(splitter: Splitter, from: number, given: Partial<Punctuation>): Punctuation {
  const text = splitter.workspace.bytes.toString('latin1', from, Math.min(splitter.end, from + (1 << 18)))
  const present = CANDIDATES.filter(([, sign]) => text.includes(sign)).map(([delimiter]) => delimiter)
  const quotes =
    given.quote === undefined ? ['"', ...OTHER_QUOTES.filter((quote) => text.includes(quote))] : [given.quote]
  const delimiters = given.delimiter === undefined ? present : [given.delimiter]
  let [best, bestScore] = [{delimiter: given.delimiter ?? ',', quote: quotes[0]}, 0]
  if (quotes.length === 1 && delimiters.every((delimiter) => delimiter === best.delimiter)) return best
  for (const quote of quotes) {
    for (const delimiter of delimiters.filter((mark) => !quote.endsWith(mark))) {
      const score = scoreOf(splitter, from, {delimiter, quote}) - (quote === quotes[0] ? 0 : 1e-3)
      if (score > bestScore) [best, bestScore] = [{delimiter, quote}, score]
    }
  }
  return best
}
