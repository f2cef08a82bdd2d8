// What each format offers the reader: a head to take the schema from, and pieces that any thread can turn into blocks.
import type {Run} from '../core/run.ts'
import type {FormatOptions} from '../core/table.ts'
import type {TypedJob} from './columnar.ts'
import type {CsvPiece} from './csv/parse.ts'
import type {HeldPiece} from './duckdb/held-piece.ts'
import type {Declared, HeadRow} from './head.ts'
import type {JsonPiece} from './jsonl/parse.ts'
import type {ArrayPiece} from './npy/parse.ts'
import type {ParquetPiece} from './parquet/parse.ts'
import type {FileFormat} from './source.ts'

/** Plain data. `blockCount` is how many blocks it becomes. */
export type Piece = CsvPiece | ArrayPiece | ParquetPiece | JsonPiece | HeldPiece

export interface Cut {
  /** The share of the whole input that a block should not pass. 1 where any size will do. */
  blockCount: number
  maxBlockBytes?: number
  /** The whole input's `sizeBytes`. */
  totalBytes: number
  /** The rest changes what a piece holds, and never the blocks. */
  job: TypedJob
  leavesRowsInFile: boolean
  /** No block will be passed over. */
  wantsAll: boolean
}

export interface TableFile {
  path: string
  format: FileFormat
  /** Absent without a header. */
  names?: string[]
  columnCount: number
  /** By column, in a format with types. */
  declared?: Declared[]
  head: HeadRow[]
  estimatedRowCount: number
  /** Uncompressed, and so a guess for gzip. Infinity for a pipe that is still open. */
  sizeBytes: number
  /** The same pieces every time. Those of a pipe that is read once may be cut short where the pipe waits. */
  pieces(cut: Cut): AsyncIterable<Piece> | Iterable<Piece>
  /** The line, or in a binary format the row, at a block's `start`. */
  lineAt(start: number): Promise<number> | number
}

export interface FileContext {
  format: FormatOptions
  run: Run
  /** What the files before this one showed. */
  earlier?: {names?: readonly string[]; decimal?: string; lackingHeadRowCount?: number}
}

const LARGEST_BLOCK_BYTES = 4 << 20
const USUAL_LEAST_BLOCK_BYTES = 1 << 19

/** Large enough that a block's overhead vanishes, and small enough that every thread gets several. */
export function blockBytesOf({blockCount, totalBytes, maxBlockBytes = Infinity}: Cut): number {
  const forThreads = Math.min(LARGEST_BLOCK_BYTES, Math.max(USUAL_LEAST_BLOCK_BYTES, totalBytes / 128))
  return Math.max(1, Math.ceil(Math.min(forThreads, maxBlockBytes, totalBytes / blockCount)))
}
