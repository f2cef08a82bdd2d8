// Reads DuckDB's vectors where they lie: a call for each value would take a hundred times as long.
import type {DataChunk, PreparedStatement, Vector} from '@duckdb/node-bindings'
import type {Floats, Lists, Texts, TypedColumn} from '../typed-columns.ts'
import type {DuckDb} from './library.ts'

/** What a query's column holds. Queries cast every other type to one of these. */
export type VectorType = 'FLOAT' | 'DOUBLE' | 'VARCHAR' | 'FLOAT[]' | 'DOUBLE[]'

export interface Batch {
  rowCount: number
  columns: TypedColumn[]
}

/** A string takes four words: its length, and then its bytes if they fit, or else a prefix and a pointer. */
const INLINE_BYTES = 12

function forEachNull(duckdb: DuckDb, vector: Vector, count: number, visit: (row: number) => void): void {
  const validity: Uint8Array | null = duckdb.vector_get_validity(vector, 8 * Math.ceil(count / 64))
  if (!validity) return
  for (let row = 0; row < count; row++) {
    const bits = validity[row >> 3]
    if (bits === 255) row |= 7
    else if (((bits >> (row & 7)) & 1) === 0) visit(row)
  }
}

function floatsOf(duckdb: DuckDb, vector: Vector, count: number, type: VectorType): Floats {
  const View = type.startsWith('FLOAT') ? Float32Array : Float64Array
  if (count === 0) return new View(0)
  const {buffer, byteOffset} = duckdb.vector_get_data(vector, count * View.BYTES_PER_ELEMENT)
  const values = new View(buffer as ArrayBuffer, byteOffset, count)
  forEachNull(duckdb, vector, count, (row) => (values[row] = Number.NaN))
  return values
}

export function textsOf(duckdb: DuckDb, vector: Vector, count: number): Texts {
  const data = duckdb.vector_get_data(vector, 16 * count)
  const words = new Uint32Array(data.buffer, data.byteOffset, 4 * count)
  let nulls: Uint8Array | undefined
  forEachNull(duckdb, vector, count, (row) => ((nulls ??= new Uint8Array(count))[row] = 1))
  const lengthAt = (row: number): number => (nulls?.[row] ? 0 : words[4 * row])
  const addressAt = (row: number): number => words[4 * row + 2] + 2 ** 32 * words[4 * row + 3]
  const ends = new Uint32Array(count)
  for (let row = 0, end = 0; row < count; row++) ends[row] = end += lengthAt(row)

  const bytes = new Uint8Array(ends[count - 1])
  let run: Uint8Array = new Uint8Array(0)
  for (let row = 0, at = 0, inRun = 0; row < count; at = ends[row++]) {
    const length = lengthAt(row)
    if (length <= INLINE_BYTES) {
      for (let index = 0; index < length; index++) bytes[at + index] = data[16 * row + 4 + index]
      continue
    }
    if (inRun === run.length) {
      // Long strings mostly lie end to end, so one call fetches many.
      let runBytes = length
      for (let next = row + 1; next < count; next++) {
        if (lengthAt(next) <= INLINE_BYTES) continue
        if (addressAt(next) !== addressAt(row) + runBytes) break
        runBytes += lengthAt(next)
      }
      run = duckdb.get_data_from_pointer(data.buffer as ArrayBuffer, data.byteOffset + 16 * row + 8, runBytes)
      inRun = 0
    }
    bytes.set(run.subarray(inRun, (inRun += length)), at)
  }
  return {kind: 'texts', bytes, ends, nulls}
}

function listsOf(duckdb: DuckDb, vector: Vector, count: number, type: VectorType): Lists {
  const data = duckdb.vector_get_data(vector, 16 * count)
  const words = new Uint32Array(data.buffer, data.byteOffset, 4 * count)
  const [starts, lengths] = [new Uint32Array(count), new Int32Array(count)]
  for (let row = 0; row < count; row++) {
    starts[row] = words[4 * row]
    lengths[row] = words[4 * row + 2]
  }
  forEachNull(duckdb, vector, count, (row) => (lengths[row] = -1))
  const values = floatsOf(duckdb, duckdb.list_vector_get_child(vector), duckdb.list_vector_get_size(vector), type)
  return {kind: 'lists', values, starts, lengths}
}

/** Numbers are views of DuckDB's memory, and last only as long as the chunk and its result. */
export function batchOf(duckdb: DuckDb, chunk: DataChunk, types: readonly VectorType[]): Batch {
  const rowCount = duckdb.data_chunk_get_size(chunk)
  const columns = types.map((type, index): TypedColumn => {
    const vector = duckdb.data_chunk_get_vector(chunk, index)
    if (type === 'VARCHAR') return textsOf(duckdb, vector, rowCount)
    if (type.endsWith('[]')) return listsOf(duckdb, vector, rowCount, type)
    return {kind: 'numbers', values: floatsOf(duckdb, vector, rowCount, type), start: 0, step: 1}
  })
  return {rowCount, columns}
}

/**
 * Runs a statement on the calling thread, and lends its whole result to `use`. The bindings' own way would run it on
 * Node's pool, whose four threads all parsing threads share.
 */
export async function withResult<Result>(
  duckdb: DuckDb,
  statement: PreparedStatement,
  use: (chunks: DataChunk[]) => Result,
): Promise<Result> {
  const pending = duckdb.pending_prepared(statement)
  while (!duckdb.pending_execution_is_finished(duckdb.pending_execute_task(pending)));
  const failure = duckdb.pending_error(pending)
  const result = await duckdb
    .execute_pending(pending)
    .catch((error) => Promise.reject(failure ? new Error(failure) : error))
  const chunks = Array.from({length: duckdb.result_chunk_count(result)}, (_, at) => duckdb.result_get_chunk(result, at))
  try {
    return use(chunks)
  } finally {
    for (const chunk of chunks) duckdb.data_chunk_reset(chunk)
    duckdb.destroy_result_sync(result)
  }
}
