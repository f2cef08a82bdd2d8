// A derived list of numbers is a vector by the same rule as a file's: its first rows have one length.
import type {Run} from '../../core/run.ts'
import type {Layer, SqlColumn} from '../../core/stages.ts'
import {numberItemOf, sqlText} from '../../formats/duckdb/sql.ts'
import type {HeadCell} from '../../formats/head.ts'
import {columnOf, withVectors} from '../matching.ts'
import {newId} from './draft.ts'
import type {StepColumn} from './shape.ts'

const itemsOf = (text: string): number[] => (text === '[]' ? [] : text.slice(1, -1).split(',').map(Number))

/** The vector and then its places, or undefined for any other column. `head` has the lists as text. */
export function madeVector(name: string, {id, type}: SqlColumn, head: HeadCell[], run: Run): StepColumn[] | undefined {
  const item = numberItemOf(type)
  if (!item) return undefined
  const cells = head.map((cell) => (typeof cell === 'string' ? itemsOf(cell) : cell)) as HeadCell[]
  const heads = withVectors([{name, isUnnamed: false, kind: 'text', type, cells}])
  if (heads.length === 1) return undefined
  return heads.map((own, at) => ({
    column: columnOf(own, run),
    head: own.cells,
    ...(at === 0 ? {id, type} : {id: newId(), type: item, vector: name}),
  }))
}

/** Selects the places too. DuckDB works out only those that are used, so only then must a list have their number. */
export function withPlaces(layer: Layer, [{id}, ...places]: readonly StepColumn[]): Layer {
  const [checked, {length}] = [newId(), places]
  const message = `${sqlText(`the first rows give lists of ${length} numbers, but this one has `)} || len(${id})`
  const check = `CASE WHEN len(${id}) <> ${length} THEN error(${message}) ELSE ${id} END AS ${checked}`
  const items = places.map((place, at) => `${checked}[${at + 1}] AS ${place.id}`)
  const before = `SELECT * EXCLUDE (${checked}), ${items.join()} FROM (SELECT *, ${check} FROM (${layer.before}`
  return {...layer, before, after: `${layer.after}))`}
}
