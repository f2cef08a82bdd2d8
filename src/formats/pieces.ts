import type {ParsedBlock, ParseJob} from './block-builder.ts'
import {parseCsv} from './csv/parse.ts'
import type {Piece} from './table-file.ts'

export interface Task {
  piece: Piece
  job: ParseJob
  /** Only the places of the records are wanted. */
  skims: boolean
}

export async function parsePiece({piece, job, skims}: Task): Promise<ParsedBlock[]> {
  if (piece.format === 'csv') return [await parseCsv(piece, job, skims)]
  if (piece.format === 'array') return [(await import('./npy/parse.ts')).parseArray(piece, job)]
  return (await import('./parquet/parse.ts')).parseParquet(piece, job)
}
