import type {ParsedBlock} from '../block-builder.ts'
import {blockOf, stretchesOf, type TypedJob} from '../columnar.ts'
import {type DiskFile, readBytes} from '../disk.ts'
import {readingDatabase} from '../duckdb/reader.ts'
import {type Selection, typedRowsOf} from '../duckdb/selection.ts'
import type {Batch} from '../duckdb/vectors.ts'
import {damaged, parquetFailure, rowsQuery} from './scan.ts'

/** Pages are decoded whole and may be large, so a piece makes several blocks. */
export interface ParquetPiece {
  format: 'parquet'
  blockCount: number
  file: DiskFile
  columnCount: number
  selection: Selection
  /** Block b is the file's rows `bounds[b]` up to `bounds[b + 1]`. */
  bounds: number[]
  /** The rows from `firstRow` on, where they have been decoded already. */
  decoded?: {batches: Batch[]; firstRow: number}
  sizeBytes: number
}

export async function parseParquet(piece: ParquetPiece, job: TypedJob): Promise<ParsedBlock[]> {
  const {file, columnCount, selection, bounds, blockCount, decoded} = piece
  const blocksOf = (batches: Batch[], firstRow = bounds[0]): ParsedBlock[] => {
    if (batches.reduce((end, {rowCount}) => end + rowCount, firstRow) < bounds[blockCount])
      throw damaged(file, 'it has fewer rows than it says')
    const rows = batches.map((batch) => typedRowsOf(batch, selection, job))
    return bounds.slice(1).map((end, block) => {
      const start = bounds[block]
      return blockOf(job, stretchesOf(rows, start - firstRow, end - firstRow), start, end, end - start)
    })
  }
  const decode = async (): Promise<ParsedBlock[]> => {
    const query = rowsQuery(file, columnCount, selection.expressions, bounds[0], bounds[blockCount])
    const database = await readingDatabase()
    return database.withBatches(query, blocksOf).catch((cause) => Promise.reject(parquetFailure(file, cause)))
  }
  try {
    return decoded ? blocksOf(decoded.batches, decoded.firstRow) : await decode()
  } finally {
    // Reading no bytes still checks that the file is unchanged, which also explains a failure better.
    readBytes(file, 0, 0)
  }
}
