// For commands that pass a table on with no job: cells as f64 or as text, with the gaps kept.

import type {Field, Schema} from '../core/table.ts'
import type {SourceBlock} from '../formats/source.ts'

export const exactField = (schema: Schema, column: number): Field =>
  schema.columns[column].kind === 'number'
    ? {kind: 'number', column, missing: 'keep', offset: 0, scale: 1}
    : {kind: 'text', column, missing: 'keep'}

/** The carried cells of the records that became rows. */
export function* keptRecords({carried, dropped}: SourceBlock): Generator<Uint8Array> {
  if (!carried) return
  for (let record = 0, droppedCount = 0; record < carried.ends.length; record++) {
    if (dropped[droppedCount] === record) droppedCount++
    else yield carried.bytes.subarray(record === 0 ? 0 : carried.ends[record - 1], carried.ends[record])
  }
}
