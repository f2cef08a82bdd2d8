import {shortestDecimal} from '../../core/numbers.ts'
import type {Run} from '../../core/run.ts'
import {packed} from '../../formats/writing/cells.ts'
import type {TableOutput} from '../../formats/writing/table-output.ts'
import type {RowPiece} from '../../formats/writing/types.ts'
import {flattened} from './matrices.ts'
import type {KMeansModel} from './types.ts'

const MOST_PLACES = 22
/** Exact, so dividing a whole number by one rounds as parsing the decimal would. */
const POWERS_OF_TEN = Float64Array.from({length: MOST_PLACES + 1}, (_, power) => Number(`1e${power}`))
const PIECE_VALUES = 2 ** 17

const printedShort = (value: number, tolerance: number): number =>
  shortestDecimal(value, (short) => Math.abs(short - value) <= tolerance)

/**
 * Rounds f64[row][column] to the shortest decimals within the rounding of an f32 of their size, or of the column's reach:
 * 5.006 in place of 5.00600000381. Arithmetic is a hundred times faster than printing, and serves most values.
 */
export function shortenDecimals(values: Float64Array, reaches: Float64Array): void {
  for (
    let at = 0, column = 0, enough = 0;
    at < values.length;
    at++, column = column + 1 < reaches.length ? column + 1 : 0
  ) {
    const magnitude = Math.abs(values[at])
    const tolerance = (magnitude < reaches[column] ? magnitude : reaches[column]) * 2 ** -24
    // Places that are surely enough, sought from those of the value before.
    while (enough > 0 && tolerance * POWERS_OF_TEN[enough - 1] >= 0.6) enough--
    while (enough < MOST_PLACES && tolerance * POWERS_OF_TEN[enough] < 0.6) enough++
    if (enough === MOST_PLACES || magnitude >= 1e6 || magnitude * POWERS_OF_TEN[enough] >= 1e12) {
      values[at] = printedShort(values[at], Math.min(0.5, tolerance))
      continue
    }
    const sign = values[at] < 0 ? -1 : 1
    for (let places = enough; places >= 0; places--) {
      const short = Math.floor(magnitude * POWERS_OF_TEN[places] + 0.5) / POWERS_OF_TEN[places]
      if (Math.abs(short - magnitude) > tolerance) break
      values[at] = sign * short
    }
  }
}

function reachesOf({centroids, narrowing}: KMeansModel): Float64Array {
  const [offsets, reaches] = [Float64Array.from(narrowing, ({offset}) => offset), new Float64Array(narrowing.length)]
  for (const centroid of centroids) {
    for (let at = 0; at < offsets.length; at++) {
      const reach = Math.abs(centroid[at] - offsets[at])
      if (reach > reaches[at]) reaches[at] = reach
    }
  }
  return reaches
}

/** `cluster,size`, then the columns, with the digits that f32 rows justify. */
export function writeCentroids(output: TableOutput, model: KMeansModel, run: Run): Promise<void> {
  const {columns, centroids, sizes} = model
  const width = columns.length
  const reaches = reachesOf(model)
  function* pieces(): Generator<RowPiece> {
    const pieceLength = Math.ceil(PIECE_VALUES / width)
    for (let start = 0; start < sizes.length; start += pieceLength) {
      run.progress({stage: 'writing', done: start, total: sizes.length, unit: 'centroids'})
      const rows = centroids.slice(start, start + pieceLength)
      const values = flattened(rows, Float64Array)
      shortenDecimals(values, reaches)
      const carried = packed(rows.map((_, row) => `${start + row},${sizes[start + row]}`))
      yield {recordCount: rows.length, dropped: new Uint32Array(), carried, values: [values]}
    }
  }
  const carried = ['cluster', 'size'].map((name) => ({name, isNumeric: true, type: 'BIGINT'}))
  return output.write({carried, results: [{kind: 'number', names: columns}], na: []}, pieces(), run)
}
