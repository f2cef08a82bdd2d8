// Reads a symmetric travelling salesman problem in TSPLIB's format.
import type {Metric} from './distances.ts'
import {badProblem, isUsableNumber, type Line} from './table.ts'
import {checkCityCount, type TourInput} from './tour-input.ts'

interface Parts {
  fields: Map<string, {value: string; line: number}>
  sections: Map<string, Line[]>
}

const METRICS: Metric[] = ['EUC_2D', 'CEIL_2D', 'MAN_2D', 'MAX_2D', 'ATT', 'GEO', 'EXPLICIT']

/** Which cells of the matrix each format lists, row by row. As it is symmetric, a format by columns mirrors one by rows. */
const MATRIX_FORMATS: Record<string, (row: number, column: number) => boolean> = {
  FULL_MATRIX: () => true,
  UPPER_ROW: (row, column) => column > row,
  LOWER_ROW: (row, column) => column < row,
  UPPER_DIAG_ROW: (row, column) => column >= row,
  LOWER_DIAG_ROW: (row, column) => column <= row,
  UPPER_COL: (row, column) => column < row,
  LOWER_COL: (row, column) => column > row,
  UPPER_DIAG_COL: (row, column) => column <= row,
  LOWER_DIAG_COL: (row, column) => column >= row,
}

export const isTsplib = (text: string): boolean =>
  /^[ \t]*(?:(?:DIMENSION|EDGE_WEIGHT_TYPE)[ \t]*:|NODE_COORD_SECTION[ \t]*:?[ \t]*$)/im.test(text)

function split(text: string, path: string): Parts {
  const parts: Parts = {fields: new Map(), sections: new Map()}
  let section: Line[] | undefined
  for (const [index, untrimmed] of text.split(/\r\n?|\n/).entries()) {
    const line = untrimmed.trim()
    const [, name = '', value] = /^([a-z_]+)\s*(?::\s*(.*))?$/i.exec(line) ?? []
    const key = name.toUpperCase()
    if (key === 'EOF') break
    if (key.endsWith('_SECTION')) parts.sections.set(key, (section = []))
    else if (value !== undefined) parts.fields.set(key, {value, line: index + 1})
    else if (line === '') continue
    else if (section) section.push({number: index + 1, words: line.split(/\s+/)})
    else throw badProblem(path, index + 1, `"${line.slice(0, 60)}" is not a TSPLIB header.`, 'Write it as KEY: value.')
  }
  return parts
}

class TsplibFile {
  private readonly parts: Parts
  private readonly path: string
  private readonly count: number

  constructor(text: string, path: string) {
    this.path = path
    this.parts = split(text, path)
    // Some published files add their author after the type.
    if (this.parts.fields.has('TYPE')) this.choice('TYPE', ['TSP'])
    if (this.parts.sections.has('FIXED_EDGES_SECTION')) {
      throw badProblem(
        path,
        undefined,
        'it fixes some legs, which gpumine cannot honour.',
        'Remove FIXED_EDGES_SECTION.',
      )
    }
    const {value, line} = this.field('DIMENSION')
    if (!/^0*[1-9]\d*$/.test(value))
      throw badProblem(path, line, `DIMENSION is "${value}".`, 'Give the count of cities.')
    this.count = Number(value)
  }

  read(): TourInput {
    const {count} = this
    const metric = this.choice('EDGE_WEIGHT_TYPE', METRICS)
    checkCityCount(count, this.path, metric)
    const isListed = metric === 'EXPLICIT'
    const placesName =
      isListed && !this.parts.sections.has('NODE_COORD_SECTION') ? 'DISPLAY_DATA_SECTION' : 'NODE_COORD_SECTION'
    if (isListed && !this.parts.sections.has(placesName)) {
      const rows = Array.from({length: count}, (_, city) => [String(city + 1)])
      return {cities: {count, metric, numbers: this.matrix()}, table: {names: ['city'], rows}}
    }
    const rows = this.places(placesName)
    const places = rows.map(([, x, y]): [number, number] => [Number(x), Number(y)])
    return {
      cities: {count, metric, numbers: isListed ? this.matrix() : Float64Array.from(places.flat())},
      table: {names: metric === 'GEO' ? ['city', 'latitude', 'longitude'] : ['city', 'x', 'y'], rows},
      coordinates: metric === 'GEO' ? places.map(([north, east]) => [east, north]) : places,
    }
  }

