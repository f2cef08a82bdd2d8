// Chooses the column that a classifier learns, and refuses or warns of columns that are not what they were taken for.
import {refuseFlag, UserError} from '../../core/errors.ts'
import type {Dataset} from '../../core/fleet.ts'
import type {Run} from '../../core/run.ts'
import type {Column, Schema} from '../../core/table.ts'
import {countOf} from '../../core/terminal-text.ts'
import {defaultLabel, quotedNames, resolveColumn} from '../../table/columns.ts'

export interface LabelOptions {
  /** The column that holds each row's answer. By default the last that can. */
  label?: string | number
  /** The column that holds each row's weight. */
  weights?: string | number
}

export interface LabelRules {
  /** The label is a number to predict, and no class. */
  regress?: boolean
  /** Columns that the user gave another role, so that they are not the default label. */
  taken?: readonly number[]
}

/** Among this many rows, even a category with 50,000 values all but surely recurs. */
const FEWEST_TELLING_ROWS = 1000
const NAME_THE_LABEL = 'Name the class column with --label.'

const neverRecurs = ({distinctShare}: Column, {headRowCount}: Schema): boolean =>
  headRowCount >= FEWEST_TELLING_ROWS && distinctShare === 1

function guessLabel(schema: Schema, taken: readonly number[], run: Run): number {
  const free = [...schema.columns.keys()].filter((position) => !taken.includes(position))
  if (free.length === 0)
    refuseFlag('No column is left to be the label.', 'If the cells were split wrongly, give --delimiter.')
  const label = free[defaultLabel({...schema, columns: free.map((position) => schema.columns[position])})]
  const place = label === schema.columns.length - 1 ? 'last column' : 'last column that can be one'
  run.note('default-label', `The label is the ${place}, "${schema.columns[label].name}". Choose another with --label.`)
  return label
}

/** Positions in the schema. */
export function chooseLabel(
  schema: Schema,
  options: LabelOptions,
  {regress, taken = []}: LabelRules,
  run: Run,
): {label: number; weights?: number} {
  const weights = options.weights === undefined ? undefined : resolveColumn(options.weights, schema, '--weights')
  const label =
    options.label === undefined
      ? guessLabel(schema, weights === undefined ? taken : [...taken, weights], run)
      : resolveColumn(options.label, schema, '--label')
  const column = schema.columns[label]
  const {name, kind} = column
  if (weights === label) refuseFlag(`Column "${name}" cannot be both the label and the weights.`, NAME_THE_LABEL)
  if (regress && kind !== 'number') {
    throw new UserError(
      `--regress predicts a number, but the label "${name}" holds ${kind === 'date' ? 'dates' : 'text'}.`,
      {
        code: 'label-not-numeric',
        column: name,
        cure: 'Leave --regress out to learn its values as classes, or name a numeric column with --label.',
      },
    )
  }
  if (!regress && neverRecurs(column, schema)) {
    const finding = `The label "${name}" has another value in each of the first ${countOf(schema.headRowCount, 'row')}.`
    throw new UserError(finding, {code: 'too-many-classes', column: name, cure: cureForMany(kind === 'number')})
  }
  return {label, weights}
}

const cureForMany = (isNumeric: boolean): string =>
  isNumeric
    ? 'Predict it as a number with `boost train --regress`, or name the class column with --label.'
    : NAME_THE_LABEL

const cureForText = (name: string): string =>
  `Count its words with \`bayes train --text "${name}"\`, or leave it out with --exclude "${name}".`

export function uniqueTextError({name, isFreeText}: Pick<Column, 'name' | 'isFreeText'>, rowCount: number): UserError {
  return new UserError(
    `Column "${name}" has another value in each of ${countOf(rowCount, 'row')}: it is no category.`,
    {
      code: 'unique-column',
      column: name,
      cure: isFreeText
        ? `It is free text. ${cureForText(name)}`
        : `Leave it out with --exclude "${name}". If its values do recur, list it in --categorical.`,
    },
  )
}

/** Judges text columns that the user did not call categorical from the head alone, before their texts fill the memory. */
export function checkCategories(schema: Schema, positions: readonly number[], run: Run): void {
  for (const column of positions.map((position) => schema.columns[position])) {
    if (neverRecurs(column, schema)) throw uniqueTextError(column, schema.headRowCount)
    if (!column.isFreeText) continue
    const finding = `Column "${column.name}" is free text, whose words are not counted: each whole cell is one category.`
    run.warn('free-text', `${finding} ${cureForText(column.name)}`)
  }
}

/** Awaits a load that drops the rows with no label, and says what became of them. */
export async function loadLabelled(
  loading: Promise<Dataset>,
  schema: Schema,
  labelName: string,
  run: Run,
): Promise<Dataset> {
  const isEmpty =
    schema.headRowCount > 0 && schema.columns.some(({name, distinctShare}) => name === labelName && distinctShare === 0)
  const dataset = await loading.catch((error) => {
    if (!isEmpty || !(error instanceof UserError) || error.code !== 'no-rows') throw error
    const {code, file} = error
    throw new UserError(`No row has a label in column "${labelName}".`, {
      code,
      file,
      column: labelName,
      cure: NAME_THE_LABEL,
    })
  })
  if (dataset.droppedCount > 0) {
    run.note('rows-dropped', `Left out ${countOf(dataset.droppedCount, 'row')} that had no label or could not be read.`)
  }
  return dataset
}

export interface Classes {
  labelName: string
  classes: readonly string[]
  rowCount: number
  /** The most that the model has room for. */
  mostClasses: number
  /** Refuse one class and a sure measurement, where otherwise they draw a warning. */
  isStrict?: boolean
}

/** Past these, numbers are more likely amounts than codes of classes. */
const MOST_FRACTIONAL_CLASSES = 10
const MOST_WHOLE_CLASSES = 50

export function checkClasses({labelName, classes, rowCount, mostClasses, isStrict}: Classes, run: Run): void {
  const finding = `The label "${labelName}" has ${countOf(classes.length, 'value')} in ${countOf(rowCount, 'row')}`
  const object = (code: string, message: string, cure: string, isFatal = isStrict): void => {
    if (isFatal) throw new UserError(message, {code, column: labelName, cure})
    run.warn(code, `${message} ${cure}`)
  }
  // With a decimal comma too.
  const numbers = classes.map((name) => Number(name.replace(',', '.')))
  const isNumeric = numbers.every(Number.isFinite)
  const cure = cureForMany(isNumeric)
  const hasFractions = isNumeric && classes.length > MOST_FRACTIONAL_CLASSES && !numbers.every(Number.isInteger)
  const seldomRecurs = classes.length > 20 && classes.length > rowCount / 2
  if (classes.length > mostClasses) {
    object(
      'too-many-classes',
      `${finding}, and this model has room for ${countOf(mostClasses, 'class', 'classes')}.`,
      cure,
      true,
    )
  } else if (classes.length === 1) {
    object('one-class', `${finding}, ${quotedNames(classes)}, so every prediction would be the same.`, NAME_THE_LABEL)
  } else if (hasFractions || seldomRecurs || (isNumeric && classes.length > MOST_WHOLE_CLASSES)) {
    const isSure = isNumeric && (hasFractions || seldomRecurs)
    object('many-classes', `${finding}. Is it a measurement?`, cure, isStrict === true && isSure)
  }
}
