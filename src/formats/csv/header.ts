// Finds where the table starts among a file's first records, and whether it starts with names.
import {HEAD_ROW_COUNT} from '../limits.ts'
import {looksNumeric} from './numbers.ts'
import {extentOf, fits, type SampleRecord, usualWidth} from './sample.ts'

export interface TableTop {
  /** How many records stand above the table. */
  titleCount: number
  names?: string[]
  columnCount: number
  numericColumns: number[]
  /** How many records below the header belong to it, such as a row of units. */
  subheaderCount: number
  /** The first row was taken for data, but is unlike the others. */
  isFirstRowOdd: boolean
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
const MAX_SUBHEADER_COUNT = 3

const isComment = ({cells}: SampleRecord): boolean => /^(#|\/\/|%(\s|$))/.test(cells[0] ?? '')

const rises = (row: number[]): boolean => row.every((value, at) => value > (row[at - 1] ?? -Infinity))
const isSteady = (row: number[]): boolean =>
  rises(row) && row.every((value, at) => at < 2 || Math.abs((value - row[at - 1]) / (row[1] - row[0]) - 1) < 1e-6)
const areYears = (row: number[]): boolean =>
  row.every((value) => Number.isInteger(value) && value >= 1800 && value <= 2100)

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
    if (this.numericColumns.length > 0) return this.hasTextOverNumbers(cells) || this.namesYears(cells, below)
    // Tables that were joined by `cat` repeat their header now and then.
    const others = below.filter((row) => row.some((cell, column) => cell !== cells[column]))
    const rows = cells.length > 1 && others.length > 2 * (below.length - others.length) ? others : below
    return cells.every((cell, column) => cell === '' || rows.every((row) => row[column] !== cell))
  }

  /** Units or a second language: text where the numbers are, and no number anywhere. */
  isSubheader(cells: readonly string[]): boolean {
    const texts = this.numericColumns.map((column) => cells[column]).filter(this.isText)
    const isTelling = texts.length > 1 || /^[[(].*[\])]$/.test(texts[0] ?? '') || (texts.length > 0 && cells[0] === '')
    const later = this.rows.slice(this.rows.indexOf(cells as string[]) + 1 + MAX_SUBHEADER_COUNT).slice(0, 32)
    return isTelling && !cells.some(looksNumeric) && !later.some((row) => this.hasTextOverNumbers(row))
  }

  /** Its numbers rise as labels do, and are years, or evenly spaced, or far from the rest of their columns. */
  isUnlike(cells: readonly string[], below: readonly string[][]): boolean {
    const own = this.numbersOf(cells)
    if (own.length === 0 || below.length === 0 || !rises(own)) return false
    const others = below.map((row) => this.numbersOf(row))
    const isSeries = (row: number[]): boolean => row.length >= (row[0] === 0 ? 3 : 4) && isSteady(row)
    // One number is a year only where the rest of its column is nowhere near.
    const isYearly =
      own.length > 1 ? areYears : ([value]: number[]): boolean => areYears(own) && Math.abs(value / own[0] - 1) < 0.6
    if ([isYearly, isSeries].some((holds) => holds(own) && !others.some(holds))) return true
    const isFar = (value: number, at: number): boolean => {
      const column = others.map((row) => row[at]).filter(Number.isFinite)
      const [least, most] = [Math.min(...column), Math.max(...column)]
      return column.length > 2 && Math.max(least - value, value - most) > 3 * (most - least)
    }
    return own.length > 1 && own.every(isFar)
  }

  /** Two whole numbers above fractions: pandas' names 0 and 1, or a count of the rows and columns. */
  isOddPair(cells: readonly string[], below: readonly string[][]): boolean {
    const isWhole = (row: readonly string[]): boolean => row.every((cell) => /^\d+$/.test(cell))
    if (cells.length !== 2 || below.length < 3 || !isWhole(cells) || below.every(isWhole)) return false
    const counts = below.length < HEAD_ROW_COUNT ? +cells[0] === below.length : +cells[0] >= below.length
    return counts ? cells[1] === '2' : cells.join() === '0,1' && !below.some(isWhole)
  }

  /** Such as Country,2019,2020. Years alone may be a row of numbers. */
  private namesYears(cells: readonly string[], below: readonly string[][]): boolean {
    const own = this.numbersOf(cells)
    const areSuccessive = own.length > 1 && areYears(own) && isSteady(own) && own[1] - own[0] <= 10
    return areSuccessive && own.length < cells.length && this.isUnlike(cells, below)
  }

  private numbersOf(cells: readonly string[]): number[] {
    return this.numericColumns.map((column) => Number.parseFloat(cells[column]))
  }
}

/** A first line that counts the rows and perhaps the numbers in each, as word2vec writes it. */
function startsWithCounts([{cells}, ...rest]: readonly SampleRecord[], width: number, body: Body): boolean {
  if (cells.length > 2 || cells.length >= width || !cells.every((cell) => /^\d+$/.test(cell))) return false
  const [rowCount, numberCount = width] = cells.map(Number)
  const isSampleShort = rest.length >= HEAD_ROW_COUNT || body.numericColumns[0] > 0
  return (
    [width, width - 1].includes(numberCount) && (isSampleShort ? rowCount >= rest.length : rowCount === rest.length)
  )
}

function countTitles(records: readonly SampleRecord[], width: number, body: Body): number {
  if (startsWithCounts(records, width, body)) return 1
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
  const {numericColumns} = body
  const below = records.slice(titleCount + 1)
  if (cells.length === 0 || !(rules.header ?? body.isHeader(cells))) {
    const others = body.rows.slice(body.rows.indexOf(cells) + 1)
    const isFirstRowOdd = body.isUnlike(cells, others) || body.isOddPair(cells, others)
    return {titleCount, columnCount: width, numericColumns, subheaderCount: 0, isFirstRowOdd}
  }
  const names = namesOf(cells, width, body)
  const firstRow = below
    .slice(0, MAX_SUBHEADER_COUNT + 1)
    .findIndex(({cells}) => !(fits(cells, width) && body.isSubheader(cells)))
  return {
    titleCount,
    names,
    columnCount: names.length,
    numericColumns,
    subheaderCount: Math.max(0, firstRow),
    isFirstRowOdd: false,
  }
}