  private field(key: string): {value: string; line: number} {
    const field = this.parts.fields.get(key)
    if (field) return field
    throw badProblem(this.path, undefined, `it has no ${key} line.`, `Add "${key}: …" to its header.`)
  }

  private choice<Name extends string>(key: string, names: Name[]): Name {
    const {value, line} = this.field(key)
    const name = names.find((known) => known === value.split(/\s/)[0].toUpperCase())
    if (name) return name
    throw badProblem(
      this.path,
      line,
      `gpumine does not solve problems with ${key} ${value}.`,
      `It takes ${names.join(', ')}.`,
    )
  }

  private section(name: string): Line[] {
    const lines = this.parts.sections.get(name)
    if (lines) return lines
    throw badProblem(this.path, undefined, `it has no ${name}.`, 'Check that the file is whole.')
  }

  private number(word: string, line: number): number {
    if (isUsableNumber(Number(word))) return Number(word)
    throw badProblem(this.path, line, `"${word}" is not a usable number.`, 'Correct the line.')
  }

  /** In the order of the cities' numbers. */
  private places(name: string): string[][] {
    const {count, path} = this
    const lines = this.section(name)
    const rows: string[][] = []
    for (const {number, words} of lines) {
      if (words.length !== 3)
        throw badProblem(path, number, `the line has ${words.length} values.`, "Give the city's number, x and y.")
      const [city] = words.map((word) => this.number(word, number))
      if (!Number.isInteger(city) || city < 1 || city > count || rows[city - 1]) {
        const fault = rows[city - 1] ? 'is listed twice' : `does not fit DIMENSION ${count}`
        throw badProblem(
          path,
          number,
          `city ${words[0]} ${fault}.`,
          'Number the cities from 1 to DIMENSION, each once.',
        )
      }
      rows[city - 1] = words
    }
    if (lines.length === count) return rows
    throw badProblem(
      path,
      lines.at(-1)?.number,
      `the list ends after ${lines.length} of ${count} cities.`,
      'Check that the file is whole, or correct DIMENSION.',
    )
  }

  private matrix(): Float64Array {
    const {count, path} = this
    const format = this.choice('EDGE_WEIGHT_FORMAT', Object.keys(MATRIX_FORMATS))
    const lines = this.section('EDGE_WEIGHT_SECTION')
    const listed = lines.flatMap(({number, words}) => words.map((word) => this.number(word, number)))
    const lengths = new Float64Array(count * count)
    let used = 0
    for (let row = 0; row < count; row++) {
      for (let column = 0; column < count; column++) {
        if (!MATRIX_FORMATS[format](row, column)) continue
        const length = listed[used++]
        if (row === column || length === undefined) continue
        const isLopsided = format === 'FULL_MATRIX' && column < row && lengths[row * count + column] !== length
        if (length < 0 || isLopsided) {
          const fault = `the leg from city ${row + 1} to ${column + 1} ${isLopsided ? 'differs from the way back' : 'is negative'}.`
          throw badProblem(path, undefined, fault, 'Lengths must be the same both ways, and at least 0.')
        }
        lengths[row * count + column] = lengths[column * count + row] = length
      }
    }
    if (used === listed.length) return lengths
    const fault = `it lists ${listed.length} lengths, where ${format} needs ${used} for ${count} cities.`
    throw badProblem(
      path,
      lines.at(-1)?.number,
      fault,
      'Check DIMENSION and EDGE_WEIGHT_FORMAT, and that the file is whole.',
    )
  }
}

export const parseTsplib = (text: string, path: string): TourInput => new TsplibFile(text, path).read()
