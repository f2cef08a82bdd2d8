import {countOf} from '../../core/terminal-text.ts'
import type {Complaint} from '../faults.ts'
import {MAX_COLUMN_COUNT, MAX_RECORD_BYTES} from '../limits.ts'

export const OPEN_QUOTE: Complaint = {
  code: 'open-quote',
  text: 'a quote opens a cell here and does not close at the end of one.',
  cure: 'Close the quote, and double each quote inside the cell. Or pass --on-bad-row skip.',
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

export const wrongWidth = (cellCount: number, columnCount: number): Complaint =>
  cellCount > MAX_COLUMN_COUNT
    ? TOO_WIDE
    : {
        code: 'bad-row',
        text: `this row has ${countOf(cellCount, 'cell')}, but the table has ${countOf(columnCount, 'column')}.`,
        cure: 'Correct the row, or pass --on-bad-row skip. If the table was misread, give --delimiter or --skip.',
      }
