import type {FileMetaData} from 'hyparquet'
import type {ParsedBlock, ParseJob} from '../block-builder.ts'
import {blockOfColumns, type TypedColumn} from '../columnar.ts'
import type {DiskFile} from '../disk.ts'
import {freshWorkspace} from '../workspace.ts'
import {readColumns} from './columns.ts'

/** A row group. It can only be decoded from its start, so one thread makes all its blocks. */
export interface ParquetPiece {
  format: 'parquet'
  blockCount: number
  file: DiskFile
  /** Lists this row group alone. */
  metadata: FileMetaData
  /** By position: the names of the columns to decode. */
  names: Map<number, string>
  firstRow: number
  rowCount: number
  sizeBytes: number
}

export async function parseParquet(piece: ParquetPiece, job: ParseJob): Promise<ParsedBlock[]> {
  const {file, metadata, names, firstRow, rowCount, blockCount} = piece
  const decoded = await readColumns(file, metadata, [...names.values()], rowCount)
  const columns = new Map([...names.keys()].map((position, index) => [position, decoded[index]]))
  const columnAt = (position: number): TypedColumn => columns.get(position) as TypedColumn
  const startOf = (block: number): number => Math.floor((block * rowCount) / blockCount)
  return Array.from({length: blockCount}, (_, block) =>
    blockOfColumns(freshWorkspace(), job, columnAt, {first: startOf(block), end: startOf(block + 1), shift: firstRow}),
  )
}
