// A text file's first rows decide the types of its columns, and a few new rows may decide otherwise than training's did.
import type {DoneStep} from '../../core/stages.ts'
import type {Column, Schema} from '../../core/table.ts'
import {isNumber} from '../../formats/duckdb/sql.ts'
import type {Kept} from './kernel-call.ts'

const PLAIN = {type: undefined, isBoolean: false, hasLeadingZeros: false}

/** `other` is left as the table has it. */
const DESCRIPTIONS = {
  number: {...PLAIN, kind: 'number'},
  text: {...PLAIN, kind: 'text', type: 'VARCHAR'},
  boolean: {...PLAIN, kind: 'text', type: 'BOOLEAN', isBoolean: true},
  date: {...PLAIN, kind: 'date', type: 'DATE'},
  time: {...PLAIN, kind: 'date', type: 'TIMESTAMP'},
  zoned: {...PLAIN, kind: 'date', type: 'TIMESTAMP WITH TIME ZONE'},
  other: undefined,
} satisfies Record<string, Partial<Column> | undefined>

export type StoredType = keyof typeof DESCRIPTIONS
export const STORED_TYPES = Object.keys(DESCRIPTIONS) as StoredType[]

export function typesOf({before, types, reads}: DoneStep): StoredType[] {
  return reads.map((name) => {
    const type = types[before.columns.findIndex((column) => column.name === name)]
    return STORED_TYPES.find((known) => DESCRIPTIONS[known]?.type === type) ?? (isNumber(type) ? 'number' : 'other')
  })
}

/** `keeps`, with training's type for each column that `steps` read and that looks otherwise in this table. */
export function asTrained(
  keeps: Kept,
  schema: Schema,
  steps: readonly {reads: string[]; types?: StoredType[]}[],
): Kept {
  const firstTypes = new Map(
    steps.toReversed().flatMap(({reads, types}) => reads.map((name, at) => [name, types?.[at]])),
  )
  return keeps.map((kept) => {
    const {kind, type, isBoolean = false, hasLeadingZeros} = schema.columns[kept.column]
    const as = DESCRIPTIONS[firstTypes.get(kept.name) ?? 'other']
    const isAlike = as?.kind === kind && as.isBoolean === isBoolean && !(kind === 'number' && hasLeadingZeros)
    return !as || isAlike || type !== undefined ? kept : {...kept, as}
  })
}
