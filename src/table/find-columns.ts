// Finds the columns of a model, or of an earlier file, in another table.
import {UserError} from '../core/errors.ts'
import type {Schema} from '../core/table.ts'
import {allNames, folded, placesByVector, quotedNames} from './columns.ts'

/** Where each wanted name stands, or −1. Case, blanks and underscores count only where they tell columns apart. */
export function positionsOfNames(wanted: readonly string[], names: readonly string[]): number[] {
  const exact = new Map(names.map((name, position) => [name, position]))
  const onlyOnes = (list: readonly string[]): Map<string, number> => {
    const positions = new Map<string, number>()
    for (const [position, name] of list.map(folded).entries()) positions.set(name, positions.has(name) ? -1 : position)
    return positions
  }
  const [loose, looseWanted] = [onlyOnes(names), onlyOnes(wanted)]
  return wanted.map(
    (name) => exact.get(name) ?? (looseWanted.get(folded(name)) === -1 ? -1 : (loose.get(folded(name)) ?? -1)),
  )
}

/** What a model remembers of the table that it was trained on. */
export interface TrainedLayout {
  /** Every column of that table, used or not. */
  inputColumns: readonly string[]
  label?: string
}

const arePositions = (list: readonly string[]): boolean => list.every((name, index) => name === String(index + 1))

/** What marks a new table's first row as a header, if the training table had names. */
export const knownNamesOf = ({inputColumns, label}: TrainedLayout): string[] | undefined =>
  arePositions(inputColumns) ? undefined : inputColumns.filter((name) => name !== label)

/** A table with no names of its own takes the training table's, with or without the label, if it is as wide. */
export function namedAsTrained(schema: Schema, {inputColumns, label}: TrainedLayout): Schema {
  if (schema.hasHeader || !arePositions(allNames(schema)) || arePositions(inputColumns)) return schema
  const layouts = [inputColumns, inputColumns.filter((name) => name !== label)]
  const names = layouts.find(({length}) => length === schema.columns.length)
  return names ? {...schema, columns: schema.columns.map((column, at) => ({...column, name: names[at]}))} : schema
}

/** Finds a model's columns in a new table: by name, or by position where either table had no names. */
export function matchColumns(wanted: readonly string[], trained: TrainedLayout, schema: Schema): number[] {
  let names: readonly string[] = allNames(schema)
  // A model of a bare array fits the one vector that is as long.
  const vectors = [...placesByVector(schema).values()].filter(({length}) => length === trained.inputColumns.length)
  if (arePositions(trained.inputColumns) && vectors.length === 1 && !wanted.every((name) => names.includes(name)))
    return wanted.map((name) => vectors[0][Number(name) - 1])
  if (
    (!schema.hasHeader && arePositions(names)) ||
    (arePositions(trained.inputColumns) && !wanted.every((name) => names.includes(name)))
  ) {
    const layouts = [trained.inputColumns, trained.inputColumns.filter((name) => name !== trained.label)]
    if (trained.label === undefined) layouts.push(wanted)
    const layout = layouts.find(({length}) => length === names.length)
    if (!layout) {
      const widths = [...new Set(layouts.map(({length}) => length))].join(' or ')
      throw new UserError(
        `The input has ${names.length} columns, and matching the model by position needs ${widths}.`,
        {
          code: 'missing-column',
          cure: 'Give the columns of the training file, or name these with a header or --names.',
        },
      )
    }
    names = layout
  }
  // Among all the training columns, so that "x" is not taken for an "X" that was there too.
  const known = [...new Set([...wanted, ...trained.inputColumns])]
  const positions = positionsOfNames(known, names)
  const places = new Map(known.map((name, index) => [name, positions[index]]))
  const absent = wanted.filter((name) => places.get(name) === -1)
  if (absent.length === 0) return wanted.map((name) => places.get(name) as number)
  throw new UserError(`The input lacks ${quotedNames(absent)}, which the model needs.`, {
    code: 'missing-column',
    column: absent[0],
    cure: `Its columns are ${quotedNames(names)}. Add what is missing, or rename them with --names. If training made it with --group-by, --join or --apply, give those steps again.`,
  })
}
