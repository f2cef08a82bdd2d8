// From a table and the user's options to rows on the workers.
import {UserError} from '../../core/errors.ts'
import type {Cost, Dataset, LoadOptions, Table} from '../../core/fleet.ts'
import type {Run} from '../../core/run.ts'
import type {LoadPlan, NumberField, Schema} from '../../core/table.ts'
import {countOf} from '../../core/terminal-text.ts'
import {narrowingOf} from '../../primitives/stored-values.ts'
import {
  type CarryOptions,
  type ColumnOptions,
  chooseFeatures,
  namesAt,
  resolveColumn,
  resolveColumns,
} from '../../table/columns.ts'
import type {Features} from './geometry.ts'
import type {Reading} from './model.ts'
import {measureMoments} from './moments.ts'
import type {Metric, MissingRule} from './types.ts'

export interface FeatureOptions extends ColumnOptions, Pick<CarryOptions, 'keep'> {
  /** The column that says how much each row counts. */
  weights?: string | number
  standardize?: boolean
  metric?: Metric
  missing?: MissingRule
}

/** The features as they will lie in a row, and their positions in the table. */
export interface Selection {
  features: Features
  columns: number[]
  weightColumn?: number
  missing: MissingRule
}

const AS_IT_IS = {offset: 0, scale: 1}
const MISSING_CURE = 'Pass --missing drop to leave such rows out, or --missing mean to fill such cells in.'

export function selectFeatures(schema: Schema, options: FeatureOptions, run: Run): Selection {
  const {standardize = false, metric = 'euclidean', missing = 'error'} = options
  if (standardize && metric === 'cosine') {
    throw new UserError(
      '--standardize and --metric cosine cannot be combined: each rescales the rows in its own way.',
      {
        code: 'bad-flag',
        cure: 'Leave out one of the two.',
      },
    )
  }
  const weightColumn = options.weights === undefined ? undefined : resolveColumn(options.weights, schema, '--weights')
  const kept = options.keep === undefined ? [] : resolveColumns(options.keep, schema, '--keep')
  const reserved = weightColumn === undefined ? kept : [...kept, weightColumn]
  const columns = chooseFeatures(schema, options, {reserved, kinds: ['number']}, run)
  const slots = columns.map((_, slot) => slot)
  const weightSlot = weightColumn === undefined ? undefined : columns.length
  return {
    features: {names: namesAt(schema, columns), slots, weightSlot, standardize, metric},
    columns,
    weightColumn,
    missing,
  }
}

function planOf(
  schema: Schema,
  {columns, weightColumn, missing}: Selection,
  missingOf: (feature: number) => NumberField['missing'],
  isNormalized: boolean,
): LoadPlan {
  const fields = columns.map((column, feature): NumberField => {
    const narrowing = isNormalized ? AS_IT_IS : schema.columns[column].narrowing
    return {kind: 'number', column, ...narrowing, missing: missingOf(feature)}
  })
  if (weightColumn !== undefined) {
    const rule = missing === 'drop' ? 'drop' : 'error'
    fields.push({kind: 'number', column: weightColumn, ...AS_IT_IS, missing: rule, nonNegative: true})
  }
  return {
    fields,
    normalizedSlotCount: isNormalized ? columns.length : undefined,
    missingCure:
      missing === 'mean' ? 'A weight cannot be filled in. Correct it, or pass --missing drop.' : MISSING_CURE,
  }
}

/** In the file's own units. */
async function columnMeans(dataset: Dataset, {names, slots}: Features): Promise<number[]> {
  const {means} = await measureMoments(dataset, slots, {meanRatio: Infinity})
  return means.map((mean, feature) => {
    const {offset, scale} = narrowingOf(dataset, feature)
    if (!Number.isNaN(mean)) return mean / scale + offset
    throw new UserError(`Column "${names[feature]}" has no value to take a mean of.`, {
      column: names[feature],
      cure: 'Leave it out with --exclude.',
    })
  })
}

/** Under the rule `mean`, a table with gaps is read twice: once for the means, and once with them filled in. */
export async function loadRows(
  table: Table,
  selection: Selection,
  cost: Cost,
  options: LoadOptions,
  run: Run,
): Promise<{dataset: Dataset; reading: Reading}> {
  const {schema} = table
  const {features, missing} = selection
  const isCosine = features.metric === 'cosine'
  const load = (missingOf: (feature: number) => NumberField['missing'], isNormalized: boolean): Promise<Dataset> =>
    run.stage('read', () => table.load(planOf(schema, selection, missingOf, isNormalized), cost, options))
  const reading: Reading = {inputColumns: schema.columns.map(({name}) => name), missing}

  if (missing !== 'mean') {
    const dataset = await load(() => missing, isCosine)
    if (missing === 'drop' && dataset.droppedCount > 0) {
      run.note('rows-dropped', `Left out ${countOf(dataset.droppedCount, 'row')} with a missing or unreadable cell.`)
    }
    return {dataset, reading}
  }
  const withGaps = await load(() => 'keep', false)
  const fills = await columnMeans(withGaps, features)
  const gapCount = withGaps.summaries.reduce((sum, {missingCount}) => sum + missingCount, 0)
  if (gapCount > 0) run.note('cells-filled', `Filled ${countOf(gapCount, 'missing cell')} with the column's mean.`)
  else if (!isCosine) return {dataset: withGaps, reading: {...reading, fills}}
  await withGaps.release()
  return {dataset: await load((feature) => fills[feature], isCosine), reading: {...reading, fills}}
}
