// What the first rows say about each column.
import type {Run} from '../run.ts'
import {shown} from './faults.ts'
import {MAX_FLOAT32} from './limits.ts'
import type {HeadCell} from './table-file.ts'
import type {Column, Narrowing} from './types.ts'

/** Below this, a column is scaled up so that f32 keeps its digits. */
const TINY = 2 ** -64

/** From a column's first values in order, with NaN for cells that are no numbers. */
export function narrowingOf(headValues: readonly number[]): Narrowing {
  const values = Float64Array.from(headValues.filter((value) => Math.abs(value) <= MAX_FLOAT32)).sort()
  if (values.length === 0) return {offset: 0, scale: 1}
  const [lowest, median, highest] = [values[0], values[values.length >> 1], values[values.length - 1]]
  const isNear = (value: number): boolean => value / median >= 0.5 && value / median <= 2
  const offset = isNear(lowest) && isNear(highest) ? median : 0
  const size = Math.max(Math.abs(lowest), Math.abs(highest))
  return {offset, scale: size > 0 && size < TINY ? 2 ** Math.min(1000, -Math.floor(Math.log2(size))) : 1}
}

/** An empty name becomes the position, and a repeated one gains _2, _3 and so on. */
export function distinctNames(names: readonly string[]): string[] {
  const given = new Set(names)
  const copyCounts = new Map<string, number>()
  return names.map((name, position) => {
    const base = name || String(position + 1)
    let copy = copyCounts.get(base) ?? (name === '' && given.has(base) ? 1 : 0)
    let distinct = copy++ === 0 ? base : `${base}_${copy}`
    while (distinct !== name && given.has(distinct)) distinct = `${base}_${++copy}`
    if (name !== '' || !given.has(base)) copyCounts.set(base, copy)
    given.add(distinct)
    return distinct
  })
}

const DATE =
  /^(\d{4}[-/.]\d\d?([-/.]\d\d?)?|\d\d?[-/. ](\d\d?|[a-z]{3,9})[-/. ]\d\d(\d\d)?|[a-z]{3,9} \d\d?,? \d{4})([T ]+\d\d?:\d\d.*)?$/i
const ID_NAME =
  /^(.*[ _.-])?(id|uuid|guid)$|^id[ _.-]|^(index|rowid|row ?names?|row[ _]?(number|num|no)|unnamed: 0|__index_level_\d+__)$/i
const CAMEL_ID_NAME = /[a-z](Id|ID)$/

function countsRows(cells: readonly HeadCell[]): boolean {
  const rises = (cell: HeadCell, row: number): boolean => Number.isInteger(cell) && (row === 0 || cell > cells[row - 1])
  return cells.length > 0 && cells.every(rises)
}

const textKindOf = (present: readonly HeadCell[]): Column['kind'] =>
  present.filter((cell) => typeof cell === 'string' && DATE.test(cell)).length > 0.9 * present.length ? 'date' : 'text'

/** A few stray texts leave a column numeric, so that they are reported and not passed over with the whole column. */
function kindOf(name: string, present: readonly HeadCell[], run: Run): Column['kind'] {
  const texts = present.filter((cell) => typeof cell === 'string')
  const numberCount = present.length - texts.length
  if (texts.length <= Math.min(numberCount, Math.max(2, present.length / 20))) return 'number'
  if (numberCount >= texts.length) {
    const message = `Column ${shown(name)} is read as text, because among its numbers it holds cells such as ${shown(texts[0])}.`
    run.warn('mixed-column', `${message} If those mean "missing", list them in --na.`)
  }
  return textKindOf(present)
}

export interface ColumnHead {
  name: string
  /** The header has an empty cell for it. */
  isUnnamed: boolean
  kind?: Column['kind']
  cells: HeadCell[]
}

export const numbersIn = (cells: readonly HeadCell[]): number[] =>
  cells.map((cell) => (typeof cell === 'number' && Number.isFinite(cell) ? cell : Number.NaN))

export function describeColumn({name, isUnnamed, kind, cells}: ColumnHead, run: Run): Column {
  const present = cells.filter((cell) => !Number.isNaN(cell))
  return {
    name,
    kind: kind === 'text' ? textKindOf(present) : (kind ?? kindOf(name, present, run)),
    isIdentifier: ID_NAME.test(name) || CAMEL_ID_NAME.test(name) || (isUnnamed && countsRows(cells)),
    distinctShare: new Set(present).size / Math.max(1, cells.length),
    narrowing: narrowingOf(numbersIn(cells)),
  }
}
