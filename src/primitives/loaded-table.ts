// Rows that the library loaded once, as each algorithm's methods see them.
import {UserError} from '../core/errors.ts'
import type {Dataset, Fleet, Table} from '../core/fleet.ts'
import {Run, type RunOptions} from '../core/run.ts'
import type {Schema} from '../core/table.ts'
import {abortable} from '../core/waiting.ts'
import {type ColumnOptions, namesAt, quotedNames, resolveColumns, withPlaces} from '../table/columns.ts'
import type {Remembered} from './steps/stored.ts'

export interface LoadedFeature {
  name: string
  /** A number is `gaussian` unless the load asked otherwise. */
  kind: 'gaussian' | 'categorical' | 'multinomial' | 'binned'
  slot: number
}

export interface LoadedLayout {
  features: LoadedFeature[]
  label?: {name: string; slot: number}
  weightSlot?: number
  inputColumns: string[]
}

export interface LoadedTable {
  fleet: Fleet
  schema: Schema
  /** For a call that needs the rows read in another way. */
  table: Table
  rows: Dataset
  layout: LoadedLayout
  /** As given to the load. */
  options: {missing?: 'keep' | 'drop' | 'error'; na?: string[]}
  /** What the load has to say of its steps, which every call's report repeats. */
  loading: Pick<Run, 'steps' | 'isReproducible'>
  /** The steps for a model of these rows. */
  remembered(this: void): Remembered
  /** Aborted once the rows are gone. */
  ended: AbortSignal
}

/** `columns` and `exclude` choose among the loaded features. */
export interface CallOptions extends ColumnOptions, RunOptions {}

/** A call has its own signal, notes and timings. Its abort leaves the rows usable. */
export function beginCall({rows, ended, loading}: LoadedTable, options: RunOptions): {run: Run; dataset: Dataset} {
  const run = new Run({...options, signal: AbortSignal.any([ended, options.signal ?? []].flat())})
  run.steps.push(...loading.steps.map((step) => ({...step})))
  run.isReproducible = loading.isReproducible
  const {signal} = run
  signal.throwIfAborted()
  const dataset: Dataset = {
    ...rows,
    async pass(pass, parameters) {
      signal.throwIfAborted()
      return abortable(rows.pass(pass, parameters), signal)
    },
    async *map(map, parameters, carry) {
      for await (const block of rows.map(map, parameters, carry)) {
        signal.throwIfAborted()
        yield block
      }
    },
  }
  return {run, dataset}
}

export function refuseGaps({rows}: LoadedTable, features: LoadedFeature[], job: string): void {
  const names = features.filter(({slot}) => rows.summaries[slot].missingCount > 0).map(({name}) => name)
  if (names.length === 0) return
  throw new UserError(`${job} cannot use the missing cells of ${quotedNames(names)}.`, {
    column: names[0],
    cure: "Load the table with `missing: 'drop'`, or leave those columns out with `exclude`.",
  })
}

export function labelOf({layout}: LoadedTable, job: string): {name: string; slot: number} {
  if (layout.label) return layout.label
  throw new UserError(`${job} needs each row's class.`, {code: 'bad-flag', cure: 'Load the table with `label`.'})
}

/** The loaded features that a call asks for. Without `columns`, all that it can use. */
export function pickFeatures(
  {schema, layout: {features}}: LoadedTable,
  {columns, exclude}: ColumnOptions,
  takesText: boolean,
): LoadedFeature[] {
  const namesOf = (list: ColumnOptions['columns'], flag: string): string[] | undefined =>
    list === undefined ? undefined : namesAt(schema, withPlaces(schema, resolveColumns(list, schema, flag)))
  const usable = features.filter(({kind}) => takesText || kind !== 'categorical')
  const usableNames = usable.map(({name}) => name)
  const excluded = namesOf(exclude, '--exclude') ?? []
  const wanted = (namesOf(columns, '--columns') ?? usableNames).filter((name) => !excluded.includes(name))
  const absent = wanted.filter((name) => !usableNames.includes(name))
  if (absent.length === 0 && wanted.length > 0) return wanted.map((name) => usable[usableNames.indexOf(name)])
  const what = takesText ? 'features' : 'numeric features'
  throw new UserError(
    absent.length > 0 ? `${quotedNames(absent)} was not loaded among the ${what}.` : 'No column is left.',
    {
      code: 'unknown-column',
      column: absent[0],
      cure: `The dataset's ${what} are ${quotedNames(usableNames) || 'none'}.`,
    },
  )
}

/** For a call that needs the rows read in another way. What it loads is released when it ends. */
export async function withRereading<Result>(
  loaded: LoadedTable,
  options: RunOptions,
  use: (table: Pick<Table, 'schema' | 'load'>) => Promise<Result>,
): Promise<Result> {
  const reads: Dataset[] = []
  const load: Table['load'] = async (...request) => {
    const rows = await loaded.table.load(...request)
    reads.push(rows)
    return beginCall({...loaded, rows}, options).dataset
  }
  return use({schema: loaded.schema, load}).finally(() => Promise.all(reads.map((rows) => rows.release())))
}
