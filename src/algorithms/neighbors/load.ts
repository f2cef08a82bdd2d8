// From a table and the user's options to rows and queries on the workers.
import {refuseFlag, UserError} from '../../core/errors.ts'
import type {Cost, Dataset, Fleet, Table} from '../../core/fleet.ts'
import {warmUpWith} from '../../core/pass.ts'
import type {Run} from '../../core/run.ts'
import type {FormatOptions, Input, LoadPlan, Narrowing} from '../../core/table.ts'
import {countOf, displayName} from '../../core/terminal-text.ts'
import {plainSpace} from '../../primitives/nearest/space.ts'
import {searchWarmUp} from '../../primitives/neighbors/passes.ts'
import {firstZeroRow, paysToMirror, STATE_BYTES_PER_ROW} from '../../primitives/neighbors/search.ts'
import {narrowingOf} from '../../primitives/stored-values.ts'
import {openForModel, openStepped, stepsForQueries} from '../../primitives/steps/open.ts'
import type {Remembered} from '../../primitives/steps/stored.ts'
import {
  allNames,
  type CarryOptions,
  type ColumnOptions,
  chooseFeatures,
  namesAt,
  quotedNames,
  resolveColumns,
} from '../../table/columns.ts'
import {matchColumns} from '../../table/find-columns.ts'
import {type Geometry, measureGeometry} from './geometry.ts'
import {readRecords} from './records.ts'
import type {Metric, MISSING_RULES} from './types.ts'

export interface SearchOptions extends ColumnOptions, Pick<CarryOptions, 'keep' | 'guardFormulas'> {
  metric?: Metric
  standardize?: boolean
  missing?: (typeof MISSING_RULES)[number]
}

/** A table whose features are chosen. */
export interface Job {
  fleet: Fleet
  run: Run
  table: Pick<Table, 'schema' | 'load'>
  columns: number[]
  /** The table's format, which the queries share. */
  format: FormatOptions
  remembered(this: void): Remembered
  /** In place of these options, since --pca moves columns and does the standardizing. */
  afterSteps?: Pick<SearchOptions, 'keep' | 'standardize'>
  /** Rows that already lie on the workers, with the slots of those columns. */
  loaded?: {rows: Dataset; slots: number[]}
}

export interface Asking {
  table: Table
  columns: number[]
}

export interface Prepared {
  rows: Dataset
  queries?: Dataset
  geometry: Geometry
}

const AS_IT_IS = {offset: 0, scale: 1}

export function checkSearchOptions({
  metric = 'euclidean',
  standardize,
  within,
}: SearchOptions & {within?: number}): void {
  if (standardize && metric !== 'euclidean') {
    refuseFlag(`--standardize moves the origin, which --metric ${metric} depends on.`, 'Leave out one of the two.')
  }
  if (within !== undefined && within < 0 && metric !== 'dot') {
    refuseFlag(`--within is ${within}, and no ${metric} distance is below 0.`, 'Give 0 or more.')
  }
}

export async function openJob(
  fleet: Fleet,
  run: Run,
  input: Input,
  given: SearchOptions & FormatOptions,
): Promise<Job> {
  const {table, options, remembered} = await openStepped(fleet, input, given, run, {
    standardizes: true,
    fitsFirst: true,
  })
  const reserved = options.keep === undefined ? [] : resolveColumns(options.keep, table.schema, '--keep')
  return {
    fleet,
    run,
    table,
    format: given,
    remembered,
    afterSteps: {keep: options.keep, standardize: options.standardize},
    columns: chooseFeatures(table.schema, options, {reserved, kinds: ['number']}, run),
  }
}

