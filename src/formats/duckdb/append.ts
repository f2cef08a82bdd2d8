// Copies columns into a table of DuckDB's, a vector at a time.
import type {Appender, Vector} from '@duckdb/node-bindings'
import type {Numbers, Texts} from '../typed-columns.ts'
import type {DuckDb} from './library.ts'

const VECTOR_LENGTH = 2048
/** A string takes four words: its length, and then its bytes if they fit, or else a prefix and a pointer. */
const INLINE_BYTES = 12

const doubles = new Float64Array(VECTOR_LENGTH)
const integers = new Int32Array(VECTOR_LENGTH)
const validity = new Uint8Array(VECTOR_LENGTH / 8)

/** An INTEGER has no −0. */
export const fitsInteger = (value: number): boolean => (value | 0) === value && !Object.is(value, -0)

export function markNull(bits: Uint8Array, row: number): void {
  bits[row >> 3] &= ~(1 << (row & 7))
}

/** Each `put` of cells returns whether it cleared a bit of `validity`. */
function putNumbers(
  duckdb: DuckDb,
  vector: Vector,
  {values, start, step}: Numbers,
  top: number,
  count: number,
  items: typeof doubles | typeof integers,
): boolean {
  let hasNulls = false
  for (let row = 0, at = start + top * step; row < count; row++, at += step) {
    const value = values[at]
    items[row] = value
    if (!Number.isNaN(value)) continue
    markNull(validity, row)
    hasNulls = true
  }
  duckdb.copy_data_to_vector(vector, 0, items.buffer, 0, items.BYTES_PER_ELEMENT * count)
  return hasNulls
}

/** Whether an INTEGER column can take these. DuckDB appends to one twice as fast as to a DOUBLE. */
export function areIntegers({values, start, step}: Numbers, rowCount: number): boolean {
  for (let at = start, end = start + rowCount * step; at < end; at += step) {
    const value = values[at]
    if (!fitsInteger(value) && !Number.isNaN(value)) return false
  }
  return true
}

/** Strings as DuckDB has them, but with offsets into `longBytes` in place of pointers. */
interface Words {
  words: Uint32Array
  /** Empty where every string is inline. */
  longBytes: Uint8Array
}

export function wordsOf({bytes, ends}: Texts, top: number, count: number): Words {
  const first = top === 0 ? 0 : ends[top - 1]
  const words = new Uint32Array(4 * count)
  const wordBytes = new Uint8Array(words.buffer)
  let hasLong = false
  for (let row = 0, start = first; row < count; start = ends[top + row++]) {
    const length = (words[4 * row] = ends[top + row] - start)
    const isInline = length <= INLINE_BYTES
    for (let at = 0; at < (isInline ? length : 4); at++) wordBytes[16 * row + 4 + at] = bytes[start + at]
    if (isInline) continue
    words[4 * row + 2] = start - first
    hasLong = true
  }
  return {words, longBytes: bytes.subarray(first, hasLong ? ends[top + count - 1] : first)}
}

/** All the bytes go in as one string, into which the long cells then point. That changes `words`. */
export function putWords(duckdb: DuckDb, vector: Vector, {words, longBytes}: Words): void {
  if (longBytes.length > 0) {
    duckdb.vector_assign_string_element_len(vector, 0, longBytes)
    const {buffer, byteOffset} = duckdb.vector_get_data(vector, 16)
    const [length, , low, high] = new Uint32Array(buffer, byteOffset, 4)
    if (length !== longBytes.length) throw new Error('DuckDB did not take the texts.')
    for (let at = 0; at < words.length; at += 4) {
      if (words[at] <= INLINE_BYTES) continue
      words[at + 3] = high + Number(low + words[at + 2] >= 2 ** 32)
      words[at + 2] += low
    }
  }
  duckdb.copy_data_to_vector(vector, 0, words.buffer as ArrayBuffer, words.byteOffset, words.byteLength)
}

function putTexts(duckdb: DuckDb, vector: Vector, texts: Texts, top: number, count: number): boolean {
  putWords(duckdb, vector, wordsOf(texts, top, count))
  let hasNulls = false
  for (let row = 0; row < count && texts.nulls; row++) {
    if (!texts.nulls[top + row]) continue
    markNull(validity, row)
    hasNulls = true
  }
  return hasNulls
}

/** The table's columns must be DOUBLE or INTEGER for numbers and VARCHAR for texts. */
export function appendColumns(
  duckdb: DuckDb,
  appender: Appender,
  columns: readonly (Numbers | Texts)[],
  rowCount: number,
): void {
  const types = columns.map((_, index) => duckdb.appender_column_type(appender, index))
  const items = types.map((type) => (duckdb.get_type_id(type) === duckdb.Type.INTEGER ? integers : doubles))
  const chunk = duckdb.create_data_chunk(types)
  for (let top = 0; top < rowCount; top += VECTOR_LENGTH) {
    const count = Math.min(VECTOR_LENGTH, rowCount - top)
    duckdb.data_chunk_set_size(chunk, count)
    for (const [index, column] of columns.entries()) {
      const vector = duckdb.data_chunk_get_vector(chunk, index)
      validity.fill(255)
      const hasNulls =
        column.kind === 'texts'
          ? putTexts(duckdb, vector, column, top, count)
          : putNumbers(duckdb, vector, column, top, count, items[index])
      if (!hasNulls) continue
      duckdb.vector_ensure_validity_writable(vector)
      duckdb.copy_data_to_vector_validity(vector, 0, validity.buffer, 0, 8 * Math.ceil(count / 64))
    }
    duckdb.append_data_chunk(appender, chunk)
    duckdb.data_chunk_reset(chunk)
  }
}
