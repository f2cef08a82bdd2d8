// Finds where the table starts among a file's first records, and whether it starts with names.
import {looksNumeric} from './numbers.ts'
import {extentOf, fits, type SampleRecord, usualWidth} from './sample.ts'

export interface TableTop {
  /** How many records stand above the table. */
  titleCount: number
  names?: string[]
  columnCount: number
}

export interface TopRules {
  header?: boolean
  /** The user has said where the table starts. */
  isAtTop: boolean
  /** The header of the files before this one. */
  expectedNames?: readonly string[]
  /** How many names the user gave. */
  namedCount?: number
  isMissing(cell: string): boolean
}

const MAX_TITLE_COUNT = 100

const isComment = ({cells}: SampleRecord): boolean => /^(#|\/\/|%(\s|$))/.test(cells[0] ?? '')

/** Judges rows by the columns that hold numbers further down. */
class Body {
  readonly numericColumns: number[] = []
  readonly rows: string[][]
  private readonly rules: TopRules

  constructor(records: readonly SampleRecord[], width: number, rules: TopRules) {
    this.rules = rules
    this.rows = records.map(({cells}) => cells).filter((cells) => fits(cells, width))
    const later = this.rows.slice(Math.floor(this.rows.length / 2)).slice(-64)
    for (let column = 0; column < width; column++) {
      const present = later.map((cells) => cells[column]).filter((cell) => !rules.isMissing(cell))
      if (present.length > 0 && present.filter(looksNumeric).length * 2 >= present.length) {
        this.numericColumns.push(column)
      }
    }
  }

  readonly isText = (cell = ''): boolean => cell !== '' && !this.rules.isMissing(cell) && !looksNumeric(cell)

  hasTextOverNumbers(cells: readonly string[]): boolean {
    return this.numericColumns.some((column) => this.isText(cells[column]))
  }

  isData(cells: readonly string[]): boolean {
    return !this.hasTextOverNumbers(cells) && this.numericColumns.some((column) => looksNumeric(cells[column] ?? ''))
  }

  isHeader(cells: readonly string[]): boolean {
    const below = this.rows.slice(this.rows.indexOf(cells as string[]) + 1)
    const {expectedNames} = this.rules
    if (expectedNames?.every((name) => cells.includes(name))) return true
    // pandas writes its row counter with no name, above columns that may be named 0, 1, 2.
    if (cells[0] === '' && below.length > 1 && below.every((row, index) => row[0] === String(index))) return true
    if (this.numericColumns.length > 0) return this.hasTextOverNumbers(cells)
    return cells.every((cell, column) => cell === '' || below.every((row) => row[column] !== cell))
  }
}

function countTitles(records: readonly SampleRecord[], width: number, body: Body): number {
  const isLabel = ({cells}: SampleRecord): boolean => width > 1 && extentOf(cells) <= 1 && !looksNumeric(cells[0] ?? '')
  const isRow = (record: SampleRecord): boolean => fits(record.cells, width) && !isLabel(record)
  const candidates = records.slice(0, MAX_TITLE_COUNT)
  const isFirstRow = (record: SampleRecord): boolean =>
    isRow(record) &&
    (body.numericColumns.length > 0 ? body.isData(record.cells) : !isComment(record) || /^#\w/.test(record.cells[0]))
  const firstRow = candidates.findIndex(isFirstRow)
  if (firstRow <= 0) return 0
  const above = candidates.slice(0, firstRow)
  // A row of numbers is never a title: if it is too short or too long, that is an error.
  const isNumbers = (record: SampleRecord): boolean =>
    !isComment(record) && record.cells.filter(looksNumeric).length * 2 > extentOf(record.cells)
  const firstNumbers = above.findIndex((record) => isNumbers(record) && !(isRow(record) && body.isHeader(record.cells)))
  const titles = firstNumbers < 0 ? above : above.slice(0, firstNumbers)
  if (body.numericColumns.length === 0) return titles.length

  let [header, bestScore] = [-1, -Infinity]
  for (const [index, record] of titles.entries()) {
    if (!isRow(record) || !body.hasTextOverNumbers(record.cells)) continue
    const doubt = isComment(record) ? 0.75 - index / 1000 : record.isSetApart ? 0.5 : 0
    const score = record.cells.filter(body.isText).length - doubt
    if (score > bestScore) [header, bestScore] = [index, score]
  }
  if (header >= 0) return header
  // Rows whose numbers are all missing are rows still.
  const firstGap = titles.findIndex((record) => isRow(record) && !isComment(record))
  if (firstGap >= 0) return firstGap
  // With no header below it, a line of several cells may be a header of the wrong width.
  const last = titles.at(-1)
  const mayBeHeader = last && !isLabel(last) && !isComment(last) && !last.isSetApart
  return titles.length - (mayBeHeader ? 1 : 0)
}

function namesOf(cells: readonly string[], width: number, body: Body): string[] {
  const [first, ...rest] = cells
  // R gives its column of row names no cell in the header, and NumPy writes its header as a comment.
  const hasRowNames = cells.length === width - 1 && new Set(body.rows.map(([name]) => name)).size === body.rows.length
  if (hasRowNames && body.rows.length > 1 && body.rows.every(([name]) => /^\d+$/.test(name) || body.isText(name))) {
    return ['', ...cells]
  }
  return [first.replace(/^#\s+(?!of\b)(?=\S)/, ''), ...rest].slice(
    0,
    Math.max(extentOf(cells), Math.min(width, cells.length)),
  )
}

/** Between blanks, the # of a comment is a cell of its own. */
function withoutLoneHash(record: SampleRecord, width: number): SampleRecord {
  const {cells} = record
  return cells[0] === '#' && cells.length === width + 1
    ? {...record, cells: [`# ${cells[1]}`, ...cells.slice(2)]}
    : record
}

export function findTop(sample: readonly SampleRecord[], rules: TopRules): TableTop {
  const width = usualWidth(sample, rules.namedCount)
  const records = sample.map((record) => withoutLoneHash(record, width))
  const body = new Body(records, width, rules)
  const titleCount = rules.isAtTop ? 0 : countTitles(records, width, body)
  const {cells} = records[titleCount]
  if (cells.length === 0 || !(rules.header ?? body.isHeader(cells))) return {titleCount, columnCount: width}
  const names = namesOf(cells, width, body)
  return {titleCount, names, columnCount: names.length}
}
