// A query's rows as the bytes of DuckDB's own vectors. So they pass from one database to another, with any type.
import type {Appender, DataChunk, LogicalType, Vector} from '@duckdb/node-bindings'
import {sumOf} from '../../core/numbers.ts'
import {fitsInteger, putWords, wordsOf} from './append.ts'
import {type Beside, besideParts, type ColumnParts} from './beside.ts'
import type {DuckDb} from './library.ts'
import {textsOf} from './vectors.ts'

/** Plain data. */
export interface Packed {
  /** By chunk. */
  rowCounts: number[]
  /** By column: its type is wider, but these values all fit an INTEGER, and are packed as such. */
  isNarrow: boolean[]
  /** Chunk by chunk and vector by vector: its validity, its items, and what those point to. Each part starts a word of 8. */
  bytes: Uint8Array
  partSizes: Uint32Array
}

/** How a type's vectors lie in memory. */
type Layout =
  | {kind: 'plain'; itemBytes: number}
  | {kind: 'text'}
  | {kind: 'list'; child: Layout}
  | {kind: 'array'; child: Layout; length: number}
  | {kind: 'struct'; children: Layout[]}

const ITEM_BYTES: [RegExp, number][] = [
  [/^(BOOLEAN|U?TINYINT)$/, 1],
  [/^U?SMALLINT$/, 2],
  [/^(U?INTEGER|FLOAT|DATE|SQLNULL)$/, 4],
  [/^(U?BIGINT|DOUBLE|TIME.*)$/, 8],
  [/^(U?HUGEINT|UUID|INTERVAL)$/, 16],
]

const NOTHING = new Uint8Array(0)
const NARROW: Layout = {kind: 'plain', itemBytes: 4}
const padded = (byteCount: number): number => 8 * Math.ceil(byteCount / 8)

function layoutOf(duckdb: DuckDb, type: LogicalType): Layout {
  const of = (child: LogicalType): Layout => layoutOf(duckdb, child)
  let name = duckdb.Type[duckdb.get_type_id(type)]
  if (name === 'DECIMAL') name = duckdb.Type[duckdb.decimal_internal_type(type)]
  if (name === 'ENUM') name = duckdb.Type[duckdb.enum_internal_type(type)]
  const itemBytes = ITEM_BYTES.find(([pattern]) => pattern.test(name))?.[1]
  if (itemBytes) return {kind: 'plain', itemBytes}
  if (/^(VARCHAR|BLOB|BIT|BIGNUM|GEOMETRY)$/.test(name)) return {kind: 'text'}
  if (name === 'LIST' || name === 'MAP') return {kind: 'list', child: of(duckdb.list_type_child_type(type))}
  if (name === 'ARRAY')
    return {kind: 'array', child: of(duckdb.array_type_child_type(type)), length: duckdb.array_type_array_size(type)}
  const length = duckdb.struct_type_child_count(type)
  if (length === 0) throw new Error(`Vectors of the type ${name} cannot be packed.`)
  return {kind: 'struct', children: Array.from({length}, (_, at) => of(duckdb.struct_type_child_type(type, at)))}
}

const validityOf = (duckdb: DuckDb, vector: Vector, count: number): Uint8Array =>
  duckdb.vector_get_validity(vector, 8 * Math.ceil(count / 64)) ?? NOTHING

const isNull = (validity: Uint8Array, row: number): boolean =>
  validity.length > 0 && ((validity[row >> 3] >> (row & 7)) & 1) === 0

/** Both give false where a value does not fit. */
function narrowDoubles(values: Float64Array, validity: Uint8Array, items: Int32Array): boolean {
  for (let row = 0; row < items.length; row++) {
    const value = values[row]
    items[row] = value
    if (!fitsInteger(value) && !isNull(validity, row)) return false
  }
  return true
}

function narrowIntegers(words: Int32Array, validity: Uint8Array, items: Int32Array): boolean {
  const step = words.length / items.length
  for (let row = 0; row < items.length; row++) {
    const sign = (items[row] = words[row * step]) >> 31
    for (let at = 1; at < step; at++) if (words[row * step + at] !== sign && !isNull(validity, row)) return false
  }
  return true
}

/** A column's parts by chunk, if it can be narrow. Such rows take less room, and DuckDB groups them faster. */
function narrowed(duckdb: DuckDb, vectors: Vector[], rowCounts: number[]): Uint8Array[][] | undefined {
  const name = duckdb.Type[duckdb.get_type_id(duckdb.vector_get_column_type(vectors[0]))]
  if (!/^(DOUBLE|BIGINT|HUGEINT)$/.test(name)) return undefined
  const all = new Int32Array(sumOf(rowCounts))
  const parts: Uint8Array[][] = []
  for (let at = 0, first = 0; at < vectors.length; first += rowCounts[at++]) {
    const count = rowCounts[at]
    const {buffer, byteOffset, length} = duckdb.vector_get_data(vectors[at], count * (name === 'HUGEINT' ? 16 : 8))
    const [validity, items] = [validityOf(duckdb, vectors[at], count), all.subarray(first, first + count)]
    const fits =
      name === 'DOUBLE'
        ? narrowDoubles(new Float64Array(buffer, byteOffset, count), validity, items)
        : narrowIntegers(new Int32Array(buffer, byteOffset, length / 4), validity, items)
    if (!fits) return undefined
    parts.push([validity, new Uint8Array(all.buffer, 4 * first, 4 * count)])
  }
  return parts
}

