// The query of a stage. A row that a filter drops stays in it, marked, so that it can be counted and is never evaluated again.
import type {SqlStage} from '../../core/stages.ts'
import type {ColumnSql} from '../../formats/duckdb/selection.ts'
import {SLATE} from '../../formats/duckdb/slate.ts'
import {fromText} from '../../formats/duckdb/sql.ts'
import type {Numbers} from '../../formats/typed-columns.ts'
import {firstPositions} from '../../formats/cells.ts'

export const ROW = '"#row"'
/** 0, or the number from 1 of the layer that dropped the row. */
export const DROPPED_BY = '"#dropped"'
export const IS_ALIVE = `${DROPPED_BY} = 0`
export const unmatchedIn = (layer: number): string => `"#unmatched${layer}"`

type Query = Pick<SqlStage, 'inputs' | 'draws' | 'layers'>

/** The slate's columns: the row's position, the inputs and the draws. With `hasIntegers`, whole inputs fit an INTEGER. */
export const slateColumns = ({inputs, draws}: Query, hasIntegers = false): string =>
  [
    `${ROW} INTEGER`,
    ...inputs
      .filter(({isAbsent}) => !isAbsent)
      .map(
        ({id, isNumber, isWhole}) => `${id} ${!isNumber ? 'VARCHAR' : hasIntegers && isWhole ? 'INTEGER' : 'DOUBLE'}`,
      ),
    ...draws.map(({id}) => `${id} DOUBLE`),
  ].join()

let positions = new Float64Array(0)

export function positionColumn(rowCount: number): Numbers {
  if (positions.length < rowCount) positions = new Float64Array(firstPositions(2 * rowCount))
  return {kind: 'numbers', values: positions, start: 0, step: 1}
}

/** With `isLenient`, a cell that does not fit its type is a null. */
export function layersSql({inputs, draws, layers}: Query, isLenient = false): string {
  const columns = inputs.map(({id, type, isNumber, isAbsent}) => {
    if (isAbsent) return `NULL::${type} AS ${id}`
    // As to a job, é is one value however Unicode spells it.
    const value = isNumber ? `${id}::${type}` : type === 'VARCHAR' ? `nfc_normalize(${id})` : fromText(id, type)
    return `${isLenient ? `try(${value})` : value} AS ${id}`
  })
  const all = [ROW, `0 AS ${DROPPED_BY}`, ...columns, ...draws.map(({id}) => id)]
  const base = `SELECT ${all.join()} FROM ${SLATE}`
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
