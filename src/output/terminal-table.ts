import {parse} from 'csv-parse/sync'
import {printableLine} from '../core/terminal-text.ts'
import {aligned, columnWidths, panels} from './aligned-text.ts'

/** A longer table is not cut into panels, because its rows could no longer be followed. */
const MOST_PANEL_ROWS = 100
const SIGNIFICANT_DIGITS = 6

const isNumber = (cell: string): boolean => /^-?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(cell)

/** Shortens a long fraction, but keeps two decimals, so that a timestamp loses nothing. */
function shortened(cell: string): string {
  if (!isNumber(cell) || !/\.\d{6}/.test(cell)) return cell
  const wholeDigits = Math.floor(Math.log10(Math.abs(Number(cell)) || 1)) + 1
  return String(Number(Number(cell).toPrecision(Math.min(17, Math.max(SIGNIFICANT_DIGITS, wholeDigits + 2)))))
}

/** Shows CSV to a person. It may arrive in pieces, each of whole records; later pieces keep the columns of the first. */
export class TerminalTable {
  private readonly lineWidth: number
  private layout?: {widths: number[]; isText: (column: number) => boolean}

  constructor(lineWidth: number) {
    this.lineWidth = lineWidth || 80
  }

  format(csv: string | Uint8Array): string {
    const records: string[][] = parse(Buffer.from(csv), {relax_column_count: true, relax_quotes: true})
    const rows = records.map((record) => record.map((cell) => shortened(printableLine(cell))))
    if (rows.length === 0) return ''
    if (!this.layout) {
      const texts = rows[0].map((_, column) => rows.slice(1).some((row) => row[column] && !isNumber(row[column])))
      this.layout = {widths: columnWidths(rows), isText: (column) => texts[column]}
      if (rows.length <= MOST_PANEL_ROWS) return `${panels(rows, this.lineWidth, this.layout.isText).join('\n\n')}\n`
    }
    return `${aligned(rows, this.layout.isText, this.layout.widths)}\n`
  }
}
