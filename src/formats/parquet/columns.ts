// Decodes columns of one row group, through hyparquet.
import {brotliDecompressSync, gunzipSync} from 'node:zlib'
import {type Compressors, type FileMetaData, parquetRead} from 'hyparquet'
import {compressors as portable} from 'hyparquet-compressors'
import {GpumineError, messageOf} from '../../core/errors.ts'
import {float32Text, type TypedCell, type TypedColumn} from '../columnar.ts'
import type {DiskFile} from '../disk.ts'
import {fileError} from '../faults.ts'
import {bufferOf, type Range, unwantedBytes} from './pages.ts'

/** Node's own are several times as fast as the portable ones. */
const compressors: Compressors = {
  ...portable,
  GZIP: (input, length) => gunzipSync(input, {maxOutputLength: length + 1, chunkSize: length + 64}),
  BROTLI: (input, length) => brotliDecompressSync(input, {maxOutputLength: length + 1, chunkSize: length + 64}),
}

export function parquetFailure({path}: DiskFile, cause: unknown): unknown {
  if (cause instanceof GpumineError) return cause
  const text = `is damaged, cut off or uses a part of Parquet that gpumine does not read (${messageOf(cause)}).`
  return fileError(path, 'bad-parquet', text, 'Copy it again, or save it again without encryption.')
}

function cellOf(value: unknown): TypedCell {
  if (typeof value === 'number' || typeof value === 'string') return value
  if (value === null || value === undefined) return Number.NaN
  if (typeof value === 'bigint') return Number(value)
  if (typeof value === 'boolean') return String(value)
  if (value instanceof Date)
    return Number.isNaN(value.getTime()) ? Number.NaN : value.toISOString().replace('T00:00:00.000Z', '')
  if (value instanceof Uint8Array) return Buffer.from(value).toString('hex')
  return JSON.stringify(value, (_, item) => (typeof item === 'bigint' ? Number(item) : item))
}

interface Page {
  start: number
  cells: ArrayLike<unknown>
}

/** Reads the pages where they lie. Rows are asked for in rising order, so the page is nearly always the last one used. */
function columnOf(pages: readonly Page[], isFloat32: boolean): TypedColumn {
  let index = 0
  const pageOf = (row: number): Page => {
    while (row < pages[index].start) index--
    while (row >= pages[index].start + pages[index].cells.length) index++
    return pages[index]
  }
  const valueAt = (row: number): unknown => {
    const {start, cells} = pageOf(row)
    return cells[row - start]
  }
  const text = (row: number): string => {
    const value = valueAt(row)
    return isFloat32 ? float32Text(value as number) : String(typeof value === 'bigint' ? value : cellOf(value))
  }
  const isNumeric = pages.every(({cells}) => ArrayBuffer.isView(cells) || typeof cells[0] === 'number')
  const copy: TypedColumn['copy'] = (first, count, target, at, step) => {
    for (let row = first; row < first + count; ) {
      const {start, cells} = pageOf(row)
      const end = Math.min(cells.length, first + count - start)
      at = copyNumbers(cells, row - start, end, target, at, step)
      row = start + end
    }
  }
  return {cell: (row) => cellOf(valueAt(row)), text, copy: isNumeric ? copy : undefined}
}

/** A loop for each kind of array, so that V8 can specialise it. */
function copyNumbers(
  cells: ArrayLike<unknown>,
  from: number,
  end: number,
  target: Float64Array,
  at: number,
  step: number,
): number {
  if (cells instanceof Float64Array) for (let row = from; row < end; row++, at += step) target[at] = cells[row]
  else if (cells instanceof Float32Array) for (let row = from; row < end; row++, at += step) target[at] = cells[row]
  else if (Array.isArray(cells)) {
    for (let row = from; row < end; row++, at += step) {
      const value = cells[row]
      target[at] = typeof value === 'number' ? value : typeof value === 'bigint' ? Number(value) : Number.NaN
    }
  } else for (let row = from; row < end; row++, at += step) target[at] = Number(cells[row])
  return at
}

/** `metadata` lists one row group, and `rows` counts within it. */
export async function readColumns(
  file: DiskFile,
  metadata: FileMetaData,
  names: string[],
  rows: Range,
): Promise<TypedColumn[]> {
  const pages = new Map(names.map((name) => [name, [] as Page[]]))
  try {
    const repeated = new Set(
      metadata.schema.filter((part) => part.repetition_type === 'REPEATED').map(({name}) => name),
    )
    const unwanted = metadata.row_groups[0].columns.flatMap(({meta_data: chunk}) => {
      const [name = '', ...inner] = chunk?.path_in_schema ?? []
      // Only in a flat column is a value a row.
      const isFlat = inner.length === 0 && !repeated.has(name)
      return chunk && pages.has(name) ? unwantedBytes(file, chunk, isFlat ? rows : [0, Infinity]) : []
    })
    await parquetRead({
      file: bufferOf(file, unwanted),
      metadata,
      columns: names,
      rowStart: rows[0],
      rowEnd: rows[1],
      compressors,
      onChunk: ({columnName, columnData, rowStart}) =>
        pages.get(columnName)?.push({start: rowStart, cells: columnData}),
    })
    const floats = new Set(metadata.schema.filter(({type}) => type === 'FLOAT').map(({name}) => name))
    return names.map((name) => {
      const own = pages.get(name) ?? []
      const end = own.reduce((sum, {cells}) => sum + cells.length, own[0]?.start)
      if (!(own[0]?.start <= rows[0] && end >= rows[1])) throw new Error('a column has too few cells')
      const isFloat32 = floats.has(name) && own.every(({cells}) => typeof (cells[0] ?? 0) === 'number')
      return columnOf(own, isFloat32)
    })
  } catch (cause) {
    throw parquetFailure(file, cause)
  }
}
