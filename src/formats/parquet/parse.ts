import type {ParsedBlock} from '../block-builder.ts'
import {blockOf, stretchesOf, type TypedJob} from '../columnar.ts'
import {type DiskFile, readBytes} from '../disk.ts'
import {readingDatabase} from '../duckdb/reader.ts'
import {type Selection, typedRowsOf} from '../duckdb/selection.ts'
import type {Batch} from '../duckdb/vectors.ts'
import type {Floats, TypedColumn} from '../typed-columns.ts'
import {whileOpen} from '../while-open.ts'
import {type ColumnChunk, type Leaf, readChunk} from './pages.ts'
import {damaged, parquetFailure, rowsQuery} from './scan.ts'

/** One of a selection's expressions that pages.ts can give. */
export interface PagedColumn {
  index: number
  leaf: Leaf
  /** The values of a row. */
  width: number
  /** Of the span's row groups, in order. */
  chunks: ColumnChunk[]
}

/** Pages are decoded whole and may be large, so a piece makes several blocks. */
export interface ParquetPiece {
  format: 'parquet'
  blockCount: number
  file: DiskFile
  columnCount: number
  selection: Selection
  /** Block b is the file's rows `bounds[b]` up to `bounds[b + 1]`. */
  bounds: number[]
  /** Their first chunks start at the row `spanStart`. DuckDB gives the other expressions. */
  paged: PagedColumn[]
  spanStart: number
  /** The rows from `firstRow` on, where DuckDB has decoded them already. */
  decoded?: {batches: Batch[]; firstRow: number}
  sizeBytes: number
}

/** Lent to one piece at a time. Fresh memory would cost as much as the decoding. */
let spareMemory: ArrayBuffer | undefined

const valueBytesOf = ({leaf}: PagedColumn): number => (leaf.storedAs === 'FLOAT' ? 4 : 8)
const bytesOf = (column: PagedColumn, rowCount: number): number =>
  8 * Math.ceil((rowCount * column.width * valueBytesOf(column)) / 8)

/** By index: the piece's values of each paged column whose pages prove usual. */
function readPaged(
  {file, bounds, blockCount, paged, spanStart}: ParquetPiece,
  memory: ArrayBuffer,
): Map<number, Floats> {
  const [from, to] = [bounds[0], bounds[blockCount]]
  const found = new Map<number, Floats>()
  let offset = 0
  whileOpen(file, (opened) => {
    for (const column of paged) {
      const {index, leaf, width, chunks} = column
      const values = new (valueBytesOf(column) === 4 ? Float32Array : Float64Array)(memory, offset, (to - from) * width)
      offset += bytesOf(column, to - from)
      let next = spanStart
      const isRead = chunks.every((chunk) => {
        const first = (next += chunk.rowCount) - chunk.rowCount
        const [start, end] = [Math.max(from, first), Math.min(to, next)]
        if (start >= end) return true
        return readChunk(
          opened,
          leaf,
          chunk,
          (start - first) * width,
          values.subarray((start - from) * width, (end - from) * width),
        )
      })
      if (isRead) found.set(index, values)
    }
  })
  return found
}

/** The rows `from` up to `to` of a paged column, which count within the piece. */
function sliceOf({leaf, width}: PagedColumn, values: Floats, from: number, to: number): TypedColumn {
  if (!leaf.isList) return {kind: 'numbers', values, start: from, step: 1}
  const starts = new Uint32Array(to - from).map((_, row) => (from + row) * width)
  return {kind: 'lists', values, starts, lengths: new Int32Array(to - from).fill(width)}
}

function blocksOf(piece: ParquetPiece, job: TypedJob, batches: Batch[], firstRow = piece.bounds[0]): ParsedBlock[] {
  const {file, selection, bounds, blockCount} = piece
  if (batches.reduce((end, {rowCount}) => end + rowCount, firstRow) < bounds[blockCount])
    throw damaged(file, 'it has fewer rows than it says')
  const rows = batches.map((batch) => typedRowsOf(batch, selection, job))
  return bounds.slice(1).map((end, block) => {
    const start = bounds[block]
    return blockOf(job, stretchesOf(rows, start - firstRow, end - firstRow), start, end, end - start)
  })
}

async function decode(piece: ParquetPiece, job: TypedJob): Promise<ParsedBlock[]> {
  const {file, columnCount, selection, bounds, blockCount, paged} = piece
  const rowCount = bounds[blockCount] - bounds[0]
  const sizeBytes = paged.reduce((sum, column) => sum + bytesOf(column, rowCount), 0)
  const memory =
    spareMemory && spareMemory.byteLength >= sizeBytes ? spareMemory : new ArrayBuffer(Math.ceil(1.25 * sizeBytes))
  spareMemory = undefined
  const found = readPaged(piece, memory)
  const byIndex = new Map(paged.map((column) => [column.index, column]))
  const completed = (batches: Batch[]): ParsedBlock[] => {
    let end = 0
    const whole = batches.map((batch): Batch => {
      const others = batch.columns.values()
      end += batch.rowCount
      const columns = selection.expressions.map((_, index) => {
        const values = found.get(index)
        return values
          ? sliceOf(byIndex.get(index) as PagedColumn, values, end - batch.rowCount, end)
          : others.next().value
      })
      return {rowCount: batch.rowCount, columns: columns as TypedColumn[]}
    })
    const blocks = blocksOf(piece, job, whole)
    spareMemory = memory
    return blocks
  }
  const others = selection.expressions.filter((_, index) => !found.has(index))
  if (others.length === 0) return completed([{rowCount, columns: []}])
  const query = rowsQuery(file, columnCount, others, bounds[0], bounds[blockCount])
  const database = await readingDatabase()
  return database.withBatches(query, completed).catch((cause) => Promise.reject(parquetFailure(file, cause)))
}

export async function parseParquet(piece: ParquetPiece, job: TypedJob): Promise<ParsedBlock[]> {
  const {decoded} = piece
  try {
    return decoded ? blocksOf(piece, job, decoded.batches, decoded.firstRow) : await decode(piece, job)
  } finally {
    // Reading no bytes still checks that the file is unchanged, which also explains a failure better.
    readBytes(piece.file, 0, 0)
  }
}
