// Turns the user's lists into positions in a schema.
import {UserError} from '../core/errors.ts'
import type {Run} from '../core/run.ts'
import {didYouMean} from '../core/suggest.ts'
import type {Column, Schema} from '../core/table.ts'

/** Names, 1-based positions and ranges: `age,5-9`, or the same items as an array. */
export type ColumnList = string | readonly (string | number)[]

export interface ColumnOptions {
  columns?: ColumnList
  exclude?: ColumnList
}

export interface CarryOptions {
  append?: boolean
  keep?: ColumnList
  /** Put ' before each cell that a spreadsheet would run as a formula. */
  guardFormulas?: boolean
}

export function quotedNames(names: readonly string[], most = 12): string {
  const shown = names.slice(0, most).map((name) => `"${name}"`)
  return shown.join(', ') + (names.length > most ? ` and ${names.length - most} more` : '')
}

export const namesAt = (schema: Schema, positions: readonly number[]): string[] =>
  positions.map((position) => schema.columns[position].name)

export const allNames = (schema: Schema): string[] => schema.columns.map(({name}) => name)

/** The positions of the files' own columns: all but the places of vectors. */
export const wholeColumns = ({columns}: Schema): number[] =>
  columns.flatMap(({placeOf}, position) => (placeOf === undefined ? position : []))

/** By the position of each vector: those of its places. */
export function placesByVector({columns}: Schema): Map<number, number[]> {
  const places = new Map<number, number[]>()
  for (const [position, {placeOf}] of columns.entries()) {
    if (placeOf !== undefined) (places.get(placeOf) ?? places.set(placeOf, []).get(placeOf))?.push(position)
  }
  return places
}

/** With each vector replaced by its places. */
export function withPlaces(schema: Schema, positions: readonly number[]): number[] {
  const places = placesByVector(schema)
  return [...new Set(positions.flatMap((position) => places.get(position) ?? position))]
}

/** Case, blanks and underscores count in a name only where they tell columns apart. */
export const folded = (name: string): string =>
  name
    .normalize()
    .toLowerCase()
    .replace(/[\s_]+/g, '')

function resolveItem(item: string, names: string[], flag: string): number[] {
  if (names.includes(item)) return [names.indexOf(item)]
  const [, from, to = from] = /^(\d+)(?:-(\d+))?$/.exec(item) ?? []
  const [first, last] = [Number(from), Number(to)]
  if (first >= 1 && first <= last && last <= names.length) {
    return Array.from({length: last - first + 1}, (_, index) => first - 1 + index)
  }
  const alike = names.flatMap((name, position) => (folded(name) === folded(item) ? position : []))
  if (alike.length === 1) return alike
  throw new UserError(`${flag} names "${item}", but the input has no such column.${didYouMean(item, names)}`, {
    code: 'unknown-column',
    column: item,
    cure: `Give positions from 1 to ${names.length}, or these names: ${quotedNames(names)}.`,
  })
}

export function listItems(list: ColumnList, names: readonly string[]): string[] {
  if (typeof list !== 'string') return list.map(String)
  return names.includes(list) ? [list] : list.split(',').map((item) => item.trim())
}

/** Positions in the order listed, each once. An exact name beats a position, and may hold a comma. */
export function resolveColumns(list: ColumnList, schema: Schema, flag: string): number[] {
  const names = allNames(schema)
  return [...new Set(listItems(list, names).flatMap((item) => resolveItem(item, names, flag)))]
}

export function resolveColumn(item: string | number, schema: Schema, flag: string): number {
  const positions = resolveColumns(String(item), schema, flag)
  if (positions.length === 1) return positions[0]
  throw new UserError(`${flag} takes one column, but "${item}" names ${positions.length}.`, {
    code: 'bad-flag',
    cure: 'Give one name or position.',
  })
}

/** The columns that output by row copies through, or undefined for none. */
export function carriedColumns({append, keep}: CarryOptions, schema: Schema): number[] | undefined {
  if (append) return wholeColumns(schema)
  return keep === undefined ? undefined : resolveColumns(keep, schema, '--keep')
}

export interface FeatureRules {
  /** Columns with another role, such as the label or the weights. */
  reserved: readonly number[]
  /** The kinds that the job uses without being told to. */
  kinds: readonly Column['kind'][]
}

const severalVectors = (names: string[]): UserError =>
  new UserError(`The input has several columns of vectors: ${quotedNames(names)}.`, {
    code: 'no-columns',
    cure: `Choose with --columns, such as --columns ${names[0]}.`,
  })

/** The columns that a job trains on. Without `--columns` it skips identifiers and unusable kinds, with a note. */
export function chooseFeatures(schema: Schema, options: ColumnOptions, rules: FeatureRules, run: Run): number[] {
  const excluded = options.exclude === undefined ? [] : resolveColumns(options.exclude, schema, '--exclude')
  const unwanted = new Set([...excluded, ...rules.reserved])
  for (const position of withPlaces(schema, [...unwanted])) unwanted.add(position)
  const listed = options.columns === undefined ? undefined : resolveColumns(options.columns, schema, '--columns')
  let features = (listed ?? wholeColumns(schema)).filter((position) => !unwanted.has(position))

  const skip = (reason: string, applies: (column: Column) => boolean): void => {
    const skipped = features.filter((position) => applies(schema.columns[position]))
    if (skipped.length === 0) return
    features = features.filter((position) => !skipped.includes(position))
    const noun = skipped.length === 1 ? 'column' : 'columns'
    const names = quotedNames(namesAt(schema, skipped))
    run.note('column-skipped', `Skipped the ${reason} ${noun} ${names}. Choose columns with --columns.`)
  }
  if (!listed) {
    skip('ID', ({isIdentifier}) => isIdentifier)
    skip('empty', ({isEmpty = false}) => isEmpty)
    for (const kind of ['text', 'date'] as const) {
      if (!rules.kinds.includes(kind)) skip(kind, (column) => column.kind === kind && !column.isBoolean)
    }
    const vectors = features.filter((position) => schema.columns[position].kind === 'vector')
    if (vectors.length > 0 && features.length > 1) {
      features = features.filter((position) => !vectors.includes(position))
      if (features.length === 0) throw severalVectors(namesAt(schema, vectors))
      for (const name of namesAt(schema, vectors))
        run.warn('vector-skipped', `Skipped the column of vectors "${name}". To use it, pass --columns ${name}.`)
    }
  }
  features = withPlaces(schema, features).filter((position) => !unwanted.has(position))
  if (features.length > 0) return features
  throw new UserError(`No usable column is left among ${quotedNames(namesAt(schema, wholeColumns(schema)))}.`, {
    code: 'no-columns',
    cure: 'Choose columns with --columns. If the cells were split wrongly, give --delimiter.',
  })
}

/** The last column that is not empty, as after a final delimiter, nor a vector, nor a row's own ID. */
export function defaultLabel(schema: Schema): number {
  const wholes = wholeColumns(schema)
  const canBeLabel = ({kind, distinctShare, isIdentifier, isIndex, isFreeText}: Column): boolean =>
    kind !== 'vector' && !isFreeText && distinctShare > 0 && !isIndex && !(isIdentifier && distinctShare === 1)
  const last = wholes.findLast((position) => canBeLabel(schema.columns[position])) ?? 0
  // The first column is a label only beside vectors or free text: elsewhere it is all that is left to learn from.
  const hasOthers = wholes.length < schema.columns.length || schema.columns.some(({isFreeText}) => isFreeText)
  return last > 0 || hasOthers ? last : wholes.length - 1
}
