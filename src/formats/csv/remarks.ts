// What a text's first rows leave in doubt, and what the user is told of it.
import {UserError} from '../../core/errors.ts'
import {countOf, displayName} from '../../core/terminal-text.ts'
import {errorAt, shown} from '../faults.ts'
import {MissingCells} from '../missing.ts'
import type {FileContext} from '../table-file.ts'
import type {TextHead} from './dialect.ts'
import type {TableTop} from './header.ts'
import {guessStyle, isAmbiguous, looksNumeric, type NumberStyle} from './numbers.ts'
import type {SampleRecord} from './sample.ts'

export function styleOf(rows: string[][], delimiter: string, path: string, context: FileContext): NumberStyle {
  const {format, earlier, run} = context
  const decimal = {point: '.', dot: '.', comma: ','}[format.decimal ?? ''] ?? format.decimal
  if (decimal === '.' || decimal === ',') return {decimal, groups: true}
  if (decimal !== undefined) {
    throw new UserError(`--decimal cannot be "${decimal}".`, {code: 'bad-flag', cure: 'Give . or ,'})
  }
  const missing = new MissingCells(format.na)
  const guessed = guessStyle(rows, (cell) => cell === '' || missing.hasGap(cell))
  if (guessed) return guessed
  if (earlier?.decimal === ',' && delimiter !== ',') return {decimal: ',', groups: false}
  const doubtful = delimiter === ';' && rows.flat().find((cell) => cell.includes('.') && isAmbiguous(cell))
  if (doubtful) {
    const message = `${displayName(path)}: read ${shown(doubtful)} with a decimal point. If it groups thousands, pass --decimal ,`
    run.warn('decimal-guessed', message)
  }
  return {decimal: '.', groups: false}
}

/** One cell above rows with no header may be a title, or the name of a single column whose cells were split. */
export function refuseSplitColumn(
  {dialect: {delimiter}, names, rows, firstLine}: TextHead,
  title: SampleRecord,
  path: string,
): void {
  if (names || rows.length === 0 || title.cells.length !== 1 || title.isSetApart || title.cells[0].startsWith('#'))
    return
  const lines = rows.map((cells) => cells.join(delimiter === 'blanks' ? ' ' : delimiter))
  const isOneCell = (line: string, row: number): boolean =>
    looksNumeric(line) || (delimiter === 'blanks' && !rows[row].every(looksNumeric))
  if (!lines.every(isOneCell)) return
  throw errorAt(path, firstLine, {
    code: 'ambiguous',
    text: `${shown(lines[0])} may be several cells under a title, or one cell under a header.`,
    cure: `Pass --delimiter ${delimiter} for several columns, or --delimiter ';' for one.`,
  })
}

/** Tells the user of the guesses that a person might have made otherwise. */
export function remarkOnTop(head: TextHead, cells: string[], top: TableTop, path: string, context: FileContext): void {
  const {format, run} = context
  const name = displayName(path)
  if (top.titleCount > 0) {
    run.note(
      'title-skipped',
      `${name}: skipped ${countOf(head.skippedLineCount, 'line')} above the table. Set this with --skip.`,
    )
  }
  if (top.subheaderCount > 0) {
    const text = `skipped ${countOf(top.subheaderCount, 'more header row')}, such as units, below the names.`
    run.note('subheader-skipped', `${name}: ${text} To read another row as the names, pass --skip.`)
  }
  const {knownNames} = format
  if (format.header !== undefined || knownNames?.every((known) => head.names?.includes(known))) return
  const numbers = cells.filter(looksNumeric)
  const areLabels = numbers.every((cell, index) => /^\d+$/.test(cell) && (index === 0 || +cell > +numbers[index - 1]))
  if (top.isFirstRowOdd) {
    const text = 'read the first row as data, though it is unlike the others. If it holds names, pass --header.'
    run.warn('header-guessed', `${name}: ${text}`)
  } else if (
    !head.names &&
    numbers.length > 0 &&
    areLabels &&
    (numbers.length > 1 || /^(19|20)\d\d$/.test(numbers[0]))
  ) {
    run.note('header-guessed', `${name}: read the first row as data. If it holds names, pass --header.`)
  } else if (head.names && numbers.length > 0 && (!areLabels || numbers.length * 2 >= top.columnCount)) {
    run.warn(
      'header-guessed',
      `${name}: read the first row as names, though it holds numbers. If it is data, pass --no-header.`,
    )
  }
}
