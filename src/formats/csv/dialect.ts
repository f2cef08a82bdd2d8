// How a text is written, as plain data that goes with each of its pieces.
import type {Column} from '../../core/table.ts'
import type {NumberStyle} from './numbers.ts'

export interface Punctuation {
  /** One ASCII character, or `blanks` for runs of spaces and tabs, or `tabs` for runs of tabs. */
  delimiter: string
  /** One ASCII character, with a backslash in front if that escapes it. Empty for none. */
  quote: string
}

/** What tells the table's rows from other records. */
export interface RowShape extends Punctuation {
  columnCount: number
  /** Those that hold numbers in the first rows. */
  numericColumns: number[]
  na?: string[]
  /** To know it when it comes again: its cells, and its first eight bytes as Latin-1. */
  header?: {cells: string[]; start: string}
  /** The characters that may open a comment, since none of the first rows starts with them. */
  commentMarks: string
  /** What the user did not name may be read otherwise in a single record. */
  isGuessed: {delimiter: boolean; quote: boolean; encoding: boolean}
}

export interface Dialect extends RowShape {
  style: NumberStyle
  /** Absent where the text has been ASCII so far. */
  encoding?: string
}

export interface TextHead {
  dialect: Dialect
  names?: string[]
  /** Where the text declares them, as ARFF does. */
  kinds?: Column['kind'][]
  /** The well-formed ones among the first rows. */
  rows: string[][]
  /** Counts bad rows too. */
  recordCount: number
  skippedLineCount: number
  /** Where the first row starts and the head's last one ends, in bytes of text. */
  dataStart: number
  dataEnd: number
  firstLine: number
  /** Known where the text ended within the head. */
  sizeBytes?: number
}
