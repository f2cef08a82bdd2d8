// NumPy's .npy: a magic string, a version, a Python dictionary that describes the array, then its items.
import {countOf} from '../../core/terminal-text.ts'
import {type DiskFile, readBytes} from '../disk.ts'
import {fileError, shown} from '../faults.ts'
import {MAX_COLUMN_COUNT} from '../limits.ts'
import type {FileContext, TableFile} from '../table-file.ts'
import {arrayFile} from './array.ts'
import {type ArrayLayout, ITEM_TYPES} from './items.ts'

function layoutOf(file: DiskFile): ArrayLayout {
  const refuse = (text: string, cure: string, code = 'bad-npy'): Error => fileError(file.path, code, text, cure)
  const start = readBytes(file, 0, 1 << 16)
  const again = 'Save or copy it again.'
  if (start.length < 12) throw refuse('is cut off within its header.', again)
  const dataStart = start[6] === 1 ? 10 + start.readUInt16LE(8) : 12 + start.readUInt32LE(8)
  const header = start.toString('latin1', 10, dataStart)
  const [, description] = /'descr':\s*('[^']*'|\[)/.exec(header) ?? []
  const [, shapeText] = /'shape':\s*\(([\d\sL,]*)\)/.exec(header) ?? []
  if (description === undefined || shapeText === undefined) throw refuse('has a damaged .npy header.', again)
  const type = description.slice(2, -1)
  if (!Object.hasOwn(ITEM_TYPES, type)) {
    const what = description === '[' ? 'records' : `items of type ${shown(description.slice(1, -1))}`
    throw refuse(`holds ${what}, not plain numbers.`, 'Save array.astype("float64"), or use Parquet for mixed columns.')
  }
  const shape = (shapeText.match(/\d+/g) ?? []).map(Number)
  const [rowCount, columnCount = 1] = shape
  if (shape.length < 1 || shape.length > 2 || columnCount === 0) {
    throw refuse(`has the shape (${shape.join(', ')}), not rows and columns.`, 'Save array.reshape(len(array), -1).')
  }
  if (columnCount > MAX_COLUMN_COUNT) {
    throw refuse(
      `has more than the limit of ${countOf(MAX_COLUMN_COUNT, 'column')}.`,
      'Save its transpose, or fewer columns.',
      'limit',
    )
  }
  const sizeBytes = dataStart + rowCount * columnCount * Number(type[1])
  if (file.sizeBytes < sizeBytes) throw refuse(`is cut off: its shape needs ${countOf(sizeBytes, 'byte')}.`, again)
  if (file.sizeBytes > sizeBytes) throw refuse('holds more than one array.', 'Save each array in a file of its own.')
  const isColumnMajor = /'fortran_order':\s*True/.test(header)
  return {type, isLittle: description[1] !== '>', isColumnMajor, rowCount, columnCount, dataStart}
}

export function openNpy(file: DiskFile, context: FileContext): TableFile {
  return {...arrayFile(layoutOf(file), file, context), path: file.path, format: {format: 'npy'}}
}
