// Rows that are loaded once, for any number of jobs.
import {type FitOptions as BayesFitOptions, fitBayes} from '../algorithms/bayes/fit.ts'
import type {FeatureSlot} from '../algorithms/bayes/layout.ts'
import {type BayesTraining, summarizeBayes} from '../algorithms/bayes/train.ts'
import {chooseSettings, loadJob} from '../algorithms/custom/job-file.ts'
import {type JobOutcome, type RunJobReport, runJobOn} from '../algorithms/custom/run.ts'
import type {Settings} from '../primitives/sweep/types.ts'
import type {KRangeReport} from '../algorithms/kmeans/range.ts'
import {type FitOptions, fitSettings} from '../algorithms/kmeans/settings.ts'
import {type LoadedTraining, trainLoaded} from '../algorithms/kmeans/train.ts'
import {UserError} from '../core/errors.ts'
import type * as fleets from '../core/fleet.ts'
import {abortable} from '../fleet/waiting.ts'
import {type ColumnOptions, quotedNames} from '../table/columns.ts'
import type {FormatOptions, Input} from '../core/table.ts'
import {type JobReport, jobReport} from '../fleet/job.ts'
import {Run, type RunOptions} from '../core/run.ts'
import {deliverRange, type RangeOptions} from '../algorithms/kmeans/library-range.ts'
import {type DatasetLayout, type DatasetLayoutOptions, pickFeatures, planDataset} from './dataset-layout.ts'
import {deliverKMeans, type KMeansOutputs, type KMeansResult} from '../algorithms/kmeans/library.ts'
import {type ReportOptions, savingModel, type Target, withReport} from '../output/targets.ts'

export interface LoadOptions extends FormatOptions, DatasetLayoutOptions, RunOptions {}

/** `columns` and `exclude` choose among the loaded features. */
interface CallOptions extends ColumnOptions, RunOptions {}

/** Each method is the function of the same name, on rows that already lie on the workers. */
export interface Dataset {
  /** The features that were loaded. */
  readonly columns: readonly string[]
  /** Of the load. */
  readonly report: JobReport
  kmeans(
    options?: CallOptions & FitOptions & KMeansOutputs & {standardize?: boolean; distance?: boolean},
  ): Promise<KMeansResult>
  chooseK(options: CallOptions & RangeOptions & {standardize?: boolean}): Promise<KRangeReport>
  trainBayes(options?: CallOptions & Omit<BayesFitOptions, 'na'> & {model?: Target}): Promise<BayesTraining>
  runJob<Result = unknown>(
    file: string,
    options?: CallOptions & ReportOptions & {settings?: Settings; seed?: number},
  ): Promise<RunJobReport<Result>>
  /** Frees the workers' memory. */
  release(): Promise<void>
}

/** The jobs to come are unknown, so this is that of a few k-means fits. */
const OPERATIONS_PER_CELL = 1000

interface Loaded {
  fleet: fleets.Fleet
  table: fleets.Table
  rows: fleets.Dataset
  layout: DatasetLayout
  options: LoadOptions
  /** Aborted once the rows are gone. */
  ended: AbortSignal
}

