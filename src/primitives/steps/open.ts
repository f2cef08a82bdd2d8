// How every job opens its table: through the user's steps and, to predict, through those of the model.
import {refuseFlag} from '../../core/errors.ts'
import type {Fleet, Table} from '../../core/fleet.ts'
import type {Run} from '../../core/run.ts'
import type {Step} from '../../core/steps.ts'
import type {FormatOptions, Input, Schema} from '../../core/table.ts'
import {listItems} from '../../table/columns.ts'
import {knownNamesOf, namedAsTrained} from '../../table/find-columns.ts'
import {readsFor} from '../../table/stepped.ts'
import {type Applicable, loadApplicable} from './apply-step.ts'
import {matchSteps, type SteppedModel, sourceLayoutOf} from './replay.ts'
import {type ColumnUse, listCheckOf, type Roles, withoutLostColumns} from './roles.ts'
import {isRelational, regroups, Stepper} from './stepper.ts'
import type {Remembered} from './stored.ts'

export interface JobTraits extends ColumnUse {
  /** `once` promises a single stream. Otherwise the job loads the table before it reads it in any other way. */
  reads?: 'once' | 'many'
  /** The job needs `remembered` before it loads the table. */
  fitsFirst?: boolean
  /** --standardize means something to the job itself. */
  standardizes?: boolean
}

export interface SteppedTable<Options> {
  table: Table
  /** Use these from here on: --pca has taken its features out of the lists of columns, and has standardized. */
  options: Options
  /** For the model. Complete once the rows are loaded. */
  remembered(this: void): Remembered
}

export async function modelsOf({steps = [], na}: FormatOptions, run: Run): Promise<Map<Step, Applicable>> {
  const models = new Map<Step, Applicable>()
  for (const step of steps) {
    if (!('apply' in step)) continue
    const applicable = await loadApplicable(step.apply)
    models.set(step, applicable)
    const trained = applicable.model.na
    if (trained && trained.join() !== na?.join())
      run.warn('na-differs', `The model of --apply was trained with --na '${trained.join()}'. Give that here too.`)
  }
  return models
}

/** Opens the table, and takes it through the first `count` steps. */
async function begin<Options extends FormatOptions & Roles>(
  fleet: Fleet,
  input: Input,
  options: Options,
  run: Run,
  {count, reads = 'many', ...use}: JobTraits & {count?: number},
): Promise<Stepper<Options>> {
  const {steps = []} = options
  const models = await modelsOf(options, run)
  const rereads = steps.some((step) => 'pca' in step)
  // Threads open DuckDB ahead of need only for these.
  const format = {...options, steps: steps.filter(isRelational)}
  const table = await fleet.openTable(input, format, run, rereads ? 'many' : readsFor(steps, reads))
  const stepper = new Stepper({table, options, models, use}, run)
  const check = count === undefined ? listCheckOf(options) : undefined
  await stepper.take(steps.slice(0, count), check).catch(async (error: unknown) => {
    await table.close()
    throw error
  })
  return stepper
}

export function openStepped<Options extends FormatOptions & Roles & {model?: unknown}>(
  fleet: Fleet,
  input: Input,
  options: Options,
  run: Run,
  traits: JobTraits = {},
): Promise<SteppedTable<Options>> {
  if (options.standardize && !traits.standardizes && !options.steps?.some((step) => 'pca' in step)) {
    refuseFlag('In this command, --standardize only prepares the features for --pca.', 'Add --pca N, or leave it out.')
  }
  return run.stage('open', async () => {
    const stepper = await begin(fleet, input, options, run, traits)
    if (options.model !== undefined) stepper.warnOfForgotten()
    const table = await stepper.finish(traits.reads !== 'once' && !traits.fitsFirst)
    return {
      table,
      options: withoutLostColumns(stepper.options, options, table.schema),
      remembered: () => stepper.remembered(),
    }
  })
}

/** A table that is read once, as the model's training table was. */
export interface TableToPredict {
  table: Table
  /** With the training table's names, if it has none of its own. */
  schema: Schema
  na?: string[]
}

/** With `withLabel`, the steps that make the label are replayed too. */
export async function openForModel(
  fleet: Fleet,
  input: Input,
  {model, features, withLabel}: {model: SteppedModel; features: string[]; withLabel?: boolean},
  given: FormatOptions & Roles,
  run: Run,
  reads: JobTraits['reads'] = 'once',
): Promise<TableToPredict> {
  const {steps = [], na = model.na, keep = [], label = model.label} = given
  const source = sourceLayoutOf(model, features)
  const matches = matchSteps(steps, model.steps ?? [])
  if (steps.some((step, at) => 'pca' in step && matches[at] < 0)) {
    run.warn(
      'pca-refitted',
      'The model holds no components, so --pca finds them in these rows. They may differ from those of training.',
    )
  }
  const first = matches.findIndex((place) => place >= 0)
  const count = first < 0 ? steps.length : first
  const options = {...given, na, knownNames: knownNamesOf(source)}
  const stepper = await begin(fleet, input, options, run, {count, reads})
  if (model.steps) {
    const made = model.steps.flatMap(({makes}) => makes)
    const named = listItems(keep, made).filter((name) => made.includes(name))
    const isLabelKnown = withLabel && (label === model.label || made.includes(String(label)))
    await stepper.replay(
      model,
      source,
      [...features, ...named, ...(isLabelKnown ? [String(label)] : [])],
      steps.slice(count),
    )
  }
  const table = await stepper.finish(false)
  return {table, schema: model.steps ? {...table.schema, hasHeader: true} : namedAsTrained(table.schema, model), na}
}

/** Of a table's steps, those that a second table can take alike: they follow its last grouping, and keep every row in place. */
export function stepsForQueries(steps: readonly Step[] = []): Step[] {
  const start = steps.findLastIndex(regroups) + 1
  return steps.slice(start).filter((step) => !['where', 'sample', 'sort', 'limit'].some((kind) => kind in step))
}
