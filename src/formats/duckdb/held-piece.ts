// Rows of a table that held.ts has fetched, which any thread can turn into a block.
import type {ParsedBlock} from '../block-builder.ts'
import {blockOf, stretchesOf, type TypedJob} from '../columnar.ts'
import {type Selection, typedRowsOf} from './selection.ts'
import type {Batch} from './vectors.ts'

/** The rows `bounds[0]` up to `bounds[1]`, of batches that start at `firstRow`. */
export interface HeldPiece {
  format: 'held'
  blockCount: 1
  bounds: number[]
  selection: Selection
  batches: Batch[]
  firstRow: number
  sizeBytes: number
}

export function parseHeld({bounds: [start, end], selection, batches, firstRow}: HeldPiece, job: TypedJob): ParsedBlock {
  const rows = batches.map((batch) => typedRowsOf(batch, selection, job))
  return blockOf(job, stretchesOf(rows, start - firstRow, end - firstRow), start, end, end - start)
}
