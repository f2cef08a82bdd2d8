// Seeded tables for the k-means suites.
import {closeSync, existsSync, openSync, writeSync} from 'node:fs'
import {drawBelow} from '../src/core/random.ts'
import {Run} from '../src/core/run.ts'
import type {NumberField} from '../src/core/table.ts'
import {resolveColumns} from '../src/table/columns.ts'
import {openSource} from '../src/table/open.ts'
import {KDD_PATH} from './files/process.ts'

export interface Rows {
  values: Float32Array
  columnCount: number
}

export const rowCountOf = ({values, columnCount}: Rows): number => values.length / columnCount

export interface RowReader {
  rowCount: number
  columnCount: number
  rowAt(this: void, index: number): Float32Array
}

export const readerOf = (rows: Rows): RowReader => ({
  rowCount: rowCountOf(rows),
  columnCount: rows.columnCount,
  rowAt: (index) => rows.values.subarray(index * rows.columnCount, (index + 1) * rows.columnCount),
})

const BLOB_COUNT = 100
export const KDD_COLUMNS = '1,5,6,8-11,13-20,23-41'

/** Fills with numbers in [0, 1), from Marsaglia's xorshift128. */
function fillUniform(values: Float32Array, seed: number): Float32Array {
  let [x, y, z, w] = [123456789 ^ seed, 362436069, 521288629, 88675123]
  for (let at = -64; at < values.length; at++) {
    const t = x ^ (x << 11)
    x = y
    y = z
    z = w
    w = w ^ (w >>> 19) ^ t ^ (t >>> 8)
    if (at >= 0) values[at] = (w >>> 8) * 2 ** -24
  }
  return values
}

export const uniform = (rowCount: number, columnCount: number): Rows => ({
  values: fillUniform(new Float32Array(rowCount * columnCount), 1),
  columnCount,
})

/** Each row is one of the centres, plus Gaussian noise of each column's `spreads`. */
function scatter(rowCount: number, centres: Rows, spreads: Float32Array, centreOf: (row: number) => number): Rows {
  const {columnCount} = centres
  const pairs = fillUniform(new Float32Array(2 ** 17), 2)
  const normal = new Float32Array(2 ** 16).map(
    (_, at) => Math.sqrt(-2 * Math.log(1 - pairs[2 * at])) * Math.cos(2 * Math.PI * pairs[2 * at + 1]),
  )
  const {values} = uniform(rowCount, columnCount)
  for (let row = 0, at = 0; row < rowCount; row++) {
    const start = centreOf(row) * columnCount
    for (let column = 0; column < columnCount; column++, at++) {
      values[at] = centres.values[start + column] + spreads[column] * normal[(values[at] * 65536) | 0]
    }
  }
  return {values, columnCount}
}

/** Unit Gaussians around centres within ±10, as scikit-learn's make_blobs gives. */
export function blobs(rowCount: number, columnCount: number, isSorted: boolean, count = BLOB_COUNT): Rows {
  const values = fillUniform(new Float32Array(count * columnCount), 3).map((value) => 20 * value - 10)
  const places = fillUniform(new Float32Array(rowCount), 4)
  const centreOf = (row: number): number => Math.floor(count * (isSorted ? row / rowCount : places[row]))
  return scatter(rowCount, {values, columnCount}, new Float32Array(columnCount).fill(1), centreOf)
}

/** Uniform rows, of which a share is drawn into one tight group. Row 0 is always of that group. */
export function skewed(rowCount: number, columnCount: number, share: number): Rows {
  const rows = uniform(rowCount, columnCount)
  const places = fillUniform(new Float32Array(rowCount), 5).fill(0, 0, 1)
  for (let row = 0; row < rowCount; row++) {
    if (places[row] >= share) continue
    for (let at = row * columnCount; at < (row + 1) * columnCount; at++) rows.values[at] = 0.1 * rows.values[at] - 0.2
  }
  return rows
}

export const hasKdd = (): boolean => existsSync(KDD_PATH)

/** KDD Cup 1999's continuous columns. */
export async function kdd(): Promise<Rows> {
  const source = await openSource(KDD_PATH, {}, new Run(), {reads: 'once'})
  const fields = resolveColumns(KDD_COLUMNS, source.schema, '--columns').map(
    (column): NumberField => ({kind: 'number', column, offset: 0, scale: 1, missing: 'error'}),
  )
  const blocks: Uint8Array[] = []
  for await (const {cells} of source.read({fields})) blocks.push(new Uint8Array(cells.buffer, 0, cells.byteLength))
  await source.close()
  return {values: new Float32Array(new Uint8Array(Buffer.concat(blocks)).buffer), columnCount: fields.length}
}

export function standardized(rows: Rows): Rows {
  const {values, columnCount} = rows
  const [means, squares] = [new Float64Array(columnCount), new Float64Array(columnCount)]
  const rowCount = rowCountOf(rows)
  for (let at = 0; at < values.length; at++) means[at % columnCount] += values[at] / rowCount
  for (let at = 0; at < values.length; at++) squares[at % columnCount] += (values[at] - means[at % columnCount]) ** 2
  const spreads = squares.map((sum) => Math.sqrt(sum / rowCount) || 1)
  return {values: values.map((value, at) => (value - means[at % columnCount]) / spreads[at % columnCount]), columnCount}
}

/** Standardized rows, repeated with noise of 1% of each column's spread. */
export const inflated = (rows: Rows, rowCount: number): Rows =>
  scatter(rowCount, rows, new Float32Array(rows.columnCount).fill(0.01), (row) => row % rowCountOf(rows))

/** k distinct rows: row 0, then random ones among those that `accepts`. */
export function startingRows(
  {rowCount, columnCount, rowAt}: RowReader,
  k: number,
  accepts: (row: Float32Array) => boolean = () => true,
): Float32Array {
  const start = new Float32Array(k * columnCount)
  const seen = new Set<string>()
  for (let draw = 0; seen.size < k; draw++) {
    const row = rowAt(draw === 0 ? 0 : drawBelow(rowCount, k, draw))
    const key = row.subarray(0, 40).join()
    if (seen.has(key) || (draw > 0 && !accepts(row))) continue
    start.set(row, seen.size * columnCount)
    seen.add(key)
  }
  return start
}

/** The raw bytes, for a peer. */
export function writeValues(path: string, values: Float32Array | Float64Array, header = ''): string {
  const file = openSync(path, 'w')
  writeSync(file, header, null, 'latin1')
  for (let at = 0; at < values.length; at += 2 ** 26) writeSync(file, values.subarray(at, at + 2 ** 26))
  closeSync(file)
  return path
}

export const NPY_HEADER_BYTES = 128

export function writeNpy(path: string, rows: Rows): string {
  const fields = `{'descr': '<f4', 'fortran_order': False, 'shape': (${rowCountOf(rows)}, ${rows.columnCount}), }`
  const start = `\x93NUMPY\x01\0${String.fromCharCode(NPY_HEADER_BYTES - 10)}\0`
  return writeValues(path, rows.values, `${(start + fields).padEnd(NPY_HEADER_BYTES - 1)}\n`)
}
