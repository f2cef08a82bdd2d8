import {UserError} from '../../core/errors.ts'
import type {Cost, Dataset, Fleet} from '../../core/fleet.ts'
import {type JobOptions, type JobReport} from '../../core/job.ts'
import type {Run} from '../../core/run.ts'
import type {Field, FormatOptions, Input, LoadPlan, Schema} from '../../core/table.ts'
import {PRIMITIVE_KERNELS} from '../../primitives/kernel-sources.ts'
import {openStepped} from '../../primitives/steps/open.ts'
import type {Settings} from '../../primitives/sweep/types.ts'
import {withFleetFor} from '../../primitives/user-code/backend.ts'
import {blameUser} from '../../primitives/user-code/module.ts'
import {
  type CarryOptions,
  type ColumnOptions,
  chooseFeatures,
  defaultLabel,
  namesAt,
  resolveColumn,
  resolveColumns,
} from '../../table/columns.ts'
import type {AskedOutput} from './by-row.ts'
import {chooseSettings, type LoadedJob, loadJob} from './job-file.ts'
import {type JobLayout, openJobTable} from './table.ts'

export interface RunJobOptions extends JobOptions, FormatOptions, ColumnOptions, CarryOptions {
  /** The column of classes, for a job that reads one. The last by default. */
  label?: string | number
  /** In place of the job's own rule for missing cells. */
  missing?: 'error' | 'drop'
  /** In place of the job's default settings. */
  settings?: Settings
}

export interface JobOutcome<Result = unknown> {
  /** What the job's `run` returned. */
  result: Result
  columns: string[]
  passes: number
}

export interface RunJobReport<Result = unknown> extends JobOutcome<Result>, JobReport {}

/** A job whose `run` has returned, and whose rows still lie on the workers. */
export interface FinishedJob extends JobOutcome {
  asked?: AskedOutput
  fleet: Fleet
  run: Run
  dataset: Dataset
  schema: Schema
  na?: string[]
  /** In place of the option, where steps have moved the columns that it lists. */
  keep?: CarryOptions['keep']
}

/** A guess: some tens of passes of JavaScript, whose steps cost about ten of the fleet's. */
const OPERATIONS_PER_CELL = 2000

function chooseLabel({job, module}: LoadedJob, schema: Schema, {label}: RunJobOptions, run: Run): number | undefined {
  if (!job.label) {
    if (label === undefined) return undefined
    throw new UserError(`${module.file} reads no label.`, {
      code: 'bad-flag',
      cure: 'Leave the column out with --exclude, or give the job `label: true`.',
    })
  }
  if (label !== undefined) return resolveColumn(label, schema, '--label')
  const last = defaultLabel(schema)
  run.note('label-guessed', `The label is the last column, "${schema.columns[last].name}". Choose it with --label.`)
  return last
}

function planJob(
  loaded: LoadedJob,
  schema: Schema,
  options: RunJobOptions,
  run: Run,
): {plan: LoadPlan; layout: JobLayout; cost: Cost} {
  const label = chooseLabel(loaded, schema, options, run)
  const kept = options.keep === undefined ? [] : resolveColumns(options.keep, schema, '--keep')
  const features = chooseFeatures(schema, options, {reserved: kept.concat(label ?? []), kinds: ['number']}, run)
  const missing = options.missing ?? loaded.job.missing ?? 'error'
  const fields = features.map(
    (column): Field => ({kind: 'number', column, missing, ...schema.columns[column].narrowing}),
  )
  if (label !== undefined) fields.push({kind: 'text', column: label, missing: missing === 'error' ? 'error' : 'drop'})
  const runsOnCpu = Object.values(loaded.job.kernels).every((kernel) => 'row' in kernel)
  return {
    plan: {fields, missingCure: 'Drop such rows with --missing drop, or leave the column out with --exclude.'},
    layout: {
      names: namesAt(schema, features),
      slots: features.map((_, slot) => slot),
      labelSlot: label === undefined ? undefined : features.length,
    },
    cost: {operationsPerRow: runsOnCpu ? OPERATIONS_PER_CELL * features.length : Infinity},
  }
}

/** Runs a job on rows that are already loaded. */
export function runJobOn(
  loaded: LoadedJob,
  choices: {settings: Settings; seed?: number},
  dataset: Dataset,
  layout: JobLayout,
  run: Run,
): Promise<JobOutcome & {asked?: AskedOutput}> {
  return run.stage('run', async () => {
    const {table, passCount, askedOutput, isForeign} = await openJobTable(loaded, choices, dataset, layout, run)
    try {
      const result = (await loaded.job.run(table)) ?? null
      return {result, columns: [...layout.names], passes: passCount(), asked: askedOutput()}
    } catch (error) {
      throw isForeign(error) || run.signal.aborted ? error : blameUser(loaded.module, error)
    }
  })
}

/** Runs a job of your own, from a JavaScript or TypeScript file, on a table. */
export async function runJob<Result>(
  file: string,
  input: Input,
  options: RunJobOptions,
  finish: (job: FinishedJob) => Promise<Result>,
): Promise<Result> {
  const loaded = await loadJob(file)
  const settings = chooseSettings(loaded, options.settings)
  const [plain] = [...loaded.wgsl].find(([, wgsl]) => !wgsl) ?? []
  const lacks = plain && `WGSL for the kernel "${plain}"`
  return withFleetFor({file, lacks}, PRIMITIVE_KERNELS, options, async (fleet, run) => {
    const rules = {...options, missing: options.missing ?? loaded.job.missing}
    const {table, options: chosen} = await openStepped(fleet, input, rules, run, {hasLabel: loaded.job.label})
    const {plan, layout, cost} = planJob(loaded, table.schema, {...chosen, missing: options.missing}, run)
    const dataset = await run.stage('load', () => table.load(plan, cost))
    const outcome = await runJobOn(loaded, {settings, seed: options.seed}, dataset, layout, run)
    return finish({...outcome, fleet, run, dataset, schema: table.schema, na: options.na, keep: chosen.keep})
  })
}
