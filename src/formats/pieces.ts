import type {ParsedBlock} from './block-builder.ts'
import type {TypedJob} from './columnar.ts'
import {parseCsv} from './csv/parse.ts'
import type {Piece} from './table-file.ts'

export interface Task {
  piece: Piece
  job: TypedJob
  /** Only the places of the records are wanted. */
  skims: boolean
}

export async function parsePiece({piece, job, skims}: Task): Promise<ParsedBlock[]> {
  if (piece.format === 'csv') return [await parseCsv(piece, job, skims)]
  if (piece.format === 'array') return (await import('./npy/parse.ts')).parseArray(piece, job)
  if (piece.format === 'held') return [(await import('./duckdb/held-piece.ts')).parseHeld(piece, job)]
  if (piece.format === 'jsonl') return [await (await import('./jsonl/parse.ts')).parseJsonLines(piece, job)]
  return (await import('./parquet/parse.ts')).parseParquet(piece, job)
}

/** The memory that a piece holds for itself, which can move to a thread. */
export const ownBytesOf = (piece: Piece): ArrayBuffer[] =>
  'text' in piece && piece.text instanceof Uint8Array ? [piece.text.buffer as ArrayBuffer] : []

/** DuckDB stands in for any page of Parquet that proves unusual. */
export const mayUseDuckDb = ({format}: Piece): boolean => format === 'jsonl' || format === 'parquet'

export const needsDuckDb = (piece: Piece): boolean =>
  piece.format === 'jsonl' ||
  (piece.format === 'parquet' && !piece.decoded && piece.paged.length < piece.selection.expressions.length)
