// Cuts a Parquet file into pieces that threads decode side by side.
import type {DiskFile} from '../disk.ts'
import {readingDatabase} from '../duckdb/reader.ts'
import {asList, asNumber, selectionFor} from '../duckdb/selection.ts'
import type {Batch} from '../duckdb/vectors.ts'
import {MAX_COLUMN_COUNT} from '../limits.ts'
import {blockBytesOf, type Cut} from '../table-file.ts'
import type {Footer, ParquetColumn, RowGroup} from './footer.ts'
import {CODECS, type ColumnChunk, hasSmallPages} from './pages.ts'
import type {PagedColumn, ParquetPiece} from './parse.ts'
import {parquetFailure, rowsQuery} from './scan.ts'

/** Of the columns that are read. Each piece decodes their dictionaries again, and the pages at its ends. */
const PIECE_BYTES = 16 << 20
const STREAMED_PIECE_BYTES = 8 << 20
/** To reach a row of a nested column, DuckDB decodes all the rows before it in its group. */
const MOST_NESTED_PIECE_COUNT = 8

/** Row groups, joined where they are too small for a block. */
interface Span {
  start: number
  rowCount: number
  sizeBytes: number
  groups: RowGroup[]
}

function spansOf(groups: readonly RowGroup[], blockBytes: number): Span[] {
  const spans: Span[] = []
  for (const group of groups) {
    const [last, {firstRow, rowCount, sizeBytes}] = [spans.at(-1), group]
    if (last && last.sizeBytes + sizeBytes <= blockBytes) {
      last.rowCount += rowCount
      last.sizeBytes += sizeBytes
      last.groups.push(group)
    } else spans.push({start: firstRow, rowCount, sizeBytes, groups: [group]})
  }
  return spans
}

/** Undefined where DuckDB must decode the column. */
function pagedColumn(file: DiskFile, {groups}: Span, {leaf}: ParquetColumn, index: number): PagedColumn | undefined {
  if (!leaf) return undefined
  const chunks = groups.map((group) => group.chunks[leaf.index])
  const width = leaf.isList ? Math.floor(chunks[0].valueCount / chunks[0].rowCount) : 1
  const isUsual = (chunk: ColumnChunk): boolean =>
    CODECS.includes(chunk.codec) &&
    chunk.valueCount === width * chunk.rowCount &&
    chunk.start >= 0 &&
    (!leaf.isList || hasSmallPages(file, chunk))
  return width >= 1 && width <= MAX_COLUMN_COUNT && chunks.every(isUsual) ? {index, leaf, width, chunks} : undefined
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
  const usedColumns = [...used].map((position) => columns[position])
  const nested = usedColumns.filter(({type}) => /^(STRUCT|MAP|VARIANT)|\]$/.test(type))
  const byNumbersSql = new Map(usedColumns.map((column) => [(asNumber(column) ?? asList(column))?.sql, column]))
  const carried = new Set(cut.job.plan.carry?.map((column) => columns[cut.job.positions[column]]))
  const blockBytes = blockBytesOf(cut)
  const usedShare = nested.length > 0 ? 1 : Math.max(1, used.size) / columnCount
  const isStreamed = Number.isFinite(cut.maxBlockBytes) || selection.carried !== undefined
  const pieceBytes = (isStreamed ? STREAMED_PIECE_BYTES : PIECE_BYTES) / usedShare
  for (const span of spansOf(groups, blockBytes)) {
    const blockCount = Math.min(span.rowCount, Math.ceil(span.sizeBytes / blockBytes))
    const bounds = evenBounds(span.start, span.rowCount, blockCount)
    const pieceCount = Math.min(blockCount, Math.max(1, Math.round(span.sizeBytes / pieceBytes)))
    const paged = selection.expressions.flatMap(({sql}, index) => {
      const column = byNumbersSql.get(sql)
      return (column && pagedColumn(file, span, column, index)) ?? []
    })
    const firstBlocks = evenBounds(0, blockCount, pieceCount)
    const pieces = firstBlocks.slice(1).map(
      (end, index): ParquetPiece => ({
        format: 'parquet',
        blockCount: end - firstBlocks[index],
        file,
        columnCount,
        selection,
        bounds: bounds.slice(firstBlocks[index], end + 1),
        paged,
        spanStart: span.start,
        sizeBytes: (usedShare * span.sizeBytes) / pieceCount,
      }),
    )
    const isNested =
      nested.length > (nested.some((column) => carried.has(column)) ? 0 : paged.filter(({leaf}) => leaf.isList).length)
    yield* isNested && pieceCount > MOST_NESTED_PIECE_COUNT ? decodedInTurn(pieces, span) : pieces
  }
}
