import type {StepOptions} from './steps.ts'

/** How to read a file, and what to do to its rows first. Whatever is left out is guessed. */
export interface FormatOptions extends StepOptions {
  delimiter?: string
  /** A character, `none`, or `backslash` for a `"` that is escaped as `\"`. */
  quote?: string
  header?: boolean
  skip?: number
  decimal?: string
  encoding?: string
  onBadRow?: 'error' | 'skip'
  /** Cell texts that mean "missing". */
  na?: string[]
  /** Names for the columns, in place of the header's. */
  names?: string[]
  /** A first row that holds all of these is a header, even if they are numbers. Prediction takes them from the model. */
  knownNames?: string[]
}

/** Rows that are already in memory, row-major. NaN is a missing cell. */
export interface Matrix {
  values: Float32Array | Float64Array
  columnCount: number
  columnNames?: string[]
}

/** A row's cells in order, or a record of them by name. Null, undefined and NaN are missing. */
export type Row = ArrayLike<unknown> | object

/**
 * Paths, folders, globs or `-`, where no path at all means stdin. Or rows in memory, a file's bytes, or a stream of
 * rows or of bytes.
 */
export type Input = string | readonly string[] | Matrix | Uint8Array | Iterable<Row> | AsyncIterable<Row | string>

export const isPaths = (input: unknown): input is string | readonly string[] =>
  typeof input === 'string' || (Array.isArray(input) && input.every((item) => typeof item === 'string'))

/** A number is stored as fround((x − offset) × scale), so that timestamps keep their digits and tiny values their size. */
export interface Narrowing {
  offset: number
  /** A power of two; 1 for all but columns near the lower end of f32. */
  scale: number
  /** What to read again with, should the offset cost a later cell its digits. No offset by default. */
  fallback?: Narrowing
  /** It merges many values of the first rows, which draws a warning. */
  isCoarse?: boolean
  /** The first rows hold only zeros, so later ones may set the scale. */
  isScaleOpen?: boolean
}

/** What the head of the input shows of one column. */
export interface Column {
  name: string
  kind: 'number' | 'text' | 'date' | 'vector'
  /** DuckDB's name for the type that the files declare, such as `BIGINT` or `FLOAT[]`. Absent for text, and where they differ. */
  type?: string
  /** For a place of a vector, such as `embedding[3]`: the vector's position. Places follow all whole columns, in order. */
  placeOf?: number
  /** It comes from the names of the files' folders, such as `year=2024`. */
  isInPath?: boolean
  /** pandas saved its index here. */
  isIndex?: boolean
  /** Named like an ID, or an unnamed row counter. */
  isIdentifier: boolean
  /** Its cells are mostly several words long, and seldom recur. */
  isFreeText?: boolean
  /** A text column of true and false, which a number field reads as 1 and 0. */
  isBoolean?: boolean
  /** A column of numbers such as 00501, which steps take for codes. */
  hasLeadingZeros?: boolean
  /** No row of the input has a value. */
  isEmpty?: boolean
  /** Distinct present cells over the head's `Schema.headRowCount` rows: 1 where none is missing or recurs. */
  distinctShare: number
  narrowing: Narrowing
}

export interface Schema {
  columns: Column[]
  hasHeader: boolean
  headRowCount: number
  /** From the size of the input and the length of its first rows. Infinity for a pipe that is still open. */
  estimatedRowCount: number
}

export interface NumberField extends Narrowing {
  kind: 'number'
  /** Position in `Schema.columns`. */
  column: number
  /** For a missing cell: fail, drop the row, store NaN, or store this number (in the file's own units). */
  missing: 'error' | 'drop' | 'keep' | number
  /** A negative cell is bad input (weights, counts). */
  nonNegative?: boolean
}

export interface TextField {
  kind: 'text'
  column: number
  missing: 'error' | 'drop' | 'keep'
  /** These texts get the first codes, in this order, in every block. */
  known?: string[]
  /** Store `known.length` for every other text, in place of growing the dictionary. */
  closed?: boolean
  /** Free text, for a stream only: the cell is a place among the block's `passages`, and the slot has no dictionary. */
  isPassage?: boolean
}

export type Field = NumberField | TextField

/** Which cells of a table to store, and how. Field i fills slot i of each row. */
export interface LoadPlan {
  fields: Field[]
  /** Divide the first so many slots of each row by their Euclidean length, in f64, before narrowing. */
  normalizedSlotCount?: number
  /** The narrowing comes from a model: keep it even where it costs a cell digits. */
  fixedNarrowing?: boolean
  /** The cure to print for an empty cell, such as the flag that would help. */
  missingCure?: string
  /** Columns to copy through to output by row. */
  carry?: number[]
  /** Carry numbers with a decimal point and no thousands marks, and the user's own missing cells as NA. */
  respells?: boolean
  /** For output with types: from a format with types, carry NaN as `nan`, and quote every present cell that is no number. */
  carriesTypes?: boolean
  /** About the most rows that a block should hold, where each row gives a wide result. */
  maxBlockRowCount?: number
}

/** One slot's range in stored units (Infinity and −Infinity where it has no value), and its NaN count. */
export interface SlotSummary {
  min: number
  max: number
  missingCount: number
}

/** The same for a block, by slot. Objects would take a wide table longer to pass between threads than to parse. */
export interface BlockSummaries {
  mins: Float32Array
  maxes: Float32Array
  missingCounts: Uint32Array
}

/** Cells copied through, as CSV: record r is bytes ends[r − 1] to ends[r], with no line end. Dropped records too. */
export interface CarriedCells {
  bytes: Uint8Array
  ends: Uint32Array
}

/** Texts in UTF-8, end to end: text i is bytes ends[i − 1] to ends[i]. */
export interface PackedTexts {
  bytes: Uint8Array
  ends: Uint32Array
}

/** Plain rows that lie end to end in a file, and what turns them into cells. All are finite. */
export interface RowsInFile {
  /** As the user named it, its absolute path, and how it was when the rows were checked. */
  file: {path: string; handle: string; sizeBytes: number; modifiedMs?: number}
  position: number
  /** Little-endian f16, or else f32. */
  isHalf: boolean
  /** By row: a cell is fround(item / length), unless the length is 0. */
  lengths?: Float64Array
  /** By slot: a cell is item − offset, which is exact. */
  offsets?: Float32Array
}

/** What a backend needs of a block. */
export interface BlockRows {
  /** Rises with the input's order, and is the same whenever the same table is cut in the same way. */
  id: number
  rowCount: number
  /** f32[rowCount][width] in an ArrayBuffer of its own. A text slot holds its code as a float; NaN is a missing cell. */
  cells: Float32Array
  /** Where this is given, `cells` is empty. */
  inFile?: RowsInFile
  /** By slot: the texts that this block's codes stand for, or null for numbers. */
  dictionaries: (string[] | null)[]
  /** The cells of all the fields that are `isPassage`. */
  passages?: PackedTexts
}

/** Consecutive records of one file. */
export interface Block extends BlockRows {
  fileIndex: number
  summaries: BlockSummaries
  /** The positions, among this block's records, of those that were dropped or skipped and so have no row. Ascending. */
  dropped: Uint32Array
  carried?: CarriedCells
}
