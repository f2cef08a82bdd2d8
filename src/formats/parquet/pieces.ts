// Cuts a Parquet file into pieces that threads decode side by side.
import type {DiskFile} from '../disk.ts'
import {readingDatabase} from '../duckdb/reader.ts'
import {selectionFor} from '../duckdb/selection.ts'
import type {Batch} from '../duckdb/vectors.ts'
import {blockBytesOf, type Cut} from '../table-file.ts'
import type {Footer, RowGroup} from './footer.ts'
import type {ParquetPiece} from './parse.ts'
import {parquetFailure, rowsQuery} from './scan.ts'

/** Each piece decodes its columns' dictionaries again, so pieces are as large as memory and the number of threads allow. */
const PIECE_BYTES = 32 << 20
const STREAMED_PIECE_BYTES = 8 << 20
const LEAST_PIECE_COUNT = 16
/** To reach a row of a nested column, DuckDB decodes all the rows before it in its group. */
const MOST_NESTED_PIECE_COUNT = 8

/** A cell takes at least a float's bytes, however well it packs. */
export const decodedBytesOf = ({sizeBytes, valueCount}: RowGroup): number => Math.max(sizeBytes, 4 * valueCount)

interface Span {
  start: number
  rowCount: number
  sizeBytes: number
}

/** Row groups, with those that are too small for a block joined. */
function spansOf(groups: readonly RowGroup[], blockBytes: number): Span[] {
  const spans: Span[] = []
  for (const group of groups) {
    const [last, sizeBytes] = [spans.at(-1), decodedBytesOf(group)]
    if (last && last.sizeBytes + sizeBytes <= blockBytes) {
      last.rowCount += group.rowCount
      last.sizeBytes += sizeBytes
    } else spans.push({start: last ? last.start + last.rowCount : 0, rowCount: group.rowCount, sizeBytes})
  }
  return spans
}

const evenBounds = (start: number, length: number, count: number): number[] =>
  Array.from({length: count + 1}, (_, index) => start + Math.floor((index * length) / count))

/** Decodes a span's pieces in one go on this thread, and gives each its rows. */
async function* decodedInTurn(pieces: ParquetPiece[], {start, rowCount}: Span): AsyncGenerator<ParquetPiece> {
  const [{file, columnCount, selection}] = pieces
  const stream = (await readingDatabase()).stream(
    rowsQuery(file, columnCount, selection.expressions, start, start + rowCount),
  )
  const held: Batch[] = []
  let [firstRow, endRow] = [start, start]
  try {
    for (const piece of pieces) {
      while (held.length > 0 && firstRow + held[0].rowCount <= piece.bounds[0])
        firstRow += held.splice(0, 1)[0].rowCount
      while (endRow < piece.bounds[piece.blockCount]) {
        const {done, value: batch} = await stream.next()
        if (done) break
        held.push(structuredClone(batch))
        endRow += batch.rowCount
      }
      yield {...piece, decoded: {batches: [...held], firstRow}}
    }
  } catch (cause) {
    throw parquetFailure(file, cause)
  } finally {
    await stream.return(undefined)
  }
}

export async function* parquetPieces(
  file: DiskFile,
  {columns, groups}: Footer,
  cut: Cut,
): AsyncGenerator<ParquetPiece> {
  const columnCount = columns.length
  const used = new Set<number>()
  const selection = selectionFor(cut.job, columnCount, (position) => {
    used.add(position)
    return columns[position]
  })
  const isNested = [...used].some((position) => /^(STRUCT|MAP|VARIANT)|\]$/.test(columns[position].type))
  const blockBytes = blockBytesOf(cut)
  const usedShare = isNested ? 1 : Math.max(1, used.size) / columnCount
  const isStreamed = Number.isFinite(cut.maxBlockBytes) || selection.carried !== undefined
  const mostBytes = (isStreamed ? STREAMED_PIECE_BYTES : PIECE_BYTES) / usedShare
  const pieceBytes = Math.min(mostBytes, Math.max(STREAMED_PIECE_BYTES, cut.totalBytes / LEAST_PIECE_COUNT))
  for (const span of spansOf(groups, blockBytes)) {
    const blockCount = Math.min(span.rowCount, Math.ceil(span.sizeBytes / blockBytes))
    const bounds = evenBounds(span.start, span.rowCount, blockCount)
    const pieceCount = Math.min(blockCount, Math.max(1, Math.round(span.sizeBytes / pieceBytes)))
    const firstBlocks = evenBounds(0, blockCount, pieceCount)
    const pieces = firstBlocks.slice(1).map(
      (end, index): ParquetPiece => ({
        format: 'parquet',
        blockCount: end - firstBlocks[index],
        file,
        columnCount,
        selection,
        bounds: bounds.slice(firstBlocks[index], end + 1),
        sizeBytes: (usedShare * span.sizeBytes) / pieceCount,
      }),
    )
    yield* isNested && pieceCount > MOST_NESTED_PIECE_COUNT ? decodedInTurn(pieces, span) : pieces
  }
}
