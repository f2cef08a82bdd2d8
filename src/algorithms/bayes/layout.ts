// Gives each column of a table its role in training.
import {refuseFlag, UserError} from '../../core/errors.ts'
import type {Run} from '../../core/run.ts'
import type {Field, LoadPlan, Schema} from '../../core/table.ts'
import {countOf} from '../../core/terminal-text.ts'
import {
  type ColumnList,
  type ColumnOptions,
  chooseFeatures,
  defaultLabel,
  namesAt,
  quotedNames,
  resolveColumn,
  resolveColumns,
} from '../../table/columns.ts'
import type {Feature} from './model.ts'

export interface LayoutOptions extends ColumnOptions {
  /** The column that names each row's class. The last by default. */
  label?: string | number
  categorical?: ColumnList
  multinomial?: ColumnList
  /** Cut the numeric columns into at most so many quantile bins, in place of fitting Gaussians. */
  bins?: number
  /** The column that holds each row's weight. */
  weights?: string | number
}

export interface FeatureSlot {
  name: string
  kind: Feature['kind']
  slot: number
  /** The user named it as categorical. */
  isListed?: boolean
}

/** Which slots of a dataset to train on. The label and categorical slots hold text, the others numbers. */
export interface BayesLayout {
  label: {name: string; slot: number}
  features: FeatureSlot[]
  weightSlot?: number
  inputColumns: string[]
}

export function uniqueTextError(name: string, rowCount: number): UserError {
  return new UserError(
    `Column "${name}" has another value in each of ${countOf(rowCount, 'row')}: it is no category.`,
    {
      code: 'unique-column',
      column: name,
      cure: `Leave it out with --exclude "${name}". If its values do recur, list it in --categorical.`,
    },
  )
}

/** Among this many rows, even a category with 50,000 values all but surely recurs. */
const FEWEST_TELLING_ROWS = 1000

/** Refuses from the head alone what would otherwise fill the memory with texts first. */
function checkTextsRecur(schema: Schema, label: number, unlistedTexts: number[]): void {
  const {columns, headRowCount} = schema
  if (headRowCount < FEWEST_TELLING_ROWS) return
  const {name, distinctShare} = columns[label]
  if (distinctShare === 1) {
    throw new UserError(`The label "${name}" has another value in each of the first ${countOf(headRowCount, 'row')}.`, {
      code: 'too-many-classes',
      column: name,
      cure: 'Name the class column with --label.',
    })
  }
  const unique = unlistedTexts.find((position) => columns[position].distinctShare === 1)
  if (unique !== undefined) throw uniqueTextError(columns[unique].name, headRowCount)
}

/** The plan puts the features first, then the label, then the weights. */
export function planTraining(schema: Schema, options: LayoutOptions, run: Run): {plan: LoadPlan; layout: BayesLayout} {
  const {columns} = schema
  const label = options.label === undefined ? defaultLabel(schema) : resolveColumn(options.label, schema, '--label')
  const weights = options.weights === undefined ? undefined : resolveColumn(options.weights, schema, '--weights')
  const labelName = columns[label].name
  if (weights === label) {
    refuseFlag(`Column "${labelName}" cannot be both the label and the weights.`, 'Name the class column with --label.')
  }
  if (options.label === undefined) {
    const place = label === columns.length - 1 ? 'last column' : 'last column that is not empty'
    run.note('default-label', `The label is the ${place}, "${labelName}". Choose another with --label.`)
  }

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

  // A column that the user gave a kind is wanted, even if it looks like an ID or a date.
  const described = columns.map((column, position) =>
    categorical.has(position) || multinomial.has(position)
      ? {...column, kind: categorical.has(position) ? ('text' as const) : ('number' as const), isIdentifier: false}
      : column,
  )
  const reserved = weights === undefined ? [label] : [label, weights]
  const positions = chooseFeatures({...schema, columns: described}, options, {reserved, kinds: ['number', 'text']}, run)

  const kindOf = (position: number): Feature['kind'] => {
    if (multinomial.has(position)) return 'multinomial'
    if (described[position].kind !== 'number') return 'categorical'
    return options.bins === undefined ? 'gaussian' : 'binned'
  }
  const features = positions.map((position, slot) => ({
    name: columns[position].name,
    kind: kindOf(position),
    slot,
    isListed: categorical.has(position),
  }))

  const unlistedTexts = positions.filter((position) => kindOf(position) === 'categorical' && !categorical.has(position))
  checkTextsRecur(schema, label, unlistedTexts)

  const amounts = (column: number, missing: 'keep' | 'error'): Field => {
    const {offset, scale} = columns[column].narrowing
    return {kind: 'number', column, missing, nonNegative: true, offset: 0, scale: offset === 0 ? scale : 1}
  }
  const fields = positions.map((column, slot): Field => {
    if (features[slot].kind === 'categorical') return {kind: 'text', column, missing: 'keep'}
    if (features[slot].kind === 'multinomial') return amounts(column, 'keep')
    return {kind: 'number', column, missing: 'keep', ...columns[column].narrowing}
  })
  fields.push({kind: 'text', column: label, missing: 'drop'})
  if (weights !== undefined) fields.push(amounts(weights, 'error'))

  return {
    plan: {fields, missingCure: 'Give every row a weight, or leave such rows out with --on-bad-row skip.'},
    layout: {
      label: {name: labelName, slot: positions.length},
      features,
      weightSlot: weights === undefined ? undefined : positions.length + 1,
      inputColumns: columns.map(({name}) => name),
    },
  }
}
