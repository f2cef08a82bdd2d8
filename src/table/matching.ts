// Makes one table of several files. Its columns are the first file's, then those that folders name, then the places of vectors.
import {UserError} from '../core/errors.ts'
import type {Run} from '../core/run.ts'
import type {Column} from '../core/table.ts'
import {countOf, displayName} from '../core/terminal-text.ts'
import {parseNumber} from '../formats/csv/numbers.ts'
import {fileError} from '../formats/faults.ts'
import type {ColumnHead, HeadCell, HeadRow} from '../formats/head.ts'
import {headRowCount, MAX_COLUMN_COUNT} from '../formats/limits.ts'
import type {TableFile} from '../formats/table-file.ts'
import {quotedNames} from './columns.ts'
import {positionsOfNames} from './find-columns.ts'
import {describeColumn, distinctNames} from './schema.ts'

export interface MatchedFile {
  fileIndex: number
  file: TableFile
  /** By column of the first file: its position in this one. */
  positions: number[]
  /** By column that is `isInPath`. */
  pathCells: string[]
}

/** The columns that every file must have. */
export interface Layout {
  /** Absent without a header. */
  names?: string[]
  columnCount: number
}

export function positionsIn(file: TableFile, {names, columnCount}: Layout, run: Run): number[] {
  const {path} = file
  if (names && file.names) {
    const own = distinctNames(file.names)
    const positions = positionsOfNames(names, own)
    const lacking = names.filter((_, column) => positions[column] < 0)
    if (lacking.length > 0) {
      const cure = `Its columns are ${quotedNames(own)}. Give every file the first one's columns, in any order.`
      throw fileError(path, 'missing-column', `lacks ${quotedNames(lacking)}, which the first file has.`, cure)
    }
    const used = new Set(positions)
    const extra = own.filter((_, position) => !used.has(position))
    if (extra.length > 0) {
      run.warn('columns-ignored', `${displayName(path)}: ignored ${quotedNames(extra)}, which the first file lacks.`)
    }
    return positions
  }
  if (file.columnCount !== columnCount) {
    const text = `has ${countOf(file.columnCount, 'column')}, but the first file has ${columnCount}.`
    throw fileError(path, 'missing-column', text, 'Give every file the same columns, or a header to match them by.')
  }
  if (names)
    run.note('matched-by-position', `${displayName(path)} has no header, so its columns are matched by position.`)
  return Array.from({length: columnCount}, (_, position) => position)
}

export function namesOf({names, columnCount}: Layout, given: readonly string[] | undefined): string[] {
  if (!given || given.length === columnCount) return distinctNames(given ?? names ?? Array(columnCount).fill(''))
  throw new UserError(
    `--names gives ${countOf(given.length, 'name')}, but the input has ${countOf(columnCount, 'column')}.`,
    {
      code: 'bad-flag',
      cure: 'Give one name for each column. If the cells were split wrongly, give --delimiter.',
    },
  )
}

function ownHeads(files: readonly MatchedFile[], givenNames: readonly string[] | undefined): ColumnHead[] {
  const [{file: first, positions: firstPositions}] = files
  const names = namesOf(first, givenNames)
  const rowCount = files.reduce((sum, {file}) => sum + file.head.length, 0)
  const cellsByColumn = firstPositions.map((): HeadRow => Array(rowCount).fill(Number.NaN))
  let at = 0
  for (const {file, positions} of files) {
    for (const row of file.head) {
      for (let column = 0; column < positions.length; column++) cellsByColumn[column][at] = row[positions[column]]
      at++
    }
  }
  return firstPositions.map((position, column) => {
    const cells = cellsByColumn[column]
    const declared = first.declared?.[position]
    const isAgreed = files.every(({file, positions}) => file.declared?.[positions[column]].type === declared?.type)
    return {
      ...declared,
      type: isAgreed ? declared?.type : undefined,
      name: names[position],
      isUnnamed: (givenNames ?? first.names)?.[position] === '',
      // Lists are among them until `withVectors`.
      cells: cells as HeadCell[],
    }
  })
}

