// What passes between a table's output, the writer of its format, and the threads that encode its rows.
import type {CarriedCells} from '../../core/table.ts'

export interface OutputColumn {
  name: string
  isNumeric: boolean
  /** As DuckDB names it. Absent for cells from a text file, whose type shows only once all are seen. */
  type?: string
  /** It is none of the input's, so its name gives way to theirs. */
  isAdded?: boolean
}

/** A job's answer for each row. */
export type Result =
  /** Whole numbers from 0. */
  | {kind: 'integer'; name: string}
  /** Each value is a position in `texts`. */
  | {kind: 'choice'; name: string; texts: readonly string[]}
  /** Values are [row][name]. NaN is a missing cell. `digits` rounds to so many significant ones. */
  | {kind: 'number'; names: readonly string[]; digits?: number}

export type ResultValues = Uint32Array | Float32Array | Float64Array

/** A result as threads need it. A choice's texts are CSV cells. */
export interface ResultShape {
  kind: Result['kind']
  width: number
  digits: number
  texts?: CarriedCells
}

/** Consecutive records: carried cells first, then results. */
export interface RowPiece {
  recordCount: number
  /** The records that have no values, as in `Block`. */
  dropped: Uint32Array
  carried?: CarriedCells
  /** By result. */
  values: ResultValues[]
}

export interface TableLayout {
  /** The carried columns, then those of the results. */
  columns: OutputColumn[]
  carriedCount: number
  results: Result[]
  hasHeader: boolean
  /** The carried cells that mean "missing". */
  missingTexts: readonly string[]
}

export type Pieces = AsyncIterable<RowPiece> | Iterable<RowPiece>
