// A step that needs all the rows. Blocks add theirs to a pile, which one query then finishes.
import type {Groups, Spooling, SqlColumn} from '../../core/stages.ts'
import {storedType} from './layers.ts'

/** What a query selects a pile's rows from, and its parts of groups. One of them is there. */
export interface Gathered {
  rows?: string
  merged?: string
  rowCount: number
  sizeBytes: number
}

/** For aggregates that do not merge. */
export interface Slicing {
  keys: string[]
  callCount: number
  /** The calls whose state grows with the rows of a group. */
  holdingCount: number
  /** Some call needs its rows in the input's order, which only a single thread keeps. */
  isSerial: boolean
}

export interface Gathering {
  spooling: Spooling
  /** Selects the result's columns, in order, and its rows, in order. */
  finish(this: void, gathered: Pick<Gathered, 'rows' | 'merged'>): string
  slicing?: Slicing
  columns: {name: string; isLoose: boolean}[]
  /** They are those that it was given. */
  keepsColumns?: boolean
  reads: string[]
  /** No block need be read once there are so many rows. */
  enoughRowCount?: number
}

/** Among `rows`: the input's order. */
export const ORDER_COLUMN = '"#order"'

export const storing = (columns: readonly SqlColumn[]): string =>
  columns.map(({id, type}) => `${id}::${storedType(type)} AS ${id}`).join()

export const restoring = (columns: readonly SqlColumn[]): string =>
  columns.map(({id, type}) => `${id}::${type} AS ${id}`).join()

/** Rows that are each a group, or a part of one. */
export function partsSql({select}: Groups, {rows, merged}: Pick<Gathered, 'rows' | 'merged'>): string {
  const parts = [rows && `SELECT ${select} FROM ${rows} GROUP BY ALL`, merged && `FROM ${merged}`]
  return `(${parts.filter(Boolean).join(' UNION ALL ')})`
}