/** The first rows may all lie in one folder, so every file's has a say in the kind. */
function pathHead(files: readonly MatchedFile[], name: string, index: number): ColumnHead {
  const numberOf = (text: string): number => parseNumber(text, {decimal: '.', groups: false})
  const isNumeric = files.every(({pathCells}) => pathCells[index] === '' || Number.isFinite(numberOf(pathCells[index])))
  const cells = files.flatMap(({file, pathCells: {[index]: text}}) =>
    Array<HeadCell>(file.head.length).fill(text === '' ? Number.NaN : isNumeric ? numberOf(text) : text),
  )
  return {name, isUnnamed: false, isInPath: true, cells}
}

/** The length that most of a column's lists have, if they are nearly all its cells. A stray is then a bad cell. */
function vectorLengthOf(cells: HeadRow): number {
  const lengths = cells.filter((cell) => !Number.isNaN(cell)).map((cell) => (Array.isArray(cell) ? cell.length : 0))
  const usual = lengths.toSorted((left, right) => left - right)[lengths.length >> 1]
  return lengths.filter((length) => length !== usual).length <= lengths.length / 20 ? usual : 0
}

/** Lists of one length are a vector, whose places become columns. Other lists are text. */
export function withVectors(heads: ColumnHead[]): ColumnHead[] {
  const lengths = heads.map(({kind, cells}) =>
    kind !== 'number' && cells.some(Array.isArray) ? vectorLengthOf(cells) : undefined,
  )
  const columnCount = lengths.reduce<number>((sum, length = 0) => sum + length, heads.length)
  if (columnCount > MAX_COLUMN_COUNT) {
    const limit = countOf(MAX_COLUMN_COUNT, 'column')
    throw new UserError(`With the places of its vectors, the input has more than the limit of ${limit}.`, {
      code: 'limit',
      cure: 'Save shorter vectors.',
    })
  }
  const rowCount = headRowCount(columnCount)
  const places: ColumnHead[] = []
  const wholes = heads.map((head, position): ColumnHead => {
    const [length, cells] = [
      lengths[position],
      (head.cells.length > rowCount ? head.cells.slice(0, rowCount) : head.cells) as HeadRow,
    ]
    if (length === undefined) return {...head, cells: cells as HeadCell[]}
    if (length === 0) return {...head, cells: cells.map((cell) => (Array.isArray(cell) ? JSON.stringify(cell) : cell))}
    const type = /^(.*)\[\d*\]$/.exec(head.type ?? '')?.[1]
    for (let index = 0; index < length; index++) {
      const own = cells.map((cell) => (Array.isArray(cell) && cell.length === length ? cell[index] : Number.NaN))
      places.push({
        name: `${head.name}[${index}]`,
        isUnnamed: false,
        kind: 'number',
        type,
        placeOf: position,
        cells: own,
      })
    }
    return {...head, kind: 'vector', cells: cells.map((cell) => (Array.isArray(cell) ? Infinity : Number.NaN))}
  })
  return [...wholes, ...places]
}

/** The dataset's first rows by column, which may span files. */
export function columnHeads(
  files: readonly MatchedFile[],
  givenNames: readonly string[] | undefined,
  pathNames: readonly string[],
): ColumnHead[] {
  const heads = withVectors([
    ...ownHeads(files, givenNames),
    ...pathNames.map((name, index) => pathHead(files, name, index)),
  ])
  const names = distinctNames(heads.map(({name}) => name))
  return heads.map((head, position) => ({...head, name: names[position]}))
}

export function columnOf(head: ColumnHead, run: Run): Column {
  const {type, placeOf, isIndex, isInPath, hasLeadingZeros} = head
  const column = describeColumn(head, run)
  const isIdentifier = placeOf === undefined && (isIndex ?? column.isIdentifier)
  const traits = Object.entries({type, placeOf, isIndex, isInPath, hasLeadingZeros}).filter(
    ([, value]) => value !== undefined,
  )
  return {...column, ...Object.fromEntries(traits), isIdentifier}
}
