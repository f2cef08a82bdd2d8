// What a Parquet file says of itself.
import type {DiskFile} from '../disk.ts'
import type {Database} from '../duckdb/open.ts'
import {pathSql, scanSql} from './scan.ts'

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
  /** DuckDB's names for them. */
  types: string[]
  /** Where pandas saved its index. */
  indexNames: string[]
  groups: RowGroup[]
}

interface SchemaPart {
  name: string
  childCount: number | null
}

/** The schema is a tree, listed depth first from its root. */
function topNames([, ...parts]: SchemaPart[]): string[] {
  let innerCount = 0
  return parts.flatMap(({name, childCount}) => {
    const isTop = innerCount === 0
    innerCount += (childCount ?? 0) - Number(!isTop)
    return isTop ? name : []
  })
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
    (SELECT list({name: name, childCount: num_children}) FROM parquet_schema(${path})) AS parts,
    (SELECT any_value(try(decode(value) ->> '$.index_columns[*]')) FROM parquet_kv_metadata(${path}) WHERE key = 'pandas') AS indexNames,
    (SELECT list(facts ORDER BY row_group_id) FROM (
      SELECT row_group_id, {
        rowCount: max(row_group_num_rows), sizeBytes: sum(total_uncompressed_size), valueCount: sum(num_values),
        compression: lower(arg_min(compression, column_id))
      } AS facts FROM parquet_metadata(${path}) GROUP BY row_group_id)) AS groups`)
  return {
    names: topNames(footer.parts),
    types: footer.types,
    indexNames: footer.indexNames ?? [],
    groups: (footer.groups ?? []).filter(({rowCount}) => rowCount > 0),
  }
}
