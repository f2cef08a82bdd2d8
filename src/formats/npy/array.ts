// A dense array as a table.
import type {HeadRow} from '../head.ts'
import {headRowCount} from '../limits.ts'
import {MissingCells} from '../missing.ts'
import {blockBytesOf, type Cut, type FileContext, type TableFile} from '../table-file.ts'
import {type ArrayData, type ArrayLayout, ITEM_TYPES, itemBytesOf, readItemRows} from './items.ts'
import {type ArrayPiece, isPlain} from './parse.ts'

/** A piece has costs that grow with the columns. Blocks with no cells can share them. */
const BLOCKS_PER_LIGHT_PIECE = 8

function* piecesOf(layout: ArrayLayout, data: ArrayData, cut: Cut): Generator<ArrayPiece> {
  const {rowCount, columnCount} = layout
  const blockRowCount = Math.ceil(blockBytesOf(cut) / (columnCount * itemBytesOf(layout)))
  const plain = isPlain(layout, cut.job)
  // The temporary copy of a pipe ends with its source.
  const stored = 'handle' in data && typeof data.handle === 'string' ? {...data, handle: data.handle} : undefined
  const home = plain && cut.leavesRowsInFile ? stored : undefined
  const pieceRowCount = blockRowCount * (home && cut.wantsAll ? BLOCKS_PER_LIGHT_PIECE : 1)
  for (let start = 0; start < rowCount; start += pieceRowCount) {
    const end = Math.min(rowCount, start + pieceRowCount)
    const blockCount = Math.ceil((end - start) / blockRowCount)
    yield {
      format: 'array',
      blockCount,
      layout,
      data,
      bounds: Array.from({length: blockCount + 1}, (_, block) => Math.min(end, start + block * blockRowCount)),
      isPlain: plain,
      home,
      sizeBytes: (end - start) * (home ? 8 : 4 * cut.job.plan.fields.length + 16 * (cut.job.plan.carry?.length ?? 0)),
    }
  }
}

function headOf(layout: ArrayLayout, data: ArrayData, {format, earlier}: FileContext): HeadRow[] {
  const {columnCount} = layout
  const rowCount = Math.min(layout.rowCount, headRowCount(columnCount), earlier?.lackingHeadRowCount ?? Infinity)
  const items = readItemRows(data, layout, 0, rowCount)
  const [{values, step}, {start: columnStep}] = [items.columnAt(0), items.columnAt(1)]
  const {numbers} = new MissingCells(format.na)
  return Array.from({length: rowCount}, (_, row) => {
    const cells: number[] = Array(columnCount).fill(Number.NaN)
    for (let column = 0; column < columnCount; column++) cells[column] = values[row * step + column * columnStep]
    return numbers.length > 0 ? cells.map((cell) => (numbers.includes(cell) ? Number.NaN : cell)) : cells
  })
}

export function arrayFile(
  layout: ArrayLayout,
  data: ArrayData,
  context: FileContext,
): Omit<TableFile, 'path' | 'format'> {
  const {rowCount, columnCount, type} = layout
  return {
    columnCount,
    declared: Array(columnCount).fill({kind: 'number', type: ITEM_TYPES[type].type}),
    head: headOf(layout, data, context),
    estimatedRowCount: rowCount,
    sizeBytes: rowCount * columnCount * itemBytesOf(layout),
    pieces: (cut) => piecesOf(layout, data, cut),
    lineAt: (row) => row + 1,
  }
}
