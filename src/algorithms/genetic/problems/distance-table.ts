// Reads a square table of distances, with or without the cities' names above it and beside it.
import {badProblem, isUsableNumber, type TextTable} from './table.ts'
import {checkCityCount, type TourInput} from './tour-input.ts'

interface Square {
  names: string[]
  /** By city. */
  columns: number[]
  rows: {line: number; cells: string[]}[]
}

/** Two rows of two numbers are the places of two cities. */
const FEWEST_ROWS = 3

const isBlank = (cell: string): boolean => /^[\s-]*$/.test(cell)

/** Where each row starts with the name of a column. Those may come in any order, and among others. */
function findByNames({names: header, hasNames, lines}: TextTable): Square | undefined {
  if (!hasNames || lines.length < FEWEST_ROWS || lines.length >= header.length) return undefined
  const places = new Map(header.slice(1).map((name, at) => [name.trim(), 1 + at]))
  const names = lines.map(({cells}) => cells[0])
  const columns = names.flatMap((name) => places.get(name.trim()) ?? [])
  return new Set(columns).size === lines.length ? {names, columns, rows: lines} : undefined
}

/** A table holds distances if its rows are named as its columns, or if it is square with an empty diagonal. */
export function findSquare(table: TextTable): Square | undefined {
  const {names: header, hasNames, lines} = table
  const named = findByNames(table)
  if (named) return named
  // Names that are numbers are not seen as a header.
  for (const skipped of hasNames ? [0] : [0, 1]) {
    const rows = lines.slice(skipped)
    const firstColumn = header.length - rows.length
    if (rows.length < FEWEST_ROWS || (firstColumn !== 0 && firstColumn !== 1)) continue
    const diagonal = rows.map(({cells}, city) => cells[firstColumn + city])
    if (!diagonal.every((cell) => isBlank(cell) || table.numberOf(cell) === 0)) continue
    const names = firstColumn === 1 ? rows.map(({cells}) => cells[0]) : skipped ? lines[0].cells : header
    return {names, columns: rows.map((_, city) => firstColumn + city), rows}
  }
  return undefined
}

/** A distance may be left blank where the way back is given. */
export function citiesOfSquare(table: TextTable, {names, columns, rows}: Square): TourInput {
  const count = rows.length
  checkCityCount(count, table.path, 'EXPLICIT')
  // A row that is cut off would leave a city out in silence.
  const stray = table.names.find(
    (_, column) =>
      column > 0 && !columns.includes(column) && rows.every(({cells}) => table.numberOf(cells[column]) >= 0),
  )
  if (stray !== undefined) {
    throw badProblem(
      table.path,
      undefined,
      `this matrix of distances has a column "${stray}", and no such row.`,
      'Add the row, or remove the column.',
    )
  }
  const numbers = new Float64Array(count * count)
  for (let from = 0; from < count; from++) {
    for (let to = 0; to < from; to++) {
      const [there, back] = [rows[from].cells[columns[to]], rows[to].cells[columns[from]]]
      const refuse = (fault: string, cure: string, city = from): never => {
        const leg = `the distance between "${names[from]}" and "${names[to]}"`
        throw badProblem(table.path, rows[city].line, `in this matrix of distances, ${leg} ${fault}.`, cure)
      }
      const given = [there, back].flatMap((cell, side) => {
        if (isBlank(cell)) return []
        const length = table.numberOf(cell)
        if (length >= 0 && isUsableNumber(length)) return length
        return refuse(`is "${cell}"`, 'Give a number of at least 0.', side === 0 ? from : to)
      })
      if (given.length === 0) refuse('is missing', 'Give a large number where there is no way.')
      if (given[0] !== given.at(-1)) refuse(`is ${there} one way and ${back} the other`, 'Make both ways the same.')
      numbers[from * count + to] = numbers[to * count + from] = given[0]
    }
  }
  return {cities: {count, metric: 'EXPLICIT', numbers}, table: {names: ['city'], rows: names.map((name) => [name])}}
}