/** Finds the table's features among the queries' columns, as a model's are found in prediction. */
export async function openQueries(
  {fleet, run, table: {schema}, columns, format, remembered}: Job,
  query: Input,
): Promise<Asking> {
  const layout = {inputColumns: allNames(schema), ...remembered()}
  const names = namesAt(schema, columns)
  const options = {...format, steps: stepsForQueries(format.steps)}
  const {table} = await run.stage('open', () =>
    openForModel(fleet, query, {model: layout, features: names}, options, run, 'many'),
  )
  const widthOf = ({columns: all}: Table['schema']): number => all.filter(({placeOf}) => placeOf !== undefined).length
  const refuse = (detail: string, cause?: unknown): never => {
    throw new UserError(`The queries do not fit the table: ${detail}.`, {
      code: 'missing-column',
      cure: 'Give --query the same features, by name or in the same order, or choose shared ones with --columns.',
      cause,
    })
  }
  const placeCount = columns.filter((column) => schema.columns[column].placeOf !== undefined).length
  if (placeCount === widthOf(schema) && placeCount > 0 && widthOf(table.schema) > placeCount) {
    refuse(`its vectors have ${countOf(placeCount, 'number')}, and theirs ${widthOf(table.schema)}`)
  }
  try {
    return {table, columns: matchColumns(names, layout, table.schema)}
  } catch (cause) {
    const theirs = allNames(table.schema)
    return refuse(
      `it has ${countOf(names.length, 'feature')} (${quotedNames(names, 6)}), and they have ${countOf(theirs.length, 'column')} (${quotedNames(theirs, 6)})`,
      cause,
    )
  }
}

function planOf(
  columns: number[],
  narrowingAt: (feature: number) => Narrowing,
  {metric, missing = 'error'}: SearchOptions,
): LoadPlan {
  return {
    fields: columns.map((column, feature) => ({kind: 'number', column, ...narrowingAt(feature), missing})),
    normalizedSlotCount: metric === 'cosine' ? columns.length : undefined,
    missingCure: 'Pass --missing drop to leave such rows out.',
  }
}

async function refuseZeroVector(rows: Dataset): Promise<void> {
  const row = await firstZeroRow(rows, plainSpace(new Float32Array(rows.plan.fields.length).fill(1)))
  if (row === undefined) return
  const {path} = rows.inputs.findLast(({firstRow}) => firstRow <= row) ?? rows.inputs[0]
  const record = (await readRecords(rows)).numberOf(row)
  throw new UserError(
    `Row ${record} (counted from 0, in ${displayName(path)}) is all zeros, so it has no cosine with any other.`,
    {
      file: path,
      cure: 'Remove such rows, or use --metric euclidean or dot.',
    },
  )
}

export async function prepare(
  {run, table, columns, loaded}: Job,
  options: SearchOptions & {within?: number; mirroredK?: number},
  asking?: Asking,
): Promise<Prepared> {
  const {metric = 'euclidean', standardize = false} = options
  const {schema} = table
  const warmUp = warmUpWith(searchWarmUp, {
    featureCount: columns.length,
    isDot: metric === 'dot',
    hasLimit: options.within !== undefined,
    isMirrored: !asking && paysToMirror(schema.estimatedRowCount, columns.length, options.mirroredK),
  })
  const costFor = (otherRowCount: number): Cost => ({
    operationsPerRow: (columns.length * otherRowCount) / 2,
    stateBytesPerRow: STATE_BYTES_PER_ROW,
    warmUps: [warmUp],
  })
  async function load(from: Job['table'], plan: LoadPlan, cost: Cost): Promise<Dataset> {
    const dataset = await run.stage('read', () => from.load(plan, cost))
    if (dataset.droppedCount > 0) {
      run.note('rows-dropped', `Left out ${countOf(dataset.droppedCount, 'row')} with a missing or unreadable cell.`)
    }
    if (metric === 'cosine') await run.stage('measure', () => refuseZeroVector(dataset))
    return dataset
  }
  // An offset would change a product or a direction.
  const ownNarrowing = (feature: number): Narrowing =>
    metric === 'euclidean' ? schema.columns[columns[feature]].narrowing : AS_IT_IS
  const rows =
    loaded?.rows ??
    (await load(
      table,
      planOf(columns, ownNarrowing, options),
      costFor((asking?.table ?? table).schema.estimatedRowCount),
    ))
  const slots = loaded?.slots ?? [...columns.keys()]
  const queryPlan = asking && {
    ...planOf(asking.columns, (feature) => narrowingOf(rows, slots[feature]), options),
    fixedNarrowing: true,
  }
  const queries = asking && queryPlan && (await load(asking.table, queryPlan, costFor(rows.rowCount)))
  return {
    rows,
    queries,
    geometry: await run.stage('measure', () => measureGeometry(rows, slots, {metric, standardize}, queries)),
  }
}
