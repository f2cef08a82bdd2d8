import {UserError} from '../../core/errors.ts'
import type {Matrix} from '../../core/table.ts'
import {MAX_COLUMN_COUNT} from '../limits.ts'
import type {FileContext, TableFile} from '../table-file.ts'
import {arrayFile} from './array.ts'

function faultOf({values, columnCount, columnNames}: Matrix): string | undefined {
  if (!(values instanceof Float32Array || values instanceof Float64Array))
    return 'values is no Float32Array or Float64Array'
  if (!Number.isInteger(columnCount) || columnCount < 1 || columnCount > MAX_COLUMN_COUNT) {
    return `columnCount is ${columnCount}, not a whole number from 1 to the limit of ${MAX_COLUMN_COUNT}`
  }
  if (values.length % columnCount !== 0) return `${values.length} values do not fill rows of ${columnCount}`
  if (columnNames && columnNames.length !== columnCount)
    return `it has ${columnNames.length} names for ${columnCount} columns`
  return undefined
}

export function openMatrix(matrix: Matrix, context: FileContext): TableFile {
  const fault = faultOf(matrix)
  if (fault)
    throw new UserError(`The matrix cannot be read: ${fault}.`, {cure: 'Give the rows one after another in values.'})
  const {values, columnCount, columnNames} = matrix
  const type = `f${values.BYTES_PER_ELEMENT}`
  const layout = {
    type,
    isLittle: true,
    isColumnMajor: false,
    rowCount: values.length / columnCount,
    columnCount,
    dataStart: 0,
  }
  return {...arrayFile(layout, values, context), path: 'matrix', format: {format: 'matrix'}, names: columnNames}
}
