// Numbers as people write them. The scanner reads the plain ones itself, and asks here about the rest.
import type {MissingCells} from '../missing.ts'

export interface NumberStyle {
  decimal: '.' | ','
  /** Whether the other mark, as in 1,234, is known to group thousands. 1,234.5 and 1 234 need no such knowledge. */
  groups: boolean
}

const GROUPED = {
  '.': /^[-+]?[1-9]\d{0,2}(?:([, '’\u00a0\u202f\u2009])\d{3}(?:\1\d{3})*|(?:,\d\d)+,\d{3})(?:\.\d*)?$/,
  ',': /^[-+]?[1-9]\d{0,2}([. '’\u00a0\u202f\u2009])\d{3}(?:\1\d{3})*(?:,\d*)?$/,
}
const AMBIGUOUS = /^[-+]?[1-9]\d{0,2}[.,]\d{3}$/
const INFINITE = /^[-+]?inf(inity)?$/i

/** NaN for a cell that is no number in this style. */
export function parseNumber(cell: string, {decimal, groups}: NumberStyle): number {
  // Number() reads blanks as 0.
  const plainValue = decimal === '.' ? Number(cell) : Number.NaN
  if (plainValue || cell === '0') return plainValue || 0
  const text = cell.charCodeAt(0) === 0x2212 ? `-${cell.slice(1)}` : cell
  const plain = decimal === '.' ? text : text.includes('.') ? '' : text.replace(',', '.')
  const value = plain.trim() === '' ? Number.NaN : Number(plain)
  if (!Number.isNaN(value)) return value
  if (INFINITE.test(text)) return text[0] === '-' ? -Infinity : Infinity
  if (!GROUPED[decimal].test(text) || (!groups && AMBIGUOUS.test(text))) return Number.NaN
  const [whole, fraction = ''] = text.split(decimal)
  return Number(`${whole.replace(/[^-\d]/g, '')}.${fraction}`)
}

export const isBoolean = (cell: string): boolean => /^(true|false)$/i.test(cell)

/** What a field of numbers makes of a text: NaN if it is missing, and Infinity if it is no number. */
export function cellNumber(text: string, style: NumberStyle, missing: MissingCells): number {
  const cell = text.trim()
  if (missing.hasGap(cell)) return Number.NaN
  const value = isBoolean(cell) ? Number(cell.length === 4) : parseNumber(cell, style)
  return Number.isNaN(value) ? Infinity : value
}

/** With a decimal point, no thousands marks and every digit kept. Any other cell stays as it is. */
export function plainNumber(cell: string, style: NumberStyle): string {
  if (!Number.isFinite(parseNumber(cell.trim(), style))) return cell
  const bare = cell.replace('\u2212', '-').replace(style.decimal === '.' ? /[,'’\s]/g : /[.'’\s]/g, '')
  return bare.replace(',', '.')
}

const POINT: NumberStyle = {decimal: '.', groups: true}
const COMMA: NumberStyle = {decimal: ',', groups: true}

/** In either style. */
export const looksNumeric = (cell: string): boolean =>
  !Number.isNaN(parseNumber(cell, POINT)) || !Number.isNaN(parseNumber(cell, COMMA))

export const isAmbiguous = (cell: string): boolean => AMBIGUOUS.test(cell)

/** Counts the cells that only one style can read, in the columns that hold numbers. */
function evidenceIn(rows: readonly string[][], isMissing: (cell: string) => boolean): Record<'.' | ',', number> {
  const total = {'.': 0, ',': 0}
  for (let column = 0; column < (rows[0]?.length ?? 0); column++) {
    let [points, commas, texts] = [0, 0, 0]
    for (let row = 0; row < rows.length; row++) {
      const cell = rows[row][column]
      if (!Number.isNaN(Number(cell))) points += Number(cell.includes('.') && !AMBIGUOUS.test(cell))
      else if (isMissing(cell) || AMBIGUOUS.test(cell)) continue
      else if (!Number.isNaN(parseNumber(cell, POINT))) points += Number(/[.,]/.test(cell))
      else if (!Number.isNaN(parseNumber(cell, COMMA))) commas++
      else if (++texts > rows.length / 4) break
    }
    if (texts > rows.length / 4) continue
    total['.'] += points
    total[','] += commas
  }
  return total
}

const EARLY_ROW_COUNT = 32

/** Undefined where no cell settles it. */
export function guessStyle(rows: readonly string[][], isMissing: (cell: string) => boolean): NumberStyle | undefined {
  // Where the first rows agree, a later cell in the other style is an error in any case.
  const early = evidenceIn(rows.slice(0, EARLY_ROW_COUNT), isMissing)
  const isPlain = early['.'] >= EARLY_ROW_COUNT && early[','] === 0
  const {'.': points, ',': commas} = isPlain ? early : evidenceIn(rows, isMissing)
  if (points + commas === 0) return undefined
  return {decimal: commas > points ? ',' : '.', groups: points === 0 || commas === 0}
}
