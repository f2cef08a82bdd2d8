import type {MappedBlock} from '../core/fleet.ts'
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

export interface RowOutput<Output> {
  /** The names of the copied-through columns, then those of the results. */
  carriedNames: readonly string[]
  resultNames: readonly string[]
  /** One row's results as CSV cells joined by commas. */
  formatRow(output: Output, row: number): string
}

/** Writes one line for each input record. A record that has no row gets empty result cells. */
export async function writeByRow<Output>(
  blocks: AsyncIterable<MappedBlock<Output>>,
  layout: RowOutput<Output>,
  write: Write,
): Promise<void> {
  const names = [...layout.carriedNames, ...layout.resultNames]
  const noResult = names.length === 1 ? '""' : ','.repeat(layout.resultNames.length - 1)
  // The header waits for the first block, so that input which fails at once prints nothing.
  let text = csvLine(names)
  for await (const {rowCount, dropped, carried, output} of blocks) {
    const cells = carried && Buffer.from(carried.bytes.buffer, carried.bytes.byteOffset, carried.bytes.length)
    for (let record = 0, row = 0; record < rowCount + dropped.length; record++) {
      if (cells) text += `${cells.toString('utf8', carried.ends[record - 1] ?? 0, carried.ends[record])},`
      const hasRow = output !== undefined && dropped[record - row] !== record
      text += `${hasRow ? layout.formatRow(output, row++) : noResult}\n`
    }
    await write(text)
    text = ''
  }
  if (text) await write(text)
}
