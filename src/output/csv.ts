import type {Write} from './sink.ts'

/** Quotes a cell where it would not read back equal. Readers trim unquoted cells, and guess at other delimiters. */
export function csvCell(text: string): string {
  return /[",;|\t\r\n]|^\s|\s$/.test(text) ? `"${text.replaceAll('"', '""')}"` : text
}

export function csvLine(cells: readonly (string | number)[]): string {
  // An empty line would be no record at all.
  return `${cells.map((cell) => csvCell(String(cell))).join(',') || '""'}\n`
}

const CELL = /"(?:[^"]|"")*"|[^,\n]+/g

/** An apostrophe makes a spreadsheet show a cell as text. Numbers such as -1.5 need none. */
function guardedCell(cell: string): string {
  if (!/^"?(\s*[-+=@]|[\t\r])/.test(cell) || /^"?[-+][\d.,]+(e[-+]?\d+)?"?$/i.test(cell)) return cell
  return cell.startsWith('"') ? `"'${cell.slice(1)}` : `'${cell}`
}

/** Wraps a writer of whole CSV records, so that no cell can run as a formula in a spreadsheet. */
export function guardingFormulas(write: Write, isWanted: boolean | undefined): Write {
  return isWanted ? (data) => write(Buffer.from(data).toString().replace(CELL, guardedCell)) : write
}
