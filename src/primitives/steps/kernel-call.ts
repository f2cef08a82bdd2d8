import type {ComputeStep} from '../../core/stages.ts'
import type {Schema} from '../../core/table.ts'
import {unrepeated} from '../../formats/writing/names.ts'
import {wholeColumns} from '../../table/columns.ts'

/** The parameters of a compute step, whose name is that of a map. */
export interface KernelCall {
  parameters: unknown
  /** The member of the map's output that holds the values, [row][column]. Without it, the output itself. */
  member?: string
  /** What the values stand for, where they are positions. */
  classes?: {texts: string[]} | {numbers: number[]}
}

export type Kept = ComputeStep['keeps']

export const keptAsNamed = (schema: Schema, columns = wholeColumns(schema)): Kept =>
  columns.map((column) => ({column, name: schema.columns[column].name}))

/** The names for new columns. One that is taken gains _2. */
export const freeNames = (taken: readonly {name: string}[], wanted: string[]): string[] =>
  unrepeated([...taken, ...wanted.map((name) => ({name, isAdded: true}))]).slice(taken.length)

/** A step that only chooses and names columns. Reports do not list it. */
export const arranging = (keeps: Kept): ComputeStep => ({
  compute: '',
  text: '',
  plan: {fields: []},
  parameters: undefined,
  adds: [],
  keeps,
})
