// Rows that are loaded once, for any number of jobs.
import {UserError} from '../core/errors.ts'
import type {Fleet, Table} from '../core/fleet.ts'
import {type JobReport, jobReport} from '../core/job.ts'
import {Run, type RunOptions} from '../core/run.ts'
import type {FormatOptions, Input} from '../core/table.ts'
import {openStepped} from '../primitives/steps/open.ts'
import {type DatasetLayoutOptions, planDataset} from './dataset-layout.ts'
import {type Methods, methodsOf} from './methods.ts'

export interface LibraryLoadOptions extends FormatOptions, DatasetLayoutOptions, RunOptions {}

/** Each method is the function of the same name, on rows that already lie on the workers. */
export interface LibraryDataset extends Methods {
  /** The features that were loaded. */
  readonly columns: readonly string[]
  /** Of the load. */
  readonly report: JobReport
  /** Frees the workers' memory. */
  release(): Promise<void>
}

/** The jobs to come are unknown, so this is that of a few k-means fits. */
const OPERATIONS_PER_CELL = 1000

export async function loadDataset(
  fleet: Fleet,
  closed: AbortSignal,
  input: Input,
  options: LibraryLoadOptions,
): Promise<LibraryDataset> {
  // The rows heed the load's signal for as long as they live, so the caller's is passed on only while loading.
  const ending = new AbortController()
  const abort = (): void => ending.abort(options.signal?.reason)
  const run = new Run({...options, signal: AbortSignal.any([closed, ending.signal])})
  options.signal?.throwIfAborted()
  options.signal?.addEventListener('abort', abort)
  let table: Table | undefined
  try {
    const isClassifier = options.label !== undefined
    const {table: opened, options: chosen, remembered} = await openStepped(fleet, input, options, run, {isClassifier})
    table = opened
    const {plan, layout} = planDataset(opened.schema, chosen, run)
    const rows = await run.stage('read', () =>
      opened.load(plan, {operationsPerRow: OPERATIONS_PER_CELL * plan.fields.length}),
    )
    const released = new AbortController()
    const ended = AbortSignal.any([closed, released.signal])
    return {
      ...methodsOf({
        fleet,
        schema: opened.schema,
        table: opened,
        rows,
        layout,
        options,
        loading: run,
        remembered,
        ended,
      }),
      columns: layout.features.map(({name}) => name),
      report: jobReport(fleet, run, rows),
      async release() {
        released.abort(new UserError('The dataset was released.', {code: 'dataset-released'}))
        await rows.release()
        await opened.close()
      },
    }
  } catch (error) {
    await table?.close()
    throw error
  } finally {
    options.signal?.removeEventListener('abort', abort)
  }
}
