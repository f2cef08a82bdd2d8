// A table for a person at a terminal, who gets its cells in place of its bytes.
import type {ShowRows} from '../../output/targets.ts'
import {cellsAt, namesOf, rounded} from './cells.ts'
import type {Pieces, Result, ResultValues, RowPiece, TableLayout} from './types.ts'

function resultCells(result: Result, values: ResultValues, row: number): string[] {
  if (result.kind === 'choice') return [result.texts[values[row]]]
  if (result.kind === 'integer') return [String(values[row])]
  const own = values.subarray(row * result.names.length, (row + 1) * result.names.length)
  return Array.from(own, (value) => (Number.isNaN(value) ? '' : String(rounded(value, result.digits))))
}

function rowsOf({recordCount, dropped, carried, values}: RowPiece, results: readonly Result[]): string[][] {
  const gaps = results.flatMap(namesOf).map(() => '')
  let row = 0
  return Array.from({length: recordCount}, (_, record) => {
    const isDropped = dropped[record - row] === record
    const cells = isDropped ? gaps : results.flatMap((result, index) => resultCells(result, values[index], row))
    if (!isDropped) row++
    return [...(carried ? cellsAt(carried, record) : []), ...cells]
  })
}

export async function showTable(
  show: ShowRows,
  {columns, results, hasHeader}: TableLayout,
  pieces: Pieces,
): Promise<void> {
  const areNumeric = columns.map(({isNumeric}) => isNumeric)
  let header = hasHeader ? [columns.map(({name}) => name)] : []
  for await (const piece of pieces) {
    await show([...header, ...rowsOf(piece, results)], areNumeric)
    header = []
  }
  if (header.length > 0) await show(header, areNumeric)
}
