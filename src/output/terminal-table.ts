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

/** Shows a table to a person. Its rows may arrive in pieces, and later pieces keep the columns of the first. */
export class TerminalTable {
  private readonly lineWidth: number
  private widths?: number[]

  constructor(lineWidth: number) {
    this.lineWidth = lineWidth || 80
  }

  formatRows(cells: string[][], areNumeric: boolean[]): string {
    if (cells.length === 0) return ''
    const isText = (column: number): boolean => !areNumeric[column]
    const rows = cells.map((row) =>
      row.map((cell, at) => (isText(at) ? printableLine(cell) : shortened(printableLine(cell)))),
    )
    const isFirst = !this.widths
    this.widths ??= columnWidths(rows)
    if (isFirst && rows.length <= MOST_PANEL_ROWS) return `${panels(rows, this.lineWidth, isText).join('\n\n')}\n`
    return `${aligned(rows, isText, this.widths)}\n`
  }
}
