import {shortestDecimal} from '../../core/numbers.ts'
import type {Run} from '../../core/run.ts'
import {packed} from '../../formats/writing/cells.ts'
import type {TableOutput} from '../../formats/writing/table-output.ts'
import type {RowPiece} from '../../formats/writing/types.ts'
import {flattened} from './matrices.ts'
import type {KMeansModel} from './types.ts'

/** Exact, so dividing a whole number by one rounds as parsing the decimal would. */
const POWERS_OF_TEN = Array.from({length: 23}, (_, power) => Number(`1e${power}`))
const PIECE_VALUES = 2 ** 17

/** The shortest decimal within the rounding of an f32 of this `size`: 5.006 in place of 5.00600000381. */
export function shortDecimal(value: number, size: number): number {
  const tolerance = Math.min(0.5, size * 2 ** -24)
  const magnitude = Math.abs(value)
  // So many places are surely enough. Arithmetic is a hundred times faster than printing, and serves most values.
  let places = Math.ceil(-Math.log10(tolerance))
  if (!(places < POWERS_OF_TEN.length && magnitude * POWERS_OF_TEN[places] < 1e12 && magnitude < 1e6)) {
    return shortestDecimal(value, (short) => Math.abs(short - value) <= tolerance)
  }
  let shortest = magnitude
  for (; places >= 0; places--) {
    const short = Math.round(magnitude * POWERS_OF_TEN[places]) / POWERS_OF_TEN[places]
    if (Math.abs(short - magnitude) > tolerance) break
    shortest = short
  }
  return value < 0 ? -shortest : shortest
}

/** `cluster,size`, then the columns, with the digits that f32 rows justify. */
export function writeCentroids(output: TableOutput, model: KMeansModel, run: Run): Promise<void> {
  const {columns, centroids, narrowing, sizes} = model
  const width = columns.length
  const reaches = new Float64Array(width)
  for (const centroid of centroids) {
    for (let at = 0; at < width; at++)
      reaches[at] = Math.max(reaches[at], Math.abs(centroid[at] - narrowing[at].offset))
  }
  function* pieces(): Generator<RowPiece> {
    const pieceLength = Math.ceil(PIECE_VALUES / width)
    for (let start = 0; start < sizes.length; start += pieceLength) {
      run.progress({stage: 'writing', done: start, total: sizes.length, unit: 'centroids'})
      const rows = centroids.slice(start, start + pieceLength)
      const values = flattened(rows, Float64Array)
      for (let at = 0; at < values.length; at++) {
        values[at] = shortDecimal(values[at], Math.min(Math.abs(values[at]), reaches[at % width]))
      }
      const carried = packed(rows.map((_, row) => `${start + row},${sizes[start + row]}`))
      yield {recordCount: rows.length, dropped: new Uint32Array(), carried, values: [values]}
    }
  }
  const carried = ['cluster', 'size'].map((name) => ({name, isNumeric: true, type: 'BIGINT'}))
  return output.write({carried, results: [{kind: 'number', names: columns}], na: []}, pieces(), run)
}
