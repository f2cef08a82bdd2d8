// For commands that pass a table on with no job: cells as f64 or as text, with the gaps kept.
import type {Block, CarriedCells, Field, Schema} from '../core/table.ts'
import {packed, recordAt} from '../formats/writing/cells.ts'

export const exactNumberField = (column: number): Field => ({
  kind: 'number',
  column,
  missing: 'keep',
  offset: 0,
  scale: 1,
})

export const exactField = (schema: Schema, column: number): Field =>
  schema.columns[column].kind === 'number' ? exactNumberField(column) : {kind: 'text', column, missing: 'keep'}

/** The carried cells of the records that became rows. */
export function keptCells({carried, dropped}: Pick<Block, 'carried' | 'dropped'>): CarriedCells | undefined {
  if (!carried || dropped.length === 0) return carried
  const isDropped = new Set(dropped)
  return packed(
    [...carried.ends.keys()].filter((record) => !isDropped.has(record)).map((record) => recordAt(carried, record)),
  )
}
