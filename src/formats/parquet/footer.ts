// What a Parquet file says of itself.
import type {DiskFile} from '../disk.ts'
import type {Database} from '../duckdb/open.ts'
import type {ColumnSql, Expression} from '../duckdb/selection.ts'
import {MAX_COLUMN_COUNT} from '../limits.ts'
import {type Numbers, type Texts, textAt} from '../typed-columns.ts'
import {type ColumnChunk, ITEM_BYTES, type Leaf} from './pages.ts'
import {aliasOf, pathSql, scanSql} from './scan.ts'

export interface RowGroup {
  firstRow: number
  rowCount: number
  /** Decoded. A cell takes at least a float's bytes, however well it packs. */
  sizeBytes: number
  /** By leaf of the schema's tree. */
  chunks: ColumnChunk[]
}

export interface ParquetColumn extends ColumnSql {
  name: string
  /** A decimal that is too long for DuckDB, which reads it as a double. */
  isRounded: boolean
  /** Present for plain numbers and lists of them. */
  leaf?: Leaf & {index: number}
}

export interface Footer {
  columns: ParquetColumn[]
  groups: RowGroup[]
}

interface SchemaPart {
  name: string
  childCount: number | null
  storedAs: string | null
  repetition: string | null
  convertedType: string | null
  logicalType: string | null
}

/** The schema is a tree, listed depth first from its root. Gives each column's parts. */
function partsByColumn([, ...parts]: SchemaPart[]): SchemaPart[][] {
  const columns: SchemaPart[][] = []
  let innerCount = 0
  for (const part of parts) {
    if (innerCount === 0) columns.push([])
    else innerCount--
    columns.at(-1)?.push(part)
    innerCount += part.childCount ?? 0
  }
  return columns
}

const SPARK_VECTOR = 'STRUCT(type TINYINT, size INTEGER, indices INTEGER[], values DOUBLE[])'

/** A sparse one has the type 0, and its zeros are spelled out. */
function sparkVector(value: string): Expression {
  const [type, size, indices, values] = ['type', 'size', 'indices', 'values'].map((part) => `${value}['${part}']`)
  const cell = `coalesce(${values}[list_position(${indices}, place)], 0)`
  const spelled = `list_transform(range(least(${size}, ${MAX_COLUMN_COUNT + 1})), lambda place: ${cell})`
  return {sql: `CASE WHEN ${type} = 0 THEN ${spelled} ELSE ${values} END`, type: 'DOUBLE[]'}
}

/** Where DuckDB's own reading will not do. */
function sqlOf(parts: SchemaPart[], value: string, type: string): ColumnSql {
  if (type.replaceAll('"', '') === SPARK_VECTOR) return {value, type, list: () => sparkVector(value)}
  if (parts[0].storedAs === 'INT96') {
    // Spark overflows on times far ahead, and what it writes for them reads as far back.
    return {value: `if(${value} < '0001-01-01', error('an INT96 time before the year 1'), ${value})`, type}
  }
  // Before there were logical types, every timestamp was in UTC.
  if (!parts.some((part) => part.convertedType?.startsWith('TIMESTAMP') && !part.logicalType)) return {value, type}
  const zoned = type.replace(/\bTIMESTAMP(?=$|[,)[])/g, 'TIMESTAMP WITH TIME ZONE')
  return {value: `CAST(${value} AS ${zoned})`, type: zoned}
}

function leafOf(parts: SchemaPart[], type: string, index: number): ParquetColumn['leaf'] {
  const storedAs = parts[parts.length - 1].storedAs ?? ''
  if (!/^(FLOAT|DOUBLE|INTEGER|(TINY|SMALL|BIG)INT)(\[\])?$/.test(type) || !Object.hasOwn(ITEM_BYTES, storedAs))
    return undefined
  const presentLevel = parts.filter(({repetition}) => repetition !== 'REQUIRED').length
  return {index, storedAs: storedAs as Leaf['storedAs'], presentLevel, isList: type.endsWith(']')}
}

/** The files of a folder mostly share their schema, and asking for its types takes longer than all the rest. */
let lastSchema: {key: string; columns: ParquetColumn[]} | undefined

async function readColumns(database: Database, file: DiskFile): Promise<ParquetColumn[]> {
  const parts = await database.rows<SchemaPart>(`SELECT name, num_children AS childCount, type AS storedAs,
    repetition_type AS repetition, converted_type AS convertedType, logical_type AS logicalType, duckdb_type
    FROM parquet_schema(${pathSql(file)})`)
  const key = JSON.stringify(parts)
  if (lastSchema?.key === key) return lastSchema.columns
  const types = await database.rows<{type: string}>(`SELECT column_type AS type FROM (DESCRIBE FROM ${scanSql(file)})`)
  let leafCount = 0
  const columns = partsByColumn(parts).map((own, position) => {
    const {type} = types[position]
    leafCount += own.filter(({childCount}) => !childCount).length
    const isRounded = type === 'DOUBLE' && own[0].storedAs !== 'DOUBLE'
    return {
      name: own[0].name,
      isRounded,
      ...sqlOf(own, aliasOf(position), type),
      leaf: leafOf(own, type, leafCount - 1),
    }
  })
  lastSchema = {key, columns}
  return columns
}

function readGroups(database: Database, file: DiskFile): Promise<RowGroup[]> {
  const facts = ['row_group_id', 'row_group_num_rows', 'num_values', 'total_uncompressed_size', 'total_compressed_size']
  // Some writers give an absent dictionary the offset 0.
  const numbers = [...facts, 'least(nullif(dictionary_page_offset, 0), data_page_offset)']
  const sql = `SELECT compression, ${numbers.map((fact) => `${fact}::DOUBLE`).join()} FROM parquet_metadata(${pathSql(file)})`
  return database.withBatches({sql, types: ['VARCHAR', ...numbers.map(() => 'DOUBLE' as const)]}, (batches) => {
    const groups: RowGroup[] = []
    for (const batch of batches) {
      const [codecs, ...columns] = batch.columns as [Texts, ...Numbers[]]
      for (let row = 0; row < batch.rowCount; row++) {
        const [id, rowCount, valueCount, sizeBytes, storedBytes, start] = columns.map(({values}) => values[row])
        const firstRow = id === 0 ? 0 : groups[id - 1].firstRow + groups[id - 1].rowCount
        const group = (groups[id] ??= {firstRow, rowCount, sizeBytes: 0, chunks: []})
        group.sizeBytes += Math.max(sizeBytes, 4 * valueCount)
        group.chunks.push({start, end: start + storedBytes, codec: textAt(codecs, row) ?? '', valueCount, rowCount})
      }
    }
    return groups.filter(({rowCount}) => rowCount > 0)
  })
}

export async function readFooter(database: Database, file: DiskFile): Promise<Footer> {
  return {columns: await readColumns(database, file), groups: await readGroups(database, file)}
}

/** The columns in which pandas saved its index. */
export async function readIndexNames(database: Database, file: DiskFile): Promise<string[]> {
  const [pandas] = await database.rows<{names: string[] | null}>(
    `SELECT try(decode(value) ->> '$.index_columns[*]') AS names FROM parquet_kv_metadata(${pathSql(file)}) WHERE key = 'pandas'`,
  )
  return pandas?.names ?? []
}
