// A table's first rows, from which its schema is taken.
import type {Column} from '../core/table.ts'

/** NaN is a missing cell, and Infinity one that is meant as a number but cannot be read as one. */
export type HeadCell = number | string

/** A list of numbers may turn out to be a vector. */
export type HeadRow = (HeadCell | number[])[]

/** What a format with types says of a column. */
export type Declared = Partial<Pick<Column, 'kind' | 'type' | 'isIndex' | 'hasLeadingZeros'>>

export interface ColumnHead extends Declared, Pick<Column, 'placeOf' | 'isInPath'> {
  name: string
  /** The header has an empty cell for it. */
  isUnnamed: boolean
  cells: HeadCell[]
}
