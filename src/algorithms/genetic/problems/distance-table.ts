// Reads a square table of distances, with or without the cities' names above it and beside it.
import {badProblem, isUsableNumber, type TextTable} from './table.ts'
import {checkCityCount, type TourInput} from './tour-input.ts'

interface Square {
  names: string[]
  /** The distances start in this column. */
  firstColumn: number
  rows: {line: number; cells: string[]}[]
}

/** Two rows of two numbers are the places of two cities. */
const FEWEST_ROWS = 3

const isBlank = (cell: string): boolean => /^[\s-]*$/.test(cell)

/** A table holds distances if it is square, and has nothing but zeros or blanks on its diagonal. */
export function findSquare(table: TextTable): Square | undefined {
  const {names: header, hasNames, lines} = table
  // Names that are numbers are not seen as a header.
  for (const skipped of hasNames ? [0] : [0, 1]) {
    const rows = lines.slice(skipped)
    const firstColumn = header.length - rows.length
    if (rows.length < FEWEST_ROWS || (firstColumn !== 0 && firstColumn !== 1)) continue
    const diagonal = rows.map(({cells}, city) => cells[firstColumn + city])
    if (!diagonal.every(isBlank) && !diagonal.every((cell) => table.numberOf(cell) === 0)) continue
    const names = firstColumn === 1 ? rows.map(({cells}) => cells[0]) : skipped ? lines[0].cells : header
    return {names, firstColumn, rows}
  }
  return undefined
}

/** A distance may be left blank where the way back is given. */
export function citiesOfSquare(table: TextTable, {names, firstColumn, rows}: Square): TourInput {
  const count = rows.length
  checkCityCount(count, table.path, 'EXPLICIT')
  const numbers = new Float64Array(count * count)
  for (let from = 0; from < count; from++) {
    for (let to = 0; to < from; to++) {
      const [there, back] = [rows[from].cells[firstColumn + to], rows[to].cells[firstColumn + from]]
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
