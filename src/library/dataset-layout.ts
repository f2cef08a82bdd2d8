// Where the columns of a table lie when it is loaded for several algorithms.

import {UserError} from '../core/errors.ts'
import type {Run} from '../core/run.ts'
import type {Field, LoadPlan, Schema} from '../core/table.ts'
import {type LayoutOptions, planLabelled} from '../primitives/classifiers/layout.ts'
import type {LoadedLayout} from '../primitives/loaded-table.ts'
import {chooseFeatures, resolveColumn} from '../table/columns.ts'

export interface DatasetLayoutOptions extends Omit<LayoutOptions, 'bins' | 'label' | 'regress'> {
  /** The class column. With it, text columns are loaded too, and a row without a class is dropped. */
  label?: string | number
  /** A missing feature stays by default. Naive Bayes can do with that, and k-means cannot. */
  missing?: 'keep' | 'drop' | 'error'
}

function planNumbers(schema: Schema, options: DatasetLayoutOptions, run: Run): {plan: LoadPlan; layout: LoadedLayout} {
  if (options.categorical !== undefined || options.multinomial !== undefined) {
    throw new UserError('`categorical` and `multinomial` are for naive Bayes.', {
      code: 'bad-flag',
      cure: 'Give `label` too.',
    })
  }
  const {columns} = schema
  const weights = options.weights === undefined ? [] : [resolveColumn(options.weights, schema, '--weights')]
  const positions = chooseFeatures(schema, options, {reserved: weights, kinds: ['number']}, run)
  const fields = [
    ...positions.map((column): Field => ({kind: 'number', column, missing: 'keep', ...columns[column].narrowing})),
    ...weights.map(
      (column): Field => ({kind: 'number', column, missing: 'error', nonNegative: true, offset: 0, scale: 1}),
    ),
  ]
  const features = positions.map((column, slot) => ({name: columns[column].name, kind: 'gaussian' as const, slot}))
  const weightSlot = weights.length > 0 ? positions.length : undefined
  return {plan: {fields}, layout: {features, weightSlot, inputColumns: columns.map(({name}) => name)}}
}

export function planDataset(
  schema: Schema,
  options: DatasetLayoutOptions,
  run: Run,
): {plan: LoadPlan; layout: LoadedLayout} {
  const {plan, layout} = (options.label === undefined ? planNumbers : planLabelled)(schema, options, run)
  const {missing = 'keep'} = options
  const fields = plan.fields.map((field, slot) => (slot < layout.features.length ? {...field, missing} : field))
  return {plan: {...plan, fields}, layout}
}
