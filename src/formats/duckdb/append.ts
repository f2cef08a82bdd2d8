// Copies columns into a table of DuckDB's, a vector at a time.
import type {Appender, Vector} from '@duckdb/node-bindings'
import type {Numbers, Texts} from '../typed-columns.ts'
import type {DuckDb} from './library.ts'

const VECTOR_LENGTH = 2048
/** A string takes four words: its length, and then its bytes if they fit, or else a prefix and a pointer. */
const INLINE_BYTES = 12

const doubles = new Float64Array(VECTOR_LENGTH)
const words = new Uint32Array(4 * VECTOR_LENGTH)
const wordBytes = new Uint8Array(words.buffer)
const validity = new Uint8Array(VECTOR_LENGTH / 8)

/** Both return whether they cleared a bit of `validity`. */
function putNumbers(
  duckdb: DuckDb,
  vector: Vector,
  {values, start, step}: Numbers,
  top: number,
  count: number,
): boolean {
  let hasNulls = false
  for (let row = 0, at = start + top * step; row < count; row++, at += step) {
    doubles[row] = values[at]
    if (!Number.isNaN(doubles[row])) continue
    validity[row >> 3] &= ~(1 << (row & 7))
    hasNulls = true
  }
  duckdb.copy_data_to_vector(vector, 0, doubles.buffer, 0, 8 * count)
  return hasNulls
}

/** All the bytes go in as one string, into which the long cells then point. */
function putTexts(duckdb: DuckDb, vector: Vector, {bytes, ends, nulls}: Texts, top: number, count: number): boolean {
  const first = top === 0 ? 0 : ends[top - 1]
  duckdb.vector_assign_string_element_len(vector, 0, bytes.subarray(first, ends[top + count - 1]))
  const {buffer, byteOffset} = duckdb.vector_get_data(vector, 16)
  const [, , low, high] = new Uint32Array(buffer, byteOffset, 4)
  let hasNulls = false
  words.fill(0)
  for (let row = 0, start = first; row < count; start = ends[top + row++]) {
    const length = ends[top + row] - start
    const isInline = length <= INLINE_BYTES
    words[4 * row] = length
    for (let at = 0; at < (isInline ? length : 4); at++) wordBytes[16 * row + 4 + at] = bytes[start + at]
    if (!isInline) {
      words[4 * row + 2] = low + start - first
      words[4 * row + 3] = high + Number(low + start - first >= 2 ** 32)
    }
    if (!nulls?.[top + row]) continue
    validity[row >> 3] &= ~(1 << (row & 7))
    hasNulls = true
  }
  duckdb.copy_data_to_vector(vector, 0, words.buffer, 0, 16 * count)
  return hasNulls
}

/** The table's columns must be DOUBLE for numbers and VARCHAR for texts. */
export function appendColumns(
  duckdb: DuckDb,
  appender: Appender,
  columns: readonly (Numbers | Texts)[],
  rowCount: number,
): void {
  const chunk = duckdb.create_data_chunk(columns.map((_, index) => duckdb.appender_column_type(appender, index)))
  for (let top = 0; top < rowCount; top += VECTOR_LENGTH) {
    const count = Math.min(VECTOR_LENGTH, rowCount - top)
    duckdb.data_chunk_set_size(chunk, count)
    for (const [index, column] of columns.entries()) {
      const vector = duckdb.data_chunk_get_vector(chunk, index)
      validity.fill(255)
      const hasNulls =
        column.kind === 'texts'
          ? putTexts(duckdb, vector, column, top, count)
          : putNumbers(duckdb, vector, column, top, count)
      if (!hasNulls) continue
      duckdb.vector_ensure_validity_writable(vector)
      duckdb.copy_data_to_vector_validity(vector, 0, validity.buffer, 0, 8 * Math.ceil(count / 64))
    }
    duckdb.append_data_chunk(appender, chunk)
    duckdb.data_chunk_reset(chunk)
  }
}
