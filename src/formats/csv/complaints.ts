import {countOf} from '../../core/terminal-text.ts'
import type {Complaint, Remark} from '../faults.ts'
import {MAX_COLUMN_COUNT, MAX_RECORD_BYTES} from '../limits.ts'
import {Split} from './splitter.ts'

const OPEN_QUOTE: Complaint = {
  code: 'open-quote',
  text: 'a quote opens a cell here and does not close at the end of one.',
  cure: 'Close the quote, and double each quote inside the cell. If quotes are plain text, pass --quote none, and if a backslash escapes them, --quote backslash. Or pass --on-bad-row skip.',
}

export const TOO_LONG: Complaint = {
  code: 'limit',
  text: `this row is longer than the limit of ${MAX_RECORD_BYTES / 2 ** 20} MiB.`,
  cure: 'Check that the file is a table with line ends, and its --encoding.',
}

export const TOO_WIDE: Complaint = {
  code: 'limit',
  text: `this row has more than the limit of ${countOf(MAX_COLUMN_COUNT, 'column')}.`,
  cure: 'Check --delimiter and the line ends, or save fewer columns.',
}

export const NOT_UTF8: Complaint = {
  code: 'bad-encoding',
  text: 'this line is not valid UTF-8.',
  cure: 'Leave out --encoding, or give the right one, such as --encoding windows-1252.',
}

export const MIXED_ENCODINGS: Remark = {
  code: 'bad-encoding',
  text: 'this line is not UTF-8 like those above, so some of its letters are lost. Save the file in one encoding, or name it with --encoding.',
  isWarning: true,
}

/** About a record that is no row, from the scanner's `splitState` and `cellCount`. */
export function badRecord(state: number, cellCount: number, columnCount: number): Complaint {
  if (state === Split.openQuote) return OPEN_QUOTE
  if (state === Split.tooLong) return TOO_LONG
  if (cellCount > MAX_COLUMN_COUNT) return TOO_WIDE
  return {
    code: 'bad-row',
    text: `this row has ${countOf(cellCount, 'cell')}, but the table has ${countOf(columnCount, 'column')}.`,
    cure: 'Correct the row, or pass --on-bad-row skip. If the table was misread, give --delimiter, --quote or --skip.',
  }
}
