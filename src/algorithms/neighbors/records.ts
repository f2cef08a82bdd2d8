// A search counts the rows that were loaded. Its output counts the input's records, dropped ones too, and may show their cells.
import type {Carry, Dataset} from '../../core/fleet.ts'
import type {CarriedCells} from '../../core/table.ts'
import {recordAt} from '../../formats/writing/cells.ts'
import {pointsMap} from '../../primitives/neighbors/passes.ts'
import {binOf} from '../../primitives/quantiles/keys.ts'

export interface Records {
  numberOf(this: void, row: number): number
  /** As CSV. */
  cellsOf(this: void, record: number): Uint8Array
}

/** The carried cells of the whole table stay in memory, because any row can be a neighbour. */
export async function readRecords(rows: Dataset, carry?: Carry): Promise<Records> {
  const rowsBeforeDrops: number[] = []
  const blocks: {first: number; cells: CarriedCells}[] = []
  if (carry?.carry || rows.droppedCount > 0) {
    let first = 0
    for await (const {rowCount, dropped, carried} of rows.map(pointsMap, {}, carry)) {
      for (const record of dropped) rowsBeforeDrops.push(first + record - rowsBeforeDrops.length)
      if (carried) blocks.push({first, cells: carried})
      first += rowCount + dropped.length
    }
  }
  const drops = Uint32Array.from(rowsBeforeDrops)
  const starts = Uint32Array.from(blocks, ({first}) => first)
  return {
    numberOf: (row) => row + binOf(row + 1, drops),
    cellsOf(record) {
      const {first, cells} = blocks[binOf(record + 1, starts) - 1]
      return recordAt(cells, record - first)
    },
  }
}
