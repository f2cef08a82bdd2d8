// What a Parquet file says of itself.
import type {DiskFile} from '../disk.ts'
import type {Database} from '../duckdb/open.ts'
import type {ColumnSql} from '../duckdb/selection.ts'
import {aliasOf, pathSql, scanSql} from './scan.ts'

export interface RowGroup {
  rowCount: number
  /** Uncompressed. */
  sizeBytes: number
  /** The items of a list count one by one. */
  valueCount: number
  compression: string
}

export interface Footer {
  names: string[]
  columns: ColumnSql[]
  /** Where pandas saved its index. */
  indexNames: string[]
  groups: RowGroup[]
}

interface SchemaPart {
  name: string
  childCount: number | null
  storedAs: string | null
  /** Of the time when every timestamp was in UTC. */
  isOldTimestamp: boolean | null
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

/** Mends two readings of DuckDB's. */
function columnOf(parts: SchemaPart[], value: string, type: string): ColumnSql {
  if (parts[0].storedAs === 'INT96') {
    // Spark overflows on times far ahead, and what it writes for them reads as far back.
    return {value: `if(${value} < '0001-01-01', error('an INT96 time before the year 1'), ${value})`, type}
  }
  if (!parts.some(({isOldTimestamp}) => isOldTimestamp)) return {value, type}
  const zoned = type.replace(/\bTIMESTAMP(?=$|[,)[])/g, 'TIMESTAMP WITH TIME ZONE')
  return {value: `CAST(${value} AS ${zoned})`, type: zoned}
}

export async function readFooter(database: Database, file: DiskFile): Promise<Footer> {
  const path = pathSql(file)
  const [footer] = await database.rows<{
    types: string[]
    parts: SchemaPart[]
    indexNames: string[] | null
    groups: RowGroup[] | null
  }>(`SELECT
    (SELECT list(column_type) FROM (DESCRIBE FROM ${scanSql(file)})) AS types,
    (SELECT list({name: name, childCount: num_children, storedAs: type,
      isOldTimestamp: converted_type LIKE 'TIMESTAMP%' AND logical_type IS NULL}) FROM parquet_schema(${path})) AS parts,
    (SELECT any_value(try(decode(value) ->> '$.index_columns[*]')) FROM parquet_kv_metadata(${path}) WHERE key = 'pandas') AS indexNames,
    (SELECT list(facts ORDER BY row_group_id) FROM (
      SELECT row_group_id, {
        rowCount: max(row_group_num_rows), sizeBytes: sum(total_uncompressed_size), valueCount: sum(num_values),
        compression: lower(arg_min(compression, column_id))
      } AS facts FROM parquet_metadata(${path}) GROUP BY row_group_id)) AS groups`)
  const parts = partsByColumn(footer.parts)
  return {
    names: parts.map(([{name}]) => name),
    columns: footer.types.map((type, position) => columnOf(parts[position], aliasOf(position), type)),
    indexNames: footer.indexNames ?? [],
    groups: (footer.groups ?? []).filter(({rowCount}) => rowCount > 0),
  }
}
