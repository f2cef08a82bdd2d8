// Rows of a table that held.ts has fetched, which any thread can turn into a block.
import type {ParsedBlock} from '../block-builder.ts'
import {cellsOf, joinCells, spelledRun} from '../cells.ts'
import {blockOf, stretchesOf, type TypedJob} from '../columnar.ts'
import type {Floats, Texts, TypedColumn} from '../typed-columns.ts'
import {type Selection, typedRowsOf} from './selection.ts'
import type {Batch} from './vectors.ts'

/** The rows `bounds[0]` up to `bounds[1]`, of batches that start at `firstRow`. */
export interface HeldPiece {
  format: 'held'
  blockCount: 1
  bounds: number[]
  selection: Selection
  /** The columns of the batches that make the carried cells: each is numbers, or cells of CSV. */
  carried: number[]
  batches: Batch[]
  firstRow: number
  sizeBytes: number
}

function recordsOf(columns: TypedColumn[], rowCount: number): Texts {
  const runs: (Texts | Floats[])[] = []
  for (const column of columns) {
    const last = runs.at(-1)
    if (column.kind === 'texts') runs.push(column)
    else if (Array.isArray(last)) last.push(column.values)
    else runs.push([column.values])
  }
  return joinCells(
    runs.map((run) => (Array.isArray(run) ? spelledRun(run, rowCount) : cellsOf(run))),
    rowCount,
  )
}

export function parseHeld(
  {bounds: [start, end], selection, carried, batches, firstRow}: HeldPiece,
  job: TypedJob,
): ParsedBlock {
  const rows = batches.map((batch) => {
    const columns = carried.map((index) => batch.columns[index])
    return {
      ...typedRowsOf(batch, selection, job),
      carried: carried.length > 0 ? recordsOf(columns, batch.rowCount) : undefined,
    }
  })
  return blockOf(job, stretchesOf(rows, start - firstRow, end - firstRow), start, end, end - start)
}
