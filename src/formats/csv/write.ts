import {csvCell, csvLine} from '../../output/csv.ts'
import {shapeOf} from '../writing/cells.ts'
import type {Destination} from '../writing/destination.ts'
import type {Pieces, TableLayout} from '../writing/types.ts'
import {restyled, type TextStyle} from './write-style.ts'

/** Each write is whole records. */
export async function writeText(
  {write, encoders}: Destination,
  {columns, results, hasHeader}: TableLayout,
  pieces: Pieces,
  style: TextStyle,
): Promise<void> {
  const shapes = results.map((result) => shapeOf(result, csvCell))
  // The header waits for the first rows, so that input which fails at once prints nothing.
  let header = hasHeader ? restyled(Buffer.from(csvLine(columns.map(({name}) => name))), style) : undefined
  await encoders.each(
    pieces,
    (piece) => ({to: 'text', piece, shapes, style}),
    async ({bytes}) => {
      await write(header ? Buffer.concat([header, bytes]) : bytes)
      header = undefined
    },
  )
  if (header) await write(header)
}
