// Gives each column of a table its role in training.
import {refuseFlag} from '../../core/errors.ts'
import type {Run} from '../../core/run.ts'
import type {Column, Field, LoadPlan, Schema} from '../../core/table.ts'
import {
  chooseFeatures,
  type ColumnList,
  type ColumnOptions,
  namesAt,
  quotedNames,
  resolveColumns,
} from '../../table/columns.ts'
import type {LoadedFeature} from '../loaded-table.ts'
import {checkCategories, chooseLabel, type LabelOptions} from './label.ts'

export interface LayoutOptions extends ColumnOptions, LabelOptions {
  categorical?: ColumnList
  multinomial?: ColumnList
  /** Cut the numeric columns into at most so many quantile bins, in place of fitting Gaussians. */
  bins?: number
  /** The label is a number to predict, and no class. */
  regress?: boolean
}

export interface FeatureSlot extends LoadedFeature {
  /** The user named it as categorical. */
  isListed?: boolean
  /** It has drawn a warning for that, and its categories need no other. */
  isFreeText?: boolean
}

/** Which slots of a dataset to train on. The label and categorical slots hold text, the others numbers. */
export interface LabelledLayout {
  label: {name: string; slot: number; isListed?: boolean}
  features: FeatureSlot[]
  weightSlot?: number
  inputColumns: string[]
}

/** The plan puts the features first, then the label, then the weights. The columns at `freeTexts` are left to the caller. */
export function planLabelled(
  schema: Schema,
  options: LayoutOptions,
  run: Run,
  freeTexts: number[] = [],
): {plan: LoadPlan; layout: LabelledLayout} {
  const {columns} = schema
  const {label, weights} = chooseLabel(schema, options, {regress: options.regress, taken: freeTexts}, run)
  const listed = (list: ColumnList | undefined, flag: string): Set<number> =>
    new Set(list === undefined ? [] : resolveColumns(list, schema, flag))
  const categorical = listed(options.categorical, '--categorical')
  const multinomial = listed(options.multinomial, '--multinomial')
  const both = namesAt(
    schema,
    [...categorical].filter((position) => multinomial.has(position)),
  )
  if (both.length > 0)
    refuseFlag(`--categorical and --multinomial both list ${quotedNames(both)}.`, 'List each column once.')

  const reserved = weights === undefined ? [label] : [label, weights]
  const taken = freeTexts.find(
    (position) => reserved.includes(position) || categorical.has(position) || multinomial.has(position),
  )
  if (taken !== undefined)
    refuseFlag(`--text lists "${columns[taken].name}", which has another role.`, 'Give each column one role.')

  // A column that the user gave a kind is wanted, even if it looks like an ID or a date.
  const described = columns.map((column, position): Column => {
    if (multinomial.has(position)) return {...column, kind: 'number', isIdentifier: false}
    return categorical.has(position) || freeTexts.includes(position)
      ? {...column, kind: 'text', isIdentifier: false}
      : column
  })
  const positions = chooseFeatures(
    {...schema, columns: described},
    options,
    {reserved, kinds: ['number', 'text']},
    run,
  ).filter((position) => !freeTexts.includes(position))

  const kindOf = (position: number): FeatureSlot['kind'] => {
    if (multinomial.has(position)) return 'multinomial'
    if (described[position].kind !== 'number') return 'categorical'
    return options.bins === undefined ? 'gaussian' : 'binned'
  }
  const features = positions.map((position, slot) => ({
    name: columns[position].name,
    kind: kindOf(position),
    slot,
    isListed: categorical.has(position),
    isFreeText: columns[position].isFreeText && !categorical.has(position),
  }))

  const unlistedTexts = positions.filter((position) => kindOf(position) === 'categorical' && !categorical.has(position))
  checkCategories(schema, unlistedTexts, run)

  const amounts = (column: number, missing: 'keep' | 'error'): Field => {
    const {offset, scale} = columns[column].narrowing
    return {kind: 'number', column, missing, nonNegative: true, offset: 0, scale: offset === 0 ? scale : 1}
  }
  const fields = positions.map((column, slot): Field => {
    if (features[slot].kind === 'categorical') return {kind: 'text', column, missing: 'keep'}
    if (features[slot].kind === 'multinomial') return amounts(column, 'keep')
    return {kind: 'number', column, missing: 'keep', ...columns[column].narrowing}
  })
  const place = {column: label, missing: 'drop'} as const
  fields.push(options.regress ? {kind: 'number', ...place, ...columns[label].narrowing} : {kind: 'text', ...place})
  if (weights !== undefined) fields.push(amounts(weights, 'error'))

  return {
    plan: {fields, missingCure: 'Give every row a weight, or leave such rows out with --on-bad-row skip.'},
    layout: {
      label: {name: columns[label].name, slot: positions.length, isListed: categorical.has(label)},
      features,
      weightSlot: weights === undefined ? undefined : positions.length + 1,
      inputColumns: columns.map(({name}) => name),
    },
  }
}
