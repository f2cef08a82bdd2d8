// Loaded rows as a job's `run` function sees them.

import type {Dataset} from '../../core/fleet.ts'
import type {Run} from '../../core/run.ts'
import {didYouMean} from '../../core/suggest.ts'
import type {Narrowing} from '../../core/table.ts'
import {narrowingOf, widened} from '../../primitives/stored-values.ts'
import {planOutput, planSweep, readSweep, type StoredColumn} from '../../primitives/sweep/plan-sweep.ts'
import {BUILT_IN_SWEEP, type Sweep, USER_SWEEP, type UserSweep} from '../../primitives/sweep/sweep.ts'
import type {JobColumn, JobOutput, JobPass, JobTable, Settings} from '../../primitives/sweep/types.ts'
import {LIST_TEXTS} from '../../primitives/texts/texts.ts'
import type {AskedOutput} from './by-row.ts'
import type {LoadedJob} from './job-file.ts'

/** Which slots of a dataset a job reads. */
export interface JobLayout {
  names: readonly string[]
  slots: readonly number[]
  labelSlot?: number
}

const cellOf = (stored: number, narrowing: Narrowing): number =>
  Number.isFinite(stored) ? widened(stored, narrowing, 6) : Number.NaN

async function listClasses(dataset: Dataset, slot: number): Promise<string[]> {
  const [classes] = await dataset.pass(LIST_TEXTS, {slots: [slot]})
  if (dataset.droppedCount === 0) return classes
  // A dictionary may hold the labels of rows that were dropped.
  const sweep = planSweep({counts: {rows: {length: classes.length}}}, [{slot, offset: 0, scale: 1}], {slot, classes})
  const {rows} = readSweep(sweep, await dataset.pass(BUILT_IN_SWEEP, {...sweep, kernel: 'classRows'}))
  return classes.filter((_, position) => rows[position] > 0)
}

export interface OpenJobTable {
  table: JobTable
  passCount: () => number
  askedOutput: () => AskedOutput | undefined
  /** Whether an error came from the workers or the signal, and so is no fault of the job. */
  isForeign: (error: unknown) => boolean
}

export async function openJobTable(
  {module, wgsl}: LoadedJob,
  {settings, seed = 0}: {settings: Settings; seed?: number},
  dataset: Dataset,
  {names, slots, labelSlot}: JobLayout,
  run: Run,
): Promise<OpenJobTable> {
  const fields = slots.map(
    (slot): StoredColumn => ({slot, ...narrowingOf(dataset, slot), missingCount: dataset.summaries[slot].missingCount}),
  )
  const label = labelSlot === undefined ? undefined : {slot: labelSlot, classes: await listClasses(dataset, labelSlot)}
  const columns = fields.map((field, column): JobColumn => {
    const {min, max, missingCount} = dataset.summaries[field.slot]
    return {name: names[column], min: cellOf(min, field), max: cellOf(max, field), missingCount}
  })
  const foreignErrors = new Set<unknown>()
  let passCount = 0
  let asked: AskedOutput | undefined

  function withKernel(kernel: string, plan: () => Sweep): UserSweep {
    if (wgsl.has(kernel)) return {...plan(), module, kernel, wgsl: wgsl.get(kernel)}
    throw new TypeError(`the job has no kernel "${kernel}".${didYouMean(String(kernel), [...wgsl.keys()])}`)
  }

  function output(kernel: string, shape: JobOutput): void {
    if (asked) throw new TypeError('a job has one output by row, which may have many columns')
    const sweep = withKernel(kernel, () => planOutput(shape ?? {}, fields, label))
    asked = {sweep, texts: sweep.fields.map(({name}) => shape.columns[name]?.texts?.slice()), callSite: new Error()}
  }

  async function pass(kernel: string, shape: JobPass): Promise<Record<string, number[]>> {
    const sweep = withKernel(kernel, () => planSweep(shape ?? {}, fields, label))
    // Once the pass is back, the job's line may be gone from the stack.
    const callSite = new Error()
    const partial = await dataset.pass(USER_SWEEP, sweep).catch((error) => {
      foreignErrors.add(error)
      throw error
    })
    run.progress({stage: 'running', done: ++passCount, unit: 'passes', detail: kernel})
    try {
      return readSweep(sweep, partial)
    } catch (error) {
      throw Object.assign(error as Error, {stack: callSite.stack})
    }
  }

  return {
    table: {
      rowCount: dataset.rowCount,
      columns,
      classes: [...(label?.classes ?? [])],
      settings,
      seed,
      pass,
      output,
      warn: (message) => run.warn('job', String(message)),
    },
    passCount: () => passCount,
    askedOutput: () => asked,
    isForeign: (error) => foreignErrors.has(error),
  }
}