/** A call has its own signal, notes and timings. Its abort leaves the rows usable. */
function begin({rows, ended}: Loaded, options: RunOptions): {run: Run; dataset: fleets.Dataset} {
  const run = new Run({...options, signal: AbortSignal.any([ended, options.signal ?? []].flat())})
  const {signal} = run
  signal.throwIfAborted()
  const dataset: fleets.Dataset = {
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

function refuseGaps({rows}: Loaded, features: FeatureSlot[], job: string): void {
  const names = features.filter(({slot}) => rows.summaries[slot].missingCount > 0).map(({name}) => name)
  if (names.length === 0) return
  throw new UserError(`${job} cannot use the missing cells of ${quotedNames(names)}.`, {
    column: names[0],
    cure: "Load the table with `missing: 'drop'`, or leave those columns out with `exclude`.",
  })
}

function labelOf({layout}: Loaded, job: string): {name: string; slot: number} {
  if (layout.label) return layout.label
  throw new UserError(`${job} needs each row's class.`, {code: 'bad-flag', cure: 'Load the table with `label`.'})
}

async function prepareKMeans(
  loaded: Loaded,
  {run, dataset}: ReturnType<typeof begin>,
  options: CallOptions & FitOptions & {standardize?: boolean},
): Promise<LoadedTraining> {
  const {schema} = loaded.table
  const {weightSlot, inputColumns} = loaded.layout
  const picked = pickFeatures(schema, loaded.layout, options, false)
  refuseGaps(loaded, picked, 'k-means')
  const [names, slots] = [picked.map(({name}) => name), picked.map(({slot}) => slot)]
  const missing = loaded.options.missing === 'drop' ? 'drop' : 'error'
  const features = {names, slots, weightSlot, standardize: options.standardize ?? false, metric: 'euclidean' as const}
  return {
    schema,
    dataset,
    selection: {features, columns: slots.map((slot) => dataset.plan.fields[slot].column), missing},
    settings: await fitSettings(options, names, run),
    reading: {inputColumns, missing, na: loaded.options.na},
  }
}

function datasetOf(loaded: Loaded, report: JobReport, release: () => Promise<void>): Dataset {
  const {fleet, layout} = loaded
  const {schema} = loaded.table
  return {
    columns: layout.features.map(({name}) => name),
    report,
    release,

    async kmeans(options = {}) {
      const call = begin(loaded, options)
      return deliverKMeans(
        async () => trainLoaded(fleet, call.run, await prepareKMeans(loaded, call, options), options),
        options,
      )
    },

    async chooseK(options) {
      const call = begin(loaded, options)
      return deliverRange(fleet, call.run, ({k}) => prepareKMeans(loaded, call, {...options, k}), options)
    },

    async trainBayes(options = {}) {
      const {run, dataset} = begin(loaded, options)
      const features = pickFeatures(schema, layout, options, true).map((feature) =>
        feature.kind === 'gaussian' && options.bins !== undefined ? {...feature, kind: 'binned' as const} : feature,
      )
      const chosen = {...layout, label: labelOf(loaded, 'Naive Bayes'), features}
      return savingModel(options.model, async () => {
        const model = await run.stage('train', () =>
          fitBayes(dataset, chosen, {...options, na: loaded.options.na}, run),
        )
        return {model, report: {...summarizeBayes(model), ...jobReport(fleet, run, dataset)}}
      })
    },

    async runJob<Result>(file: string, options: Parameters<Dataset['runJob']>[1] = {}) {
      const {run, dataset} = begin(loaded, options)
      const job = await loadJob(file)
      const features = pickFeatures(schema, layout, options, false)
      if (job.job.missing !== 'keep') refuseGaps(loaded, features, file)
      const chosen = {
        names: features.map(({name}) => name),
        slots: features.map(({slot}) => slot),
        labelSlot: job.job.label ? labelOf(loaded, file).slot : undefined,
      }
      const choices = {settings: chooseSettings(job, options.settings), seed: options.seed}
      const work = async (): Promise<RunJobReport<Result>> => ({
        ...((await runJobOn(job, choices, dataset, chosen, run)) as JobOutcome<Result>),
        ...jobReport(fleet, run, dataset),
      })
      return withReport(options, work, (pages, result) => pages.jobPage(file, result))
    },
  }
}

export async function loadDataset(
  fleet: fleets.Fleet,
  closed: AbortSignal,
  input: Input,
  options: LoadOptions,
): Promise<Dataset> {
  // The rows heed the load's signal for as long as they live, so the caller's is passed on only while loading.
  const ending = new AbortController()
  const abort = (): void => ending.abort(options.signal?.reason)
  const run = new Run({...options, signal: AbortSignal.any([closed, ending.signal])})
  options.signal?.throwIfAborted()
  options.signal?.addEventListener('abort', abort)
  let table: fleets.Table | undefined
  try {
    const opened = await run.stage('open', () => fleet.openTable(input, options, run))
    table = opened
    const {plan, layout} = planDataset(opened.schema, options, run)
    const rows = await run.stage('read', () =>
      opened.load(plan, {operationsPerRow: OPERATIONS_PER_CELL * plan.fields.length}),
    )
    const released = new AbortController()
    const ended = AbortSignal.any([closed, released.signal])
    return datasetOf({fleet, table, rows, layout, options, ended}, jobReport(fleet, run, rows), async () => {
      released.abort(new UserError('The dataset was released.', {code: 'dataset-released'}))
      await rows.release()
      await opened.close()
    })
  } catch (error) {
    await table?.close()
    throw error
  } finally {
    options.signal?.removeEventListener('abort', abort)
  }
}
