// Makes one table of several files.
import {UserError} from '../core/errors.ts'
import type {Run} from '../core/run.ts'
import {countOf, displayName} from '../core/terminal-text.ts'
import {fileError} from '../formats/faults.ts'
import {headRowCount} from '../formats/limits.ts'
import type {HeadCell, TableFile} from '../formats/table-file.ts'
import {quotedNames} from './columns.ts'
import {positionsOfNames} from './find-columns.ts'
import type {MatchedFile} from './reading.ts'
import {type ColumnHead, distinctNames} from './schema.ts'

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

/** The dataset's first rows by column, which may span files. */
export function columnHeads(files: readonly MatchedFile[], givenNames: readonly string[] | undefined): ColumnHead[] {
  const [{file: first, positions: firstPositions}] = files
  const names = namesOf(first, givenNames)
  const rowCount = headRowCount(firstPositions.length)
  const heads = files.filter(({file}) => file.head.length > 0)
  return firstPositions.map((position, column) => {
    const cells = ([] as HeadCell[])
      .concat(...heads.map(({file, positions}) => file.head.map((row) => row[positions[column]])))
      .slice(0, rowCount)
    const isUnnamed = (givenNames ?? first.names)?.[position] === ''
    return {name: names[position], isUnnamed, kind: first.kinds?.[position], cells}
  })
}