function partsOf(duckdb: DuckDb, vector: Vector, layout: Layout, count: number): Uint8Array[] {
  if (count === 0) return []
  const validity = validityOf(duckdb, vector, count)
  switch (layout.kind) {
    case 'plain':
      return [validity, duckdb.vector_get_data(vector, count * layout.itemBytes)]
    case 'text': {
      const {words, longBytes} = wordsOf(textsOf(duckdb, vector, count), 0, count)
      return [validity, new Uint8Array(words.buffer), longBytes]
    }
    case 'list': {
      const itemCount = duckdb.list_vector_get_size(vector)
      const items = partsOf(duckdb, duckdb.list_vector_get_child(vector), layout.child, itemCount)
      const size = new Uint8Array(Uint32Array.of(itemCount).buffer)
      // An exact sum's rests are nearly always such a column of nothing.
      return [validity, itemCount > 0 ? duckdb.vector_get_data(vector, 16 * count) : NOTHING, size, ...items]
    }
    case 'array':
      return [validity, ...partsOf(duckdb, duckdb.array_vector_get_child(vector), layout.child, count * layout.length)]
    default: {
      const {children} = layout
      const members = children.map((child, at) =>
        partsOf(duckdb, duckdb.struct_vector_get_child(vector, at), child, count),
      )
      return [validity, ...members.flat()]
    }
  }
}

/** `beside` is by packed column. Where it has any, the query gives its rows' positions and then only the other columns. */
export function pack(
  duckdb: DuckDb,
  given: readonly DataChunk[],
  beside: readonly (Beside | undefined)[] = [],
): Packed {
  const chunks = given.filter((chunk) => duckdb.data_chunk_get_size(chunk) > 0)
  const rowCounts = chunks.map((chunk) => duckdb.data_chunk_get_size(chunk))
  let takenCount = 0
  const takeVectors = (column = takenCount++): Vector[] =>
    chunks.map((chunk) => duckdb.data_chunk_get_vector(chunk, column))
  const positions = (beside.some(Boolean) ? takeVectors() : []).map((vector, at) => {
    const {buffer, byteOffset} = duckdb.vector_get_data(vector, 4 * rowCounts[at])
    return new Int32Array(buffer, byteOffset, rowCounts[at])
  })
  const length = chunks.length && (beside.length || duckdb.data_chunk_get_column_count(chunks[0]))
  const columns = Array.from({length}, (_, column): ColumnParts => {
    const own = beside.at(column)
    if (own) return besideParts(own, positions)
    const vectors = takeVectors()
    const narrow = narrowed(duckdb, vectors, rowCounts)
    const layout = layoutOf(duckdb, duckdb.vector_get_column_type(vectors[0]))
    return {
      isNarrow: !!narrow,
      parts: narrow ?? vectors.map((vector, at) => partsOf(duckdb, vector, layout, rowCounts[at])),
    }
  })
  const parts = chunks.flatMap((_, at) => columns.flatMap(({parts}) => parts[at]))
  const bytes = new Uint8Array(parts.reduce((sum, part) => sum + padded(part.length), 0))
  for (let index = 0, at = 0; index < parts.length; at += padded(parts[index++].length)) bytes.set(parts[index], at)
  const partSizes = Uint32Array.from(parts, (part) => part.length)
  return {rowCounts, isNarrow: columns.map(({isNarrow}) => isNarrow), bytes, partSizes}
}

function fill(duckdb: DuckDb, vector: Vector, layout: Layout, count: number, next: () => Uint8Array): void {
  if (count === 0) return
  const copy = (put: DuckDb['copy_data_to_vector'], {buffer, byteOffset, length}: Uint8Array): void =>
    put(vector, 0, buffer as ArrayBuffer, byteOffset, length)
  const nextWords = ({buffer, byteOffset, length} = next()): Uint32Array =>
    new Uint32Array(buffer, byteOffset, length / 4)
  const validity = next()
  if (layout.kind === 'text') putWords(duckdb, vector, {words: nextWords(), longBytes: next()})
  else if (layout.kind === 'plain') copy(duckdb.copy_data_to_vector, next())
  else if (layout.kind === 'array')
    fill(duckdb, duckdb.array_vector_get_child(vector), layout.child, count * layout.length, next)
  else if (layout.kind === 'struct')
    for (const [at, child] of layout.children.entries())
      fill(duckdb, duckdb.struct_vector_get_child(vector, at), child, count, next)
  else {
    const [entries, [itemCount]] = [next(), nextWords()]
    copy(duckdb.copy_data_to_vector, itemCount > 0 ? entries : new Uint8Array(16 * count))
    duckdb.list_vector_reserve(vector, itemCount)
    duckdb.list_vector_set_size(vector, itemCount)
    fill(duckdb, duckdb.list_vector_get_child(vector), layout.child, itemCount, next)
  }
  if (validity.length === 0) return
  duckdb.vector_ensure_validity_writable(vector)
  copy(duckdb.copy_data_to_vector_validity, validity)
}

/** The table must have the query's own type in each column that is not narrow. */
export function appendPacked(
  duckdb: DuckDb,
  appender: Appender,
  {rowCounts, isNarrow, bytes, partSizes}: Packed,
): void {
  const types = isNarrow.map((narrow, column) =>
    narrow ? duckdb.create_logical_type(duckdb.Type.INTEGER) : duckdb.appender_column_type(appender, column),
  )
  const layouts = types.map((type, column) => (isNarrow[column] ? NARROW : layoutOf(duckdb, type)))
  const chunk = duckdb.create_data_chunk(types)
  let [index, start] = [0, 0]
  const next = (): Uint8Array => {
    const part = bytes.subarray(start, start + partSizes[index++])
    start += padded(part.length)
    return part
  }
  for (const count of rowCounts) {
    duckdb.data_chunk_set_size(chunk, count)
    for (const [column, layout] of layouts.entries())
      fill(duckdb, duckdb.data_chunk_get_vector(chunk, column), layout, count, next)
    duckdb.append_data_chunk(appender, chunk)
    duckdb.data_chunk_reset(chunk)
  }
}
