// From a table and the user's options to rows on the workers.
import {UserError} from '../../core/errors.ts'
import type {Cost, Dataset, LoadOptions, Table} from '../../core/fleet.ts'
import type {Run} from '../../core/run.ts'
import type {Field, FormatOptions, LoadPlan, NumberField, Schema} from '../../core/table.ts'
import {countOf} from '../../core/terminal-text.ts'
import {measureMoments} from '../../primitives/moments/moments.ts'
import {narrowingOf} from '../../primitives/stored-values.ts'
import {
  type CarryOptions,
  chooseFeatures,
  type ColumnOptions,
  namesAt,
  resolveColumn,
  resolveColumns,
} from '../../table/columns.ts'
import type {Features} from './geometry.ts'
import type {Reading} from './model.ts'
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
  na?: string[]
  /** Further columns in which a missing cell drops the row. */
  required?: Field[]
}

const AS_IT_IS = {offset: 0, scale: 1}
const MISSING_CURE = 'Pass --missing drop to leave such rows out, or --missing mean to fill such cells in.'

export function featuresOf(names: string[], isWeighted: boolean, options: FeatureOptions): Features {
  const {standardize = false, metric = 'euclidean'} = options
  if (standardize && metric === 'cosine') {
    throw new UserError(
      '--standardize and --metric cosine cannot be combined: each rescales the rows in its own way.',
      {
        code: 'bad-flag',
        cure: 'Leave out one of the two.',
      },
    )
  }
  return {names, slots: [...names.keys()], weightSlot: isWeighted ? names.length : undefined, standardize, metric}
}

export function selectFeatures(schema: Schema, options: FeatureOptions & FormatOptions, run: Run): Selection {
  const {missing = 'error', na} = options
  const weightColumn = options.weights === undefined ? undefined : resolveColumn(options.weights, schema, '--weights')
  const kept = options.keep === undefined ? [] : resolveColumns(options.keep, schema, '--keep')
  const reserved = weightColumn === undefined ? kept : [...kept, weightColumn]
  const columns = chooseFeatures(schema, options, {reserved, kinds: ['number']}, run)
  const features = featuresOf(namesAt(schema, columns), weightColumn !== undefined, options)
  return {features, columns, weightColumn, missing, na}
}

function planOf(
  schema: Schema,
  {columns, weightColumn, missing, required = []}: Selection,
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
    fields: [...fields, ...required],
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

export const readingOf = (schema: Schema, {missing, na}: Selection): Reading => ({
  inputColumns: schema.columns.map(({name}) => name),
  missing,
  na,
})

/** Under the rule `mean`, a table with gaps is read twice: once for the means, and once with them filled in. */
export async function loadRows(
  table: Pick<Table, 'schema' | 'load'>,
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
  const reading = readingOf(schema, selection)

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
