import {UserError} from '../../core/errors.ts'
import {looksNumeric} from './numbers.ts'
import {fits, takeSample, usualWidth} from './sample.ts'
import type {Delimiter, Splitter} from './splitter.ts'

const NAMED: Record<string, Delimiter> = {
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

export function namedDelimiter(text: string): Delimiter {
  if (Object.hasOwn(NAMED, text)) return NAMED[text]
  if (isDelimiter(text)) return text
  throw new UserError(`--delimiter cannot be "${text}".`, {
    code: 'bad-flag',
    cure: 'Give one ASCII character other than a quote or a digit, or tab, tabs (runs of them) or blanks.',
  })
}

/** With the bytes that a text must hold for each to be worth a try. A tie goes to the earlier. */
const CANDIDATES: [Delimiter, string][] = [
  ['\t', '\t'],
  [';', ';'],
  [',', ','],
  ['|', '|'],
  ['tabs', '\t\t'],
  ['blanks', ' '],
]

const SAMPLE_RECORD_COUNT = 128
const SAMPLE_CELL_COUNT = 1 << 14

/** Higher for more rows of one width, and for cells that come out as numbers and hold no other delimiter. */
function scoreOf(splitter: Splitter, from: number, delimiter: Delimiter): number {
  const {records} = takeSample(splitter.use(delimiter), from, SAMPLE_RECORD_COUNT, SAMPLE_CELL_COUNT)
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

export function guessDelimiter(splitter: Splitter, from: number): Delimiter {
  const text = splitter.workspace.bytes.subarray(from, Math.min(splitter.end, from + (1 << 18)))
  const present = CANDIDATES.filter(([, sign]) => text.includes(sign)).map(([delimiter]) => delimiter)
  if (present.length === 1 && present[0] === ',') return ','
  let [best, bestScore] = [',', 0]
  for (const delimiter of present) {
    const score = scoreOf(splitter, from, delimiter)
    if (score > bestScore) [best, bestScore] = [delimiter, score]
  }
  return best
}
