import type {FileMetaData} from 'hyparquet'
import type {ParsedBlock, ParseJob} from '../block-builder.ts'
import {blockOfColumns, type TypedColumn} from '../columnar.ts'
import type {DiskFile} from '../disk.ts'
import {freshWorkspace} from '../workspace.ts'
import {readColumns} from './columns.ts'
import type {Range} from './pages.ts'

/** Rows of one row group. Pages are decoded whole and may be large, so a piece makes several blocks. */
export interface ParquetPiece {
  format: 'parquet'
  blockCount: number
  file: DiskFile
  /** Lists this row group alone. */
  metadata: FileMetaData
  /** By position: the names of the columns to decode. */
  names: Map<number, string>
  /** The group's first row in the file, and this piece's rows in the group. */
  groupStart: number
  rows: Range
  sizeBytes: number
}

export async function parseParquet(piece: ParquetPiece, job: ParseJob): Promise<ParsedBlock[]> {
  const {file, metadata, names, groupStart, rows, blockCount} = piece
  const decoded = await readColumns(file, metadata, [...names.values()], rows)
  const columns = new Map([...names.keys()].map((position, index) => [position, decoded[index]]))
  const columnAt = (position: number): TypedColumn => columns.get(position) as TypedColumn
  const startOf = (block: number): number => rows[0] + Math.floor((block * (rows[1] - rows[0])) / blockCount)
  return Array.from({length: blockCount}, (_, block) =>
    blockOfColumns(freshWorkspace(), job, columnAt, {
      first: startOf(block),
      end: startOf(block + 1),
      shift: groupStart,
    }),
  )
}
