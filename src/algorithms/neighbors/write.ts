import type {Dataset} from '../../core/fleet.ts'
import type {Run} from '../../core/run.ts'
import type {CarriedCells, Schema} from '../../core/table.ts'
import {recordAt} from '../../formats/writing/cells.ts'
import {carriedColumn} from '../../formats/writing/columns.ts'
import type {TableOutput} from '../../formats/writing/table-output.ts'
import type {OutputColumn, Result, RowPiece} from '../../formats/writing/types.ts'
import {pointsMap} from '../../primitives/neighbors/passes.ts'
import {wholeColumns} from '../../table/columns.ts'
import type {BothRecords, Pairs} from './pairs.ts'

const NO_RECORDS = new Uint32Array()
const COMMA = 44

/** What a pair's line holds. */
export interface PairLayout {
  /** The names of the whole numbers, by their field. */
  numbers: Partial<Record<'rows' | 'ranks' | 'neighbors', string>>
  /** The kept columns of the query, and of the row that it found. */
  askingColumns: OutputColumn[]
  foundColumns: OutputColumn[]
  na?: readonly string[]
}

/** Each record is `partCount` parts, with commas between. */
function joinCells(
  recordCount: number,
  partCount: number,
  partOf: (record: number, part: number) => Uint8Array,
): CarriedCells {
  const ends = new Uint32Array(recordCount)
  let [bytes, end] = [new Uint8Array(2 ** 16), 0]
  for (let record = 0; record < recordCount; record++) {
    for (let at = 0; at < partCount; at++) {
      const part = partOf(record, at)
      if (end + part.length >= bytes.length) {
        const full = bytes
        bytes = new Uint8Array(2 * (end + part.length + 1))
        bytes.set(full)
      }
      if (at > 0) bytes[end++] = COMMA
      bytes.set(part, end)
      end += part.length
    }
    ends[record] = end
  }
  return {bytes: bytes.slice(0, end), ends}
}

/** Kept cells may be long texts, and stand in many lines. */
const MAX_CARRYING_LINES = 2 ** 14

export function writePairs(
  output: TableOutput,
  found: AsyncIterable<Pairs>,
  layout: PairLayout,
  records: BothRecords,
  run: Run,
): Promise<void> {
  const {askingColumns, foundColumns, na} = layout
  const numbers = Object.entries(layout.numbers) as ['rows' | 'ranks' | 'neighbors', string][]
  const sides = [
    ...(askingColumns.length > 0 ? [{field: 'rows' as const, ...records.asking}] : []),
    ...(foundColumns.length > 0 ? [{field: 'neighbors' as const, ...records.found}] : []),
  ]
  async function* pieces(): AsyncGenerator<RowPiece> {
    for await (const pairs of found) {
      const size = sides.length > 0 ? MAX_CARRYING_LINES : pairs.rows.length
      for (let first = 0; first < pairs.rows.length; first += size) {
        const values = [...numbers.map(([field]) => pairs[field]), pairs.distances].map((all) =>
          all.slice(first, first + size),
        )
        const recordCount = values[0].length
        const cellsOf = (line: number, side: number): Uint8Array =>
          sides[side].cellsOf(pairs[sides[side].field][first + line])
        yield {
          recordCount,
          dropped: NO_RECORDS,
          values,
          carried: sides.length > 0 ? joinCells(recordCount, sides.length, cellsOf) : undefined,
        }
      }
    }
  }
  const results: Result[] = [
    ...numbers.map(([, name]): Result => ({kind: 'integer', name})),
    {kind: 'number', names: ['distance'], digits: 7},
  ]
  return output.write({carried: [...askingColumns, ...foundColumns], results, na}, pieces(), run)
}

/** The input without these records, which rise. */
export function writeOthers(
  output: TableOutput,
  rows: Dataset,
  schema: Schema,
  unwanted: Uint32Array,
  na: PairLayout['na'],
  run: Run,
): Promise<void> {
  const columns = wholeColumns(schema)
  async function* pieces(): AsyncGenerator<RowPiece> {
    let [record, next] = [0, 0]
    for await (const {carried} of rows.map(pointsMap, {}, output.carry(schema, columns))) {
      const kept: number[] = []
      for (let at = 0; carried && at < carried.ends.length; at++, record++) {
        if (unwanted[next] === record) next++
        else kept.push(at)
      }
      if (!carried || kept.length === 0) continue
      yield {
        recordCount: kept.length,
        dropped: NO_RECORDS,
        values: [],
        carried: joinCells(kept.length, 1, (at) => recordAt(carried, kept[at])),
      }
    }
  }
  const carried = columns.map((column) => carriedColumn(schema.columns[column]))
  return output.write({carried, results: [], na, hasHeader: schema.hasHeader}, pieces(), run)
}
