import {type FileMetaData, parquetMetadataAsync, parquetSchema, type RowGroup, type SchemaTree} from 'hyparquet'
import {countOf} from '../../output/terminal-text.ts'
import type {DiskFile} from '../disk.ts'
import {fileError} from '../faults.ts'
import {headRowCount, MAX_COLUMN_COUNT, MAX_ROW_GROUP_CELL_COUNT} from '../limits.ts'
import {MissingCells} from '../missing.ts'
import {blockBytesOf, type Cut, type FileContext, type HeadCell, type TableFile} from '../table-file.ts'
import type {Column} from '../types.ts'
import {bufferOf, parquetFailure, readColumns} from './columns.ts'
import type {ParquetPiece} from './parse.ts'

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
    const columns = await readColumns(file, only(group), names, count)
    for (let row = 0; row < count; row++) head.push(columns.map((column) => present(column.cell(row))))
  }

  const rowBytes = 4 * names.length
  function* pieces(cut: Cut): Generator<ParquetPiece> {
    const wanted = new Map(cut.columns.map((position) => [position, names[position]]))
    let firstRow = 0
    for (const group of groups) {
      const rowCount = Number(group.num_rows)
      if (rowCount * wanted.size > MAX_ROW_GROUP_CELL_COUNT) {
        const text = `has a row group of more than the limit of ${countOf(MAX_ROW_GROUP_CELL_COUNT, 'chosen cell')}.`
        throw fileError(path, 'limit', text, 'Save it with a smaller row_group_size, or choose fewer columns.')
      }
      const blockCount = Math.min(rowCount, Math.ceil((rowCount * rowBytes) / blockBytesOf(cut)))
      const sizeBytes = 8 * rowCount * wanted.size
      yield {format: 'parquet', blockCount, file, metadata: only(group), names: wanted, firstRow, rowCount, sizeBytes}
      firstRow += rowCount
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
