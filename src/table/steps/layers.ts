// The query of a stage. A row that a filter drops stays in it, marked, so that it can be counted and is never evaluated again.
import type {SqlStage} from '../../core/stages.ts'
import type {ColumnSql} from '../../formats/duckdb/selection.ts'
import {fromText, sqlName} from '../../formats/duckdb/sql.ts'

export const ROW = '"#row"'
/** 0, or the number from 1 of the layer that dropped the row. */
export const DROPPED_BY = '"#dropped"'
export const IS_ALIVE = `${DROPPED_BY} = 0`
export const unmatchedIn = (layer: number): string => `"#unmatched${layer}"`

type Query = Pick<SqlStage, 'inputs' | 'draws' | 'layers'>

/** A table needs a column, so the last is there for a stage that names none. */
export function tableSql(table: string, {inputs, draws}: Query): string {
  const columns = inputs.map(({id, isNumber}) => `${id} ${isNumber ? 'DOUBLE' : 'VARCHAR'}`)
  const all = [...columns, ...draws.map(({id}) => `${id} DOUBLE`)]
  return `CREATE TABLE ${sqlName(table)} (${all.length > 0 ? all.join() : 'none DOUBLE'})`
}

export function layersSql(
  table: string,
  {inputs, draws, layers}: Query,
  condition = 'true',
  isLenient = false,
): string {
  const columns = inputs.map(({id, type, isNumber}) => {
    const value = isNumber ? `${id}::${type}` : fromText(id, type)
    return `${isLenient ? `try(${value})` : value} AS ${id}`
  })
  const all = [`rowid AS ${ROW}`, `0 AS ${DROPPED_BY}`, ...columns, ...draws.map(({id}) => id)]
  const base = `SELECT ${all.join()} FROM ${sqlName(table)} WHERE ${condition}`
  return layers.reduce((sql, {before, after}) => `${before}(${sql})${after}`, base)
}

/** Times are spelled as DuckDB spells them, with a blank before the hour. */
export const spelledColumn = (value: string, type: string): ColumnSql =>
  type === 'TIMESTAMP' ? {value: `${value}::VARCHAR`, type: 'VARCHAR'} : {value, type}

/** A type that holds the same values and that Parquet keeps whole. */
export function storedType(type: string): string {
  if (/^U?HUGEINT$/.test(type)) return 'DECIMAL(38,0)'
  return /^(INTERVAL|ENUM.*\)|BIGNUM|BIT|TIME WITH TIME ZONE|"?NULL"?)$/.test(type) ? 'VARCHAR' : type
}
