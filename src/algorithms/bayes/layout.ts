// Gives each column of a table its role in training.
import type {Run} from '../../core/run.ts'
import type {Field, LoadPlan, Schema} from '../../core/table.ts'
import {type LabelledLayout, planLabelled} from '../../primitives/classifiers/layout.ts'
import {resolveColumns} from '../../table/columns.ts'
import type {BayesLayoutOptions} from './options.ts'

/** Free text is not loaded. It is read as a stream, with the loaded fields in their slots and its own after them. */
export interface BayesLayout extends LabelledLayout {
  texts: {name: string; slot: number; field: Field}[]
}

export const passageField = (column: number): Field => ({kind: 'text', column, missing: 'keep', isPassage: true})

export const textColumnsOf = (schema: Schema, {text}: Pick<BayesLayoutOptions, 'text'>): number[] =>
  text === undefined ? [] : resolveColumns(text, schema, '--text')

export const textSlotsAfter = ({fields}: LoadPlan, schema: Schema, columns: number[]): BayesLayout['texts'] =>
  columns.map((column, at) => ({
    name: schema.columns[column].name,
    slot: fields.length + at,
    field: passageField(column),
  }))

export function planTraining(
  schema: Schema,
  options: BayesLayoutOptions,
  run: Run,
): {plan: LoadPlan; layout: BayesLayout} {
  const textColumns = textColumnsOf(schema, options)
  const {plan, layout} = planLabelled(schema, options, run, textColumns)
  return {plan, layout: {...layout, texts: textSlotsAfter(plan, schema, textColumns)}}
}
