// The columns at one point among the steps, and the types that SQL sees them with.
import type {Run} from '../../core/run.ts'
import type {SqlInput} from '../../core/stages.ts'
import type {Column} from '../../core/table.ts'
import {isNumber} from '../../formats/duckdb/sql.ts'
import type {HeadCell} from '../../formats/head.ts'
import {describeColumn} from '../schema.ts'

export interface StepColumn {
  /** Its `placeOf` is out of date until `positioned`. */
  column: Column
  /** The input's first rows, none of which a filter drops. They say what kind of values it has, and no more. */
  head: HeadCell[]
  /** For a place of a vector: the vector's name. */
  vector?: string
  /** Its position before the open stage, unless that stage makes it. */
  position?: number
  /** Where the open stage has it. */
  id?: string
  type?: string
}

const presentCells = ({head}: StepColumn): HeadCell[] => head.filter((cell) => !Number.isNaN(cell))

export const isWhole = (own: StepColumn): boolean => presentCells(own).every(Number.isInteger)

const ISO_DATE = /^\d{4}[-/]\d\d?[-/]\d\d?$/
const ISO_TIME = /^\d{4}[-/]\d\d?[-/]\d\d?([T ]\d\d?:\d\d(:\d\d(\.\d+)?)?)?$/
const ISO_ZONED_TIME = /^\d{4}[-/]\d\d?[-/]\d\d?([T ]\d\d?:\d\d(:\d\d(\.\d+)?)?(Z|[-+]\d\d(:?\d\d)?)?)?$/

/** 01/02/2024 stays text, as only its owner knows the month. */
function timeTypeOf(cells: readonly HeadCell[]): string {
  const fits = (pattern: RegExp): boolean => cells.every((cell) => pattern.test(String(cell)))
  if (cells.length === 0 || !fits(ISO_ZONED_TIME)) return 'VARCHAR'
  return fits(ISO_DATE) ? 'DATE' : fits(ISO_TIME) ? 'TIMESTAMP' : 'TIMESTAMP WITH TIME ZONE'
}

/** Near 2^53, past which a double skips whole numbers. */
const LONG_INTEGER = 1e15

/**
 * A text file's numbers are doubles, since a fraction may come after any number of whole rows. Only long whole numbers
 * are read from their digits.
 */
export function readingOf(own: StepColumn): Pick<SqlInput, 'type' | 'isNumber' | 'needsEveryDigit'> {
  const {kind, type, isBoolean, isIdentifier, hasLeadingZeros} = own.column
  const asText = (type: string) => ({type, isNumber: false, needsEveryDigit: false})
  if (type === 'BOOLEAN' || (isBoolean && !type)) return {type: 'BOOLEAN', isNumber: true, needsEveryDigit: false}
  if (kind === 'vector') return asText(type ?? 'DOUBLE[]')
  if (kind !== 'number') return asText(type ?? (kind === 'date' ? timeTypeOf(presentCells(own)) : 'VARCHAR'))
  if (hasLeadingZeros) return asText('VARCHAR')
  const largest = own.head.reduce<number>((most, cell) => Math.max(most, Math.abs(Number(cell)) || 0), 0)
  const isLong = largest >= LONG_INTEGER
  if (!type) {
    const isExact = isLong && largest < (isIdentifier ? 1e38 : 2 ** 64) && isWhole(own)
    if (isExact) return asText(isIdentifier || largest >= 2 ** 62 ? 'HUGEINT' : 'BIGINT')
    return {type: 'DOUBLE', isNumber: true, needsEveryDigit: isIdentifier && !isLong}
  }
  const isWide = /BIGINT|HUGEINT/.test(type)
  if (!isNumber(type) || Number(/^DECIMAL\((\d+)/.exec(type)?.[1]) > 15 || (isWide && isLong)) return asText(type)
  return {type, isNumber: true, needsEveryDigit: isWide}
}

export const typeOf = (own: StepColumn): string => own.type ?? readingOf(own).type

/** A double only because its file has no types, so that it may stand for whole numbers. */
export const isLoose = (own: StepColumn): boolean => own.column.type === undefined && typeOf(own) === 'DOUBLE'

/** What a column that a step makes says of its type. Without one, an output takes the type that its cells need. */
export const declaredType = (type: string, mayBeWhole: boolean): string | undefined =>
  type.endsWith('HUGEINT') || (type === 'DOUBLE' && mayBeWhole) ? undefined : type

export function madeColumn(name: string, type: string, head: HeadCell[], isFromLoose: boolean, run: Run): StepColumn {
  const kind = isNumber(type) ? 'number' : /^(DATE|TIME)[^[]*$/.test(type) ? 'date' : 'text'
  const column = describeColumn({name, isUnnamed: false, kind, cells: head}, run)
  const own = {column, head, type}
  column.type = declaredType(type, isFromLoose && isWhole(own))
  column.isBoolean ||= type === 'BOOLEAN'
  // No cell of the head says nothing of the rest.
  column.distinctShare ||= 1 / Math.max(2, head.length)
  return own
}

export const stepColumns = (columns: readonly Column[], heads: readonly HeadCell[][]): StepColumn[] =>
  columns.map((column, position) => ({
    column,
    head: heads[position] ?? [],
    vector: column.placeOf === undefined ? undefined : columns[column.placeOf].name,
    position,
  }))

/** In a schema's order: the whole columns, and then the places of those that are still vectors. */
export function positioned(columns: readonly StepColumn[]): StepColumn[] {
  const wholes = columns.filter(({vector}) => vector === undefined)
  const vectors = new Map(wholes.flatMap(({column}, at) => (column.kind === 'vector' ? [[column.name, at]] : [])))
  const places = columns.flatMap((own) => {
    const placeOf = own.vector === undefined ? undefined : vectors.get(own.vector)
    return placeOf === undefined ? [] : {...own, column: {...own.column, placeOf}}
  })
  return [...wholes, ...places]
}
