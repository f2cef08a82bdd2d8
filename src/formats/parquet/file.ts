import {type FileMetaData, parquetMetadataAsync, parquetSchema, type RowGroup, type SchemaTree} from 'hyparquet'
import type {Column} from '../../core/table.ts'
import {countOf} from '../../core/terminal-text.ts'
import type {DiskFile} from '../disk.ts'
import {fileError} from '../faults.ts'
import {headRowCount, MAX_COLUMN_COUNT} from '../limits.ts'
import {MissingCells} from '../missing.ts'
import {blockBytesOf, type Cut, type FileContext, type HeadCell, type TableFile} from '../table-file.ts'
import {parquetFailure, readColumns} from './columns.ts'
import {bufferOf, type Range} from './pages.ts'
import type {ParquetPiece} from './parse.ts'

/** About what a page of doubles holds. A smaller piece would decode most of its pages for other pieces' rows. */
const PAGE_ROW_COUNT = 1 << 17
const MOST_PIECE_CELL_COUNT = 1 << 24

function kindOf({element, children}: SchemaTree): Column['kind'] {
  const meaning = element.logical_type?.type ?? element.converted_type ?? ''
  if (children.length > 0 || element.repetition_type === 'REPEATED' || element.type === 'BOOLEAN') return 'text'
  if (/^(DATE|TIME)/.test(meaning) || element.type === 'INT96') return 'date'
  if (meaning === 'DECIMAL' || meaning === 'FLOAT16') return 'number'
  return element.type?.endsWith('BYTE_ARRAY') ? 'text' : 'number'
}

export async function openParquet(file: DiskFile, {format}: FileContext): Promise<TableFile> {
  const {path} = file
  const [metadata, tree] = await parquetMetadataAsync(bufferOf(file))
    .then((found) => [found, parquetSchema(found)] as const)
    .catch((cause) => Promise.reject(parquetFailure(file, cause)))
  const names = tree.children.map(({element}) => element.name)
  if (names.length > MAX_COLUMN_COUNT) {
    throw fileError(path, 'limit', `has more than the limit of ${countOf(MAX_COLUMN_COUNT, 'column')}.`, 'Save fewer.')
  }
  if (new Set(names).size < names.length) {
    throw fileError(path, 'bad-parquet', 'has two columns of one name.', 'Rename one, and save it again.')
  }
  const groups = metadata.row_groups.filter((group) => group.num_rows > 0)
  const only = (group: RowGroup): FileMetaData => ({
    ...metadata,
    key_value_metadata: undefined,
    num_rows: group.num_rows,
    row_groups: [group],
  })

  const missing = new MissingCells(format.na)
  const present = (cell: HeadCell): HeadCell =>
    (typeof cell === 'string' ? missing.hasText(cell) : missing.numbers.includes(cell)) ? Number.NaN : cell
  const head: HeadCell[][] = []
  for (const group of groups) {
    const count = Math.min(Number(group.num_rows), headRowCount(names.length) - head.length)
    if (count === 0) break
    const columns = await readColumns(file, only(group), names, [0, count])
    for (let row = 0; row < count; row++) head.push(columns.map((column) => present(column.cell(row))))
  }

  const rowBytes = 4 * names.length
  function* pieces(cut: Cut): Generator<ParquetPiece> {
    const wanted = new Map(cut.columns.map((position) => [position, names[position]]))
    const blockRowCount = Math.ceil(blockBytesOf(cut) / rowBytes)
    const pieceRowCount = Math.max(
      Math.min(PAGE_ROW_COUNT, Math.ceil(MOST_PIECE_CELL_COUNT / names.length)),
      blockRowCount,
    )
    let groupStart = 0
    for (const group of groups) {
      const groupRowCount = Number(group.num_rows)
      for (let row = 0; row < groupRowCount; row += pieceRowCount) {
        const rowCount = Math.min(pieceRowCount, groupRowCount - row)
        const rows: Range = [row, row + rowCount]
        const [blockCount, sizeBytes] = [Math.ceil(rowCount / blockRowCount), 8 * rowCount * wanted.size]
        yield {format: 'parquet', blockCount, file, metadata: only(group), names: wanted, groupStart, rows, sizeBytes}
      }
      groupStart += groupRowCount
    }
  }
  const estimatedRowCount = groups.reduce((sum, group) => sum + Number(group.num_rows), 0)
  return {
    path,
    format: {format: 'parquet', compression: groups[0]?.columns[0]?.meta_data?.codec.toLowerCase()},
    names,
    columnCount: names.length,
    kinds: tree.children.map(kindOf),
    head,
    estimatedRowCount,
    sizeBytes: estimatedRowCount * rowBytes,
    pieces,
    lineAt: (row) => row + 1,
  }
}
