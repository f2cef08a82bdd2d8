// Loaded rows as a job's `run` function sees them.
import type {Dataset} from '../../fleet/types.ts'
import type {Narrowing, NumberField} from '../../input/types.ts'
import type {Run} from '../../run.ts'
import {didYouMean} from '../../suggest.ts'
import type {BuiltInKernelName} from './built-in.ts'
import type {LoadedJob} from './job-file.ts'
import {planSweep, readSweep} from './plan-sweep.ts'
import {BUILT_IN_SWEEP, SLOT_TEXTS, type Sweep, USER_SWEEP} from './sweep.ts'
import type {JobColumn, JobPass, JobTable, Settings} from './types.ts'

/** The numeric columns fill a dataset's first slots. */
export interface JobLayout {
  names: readonly string[]
  labelSlot?: number
}

/** The shortest decimal that is stored as this value, which is as a rule the cell that the file held. */
function cellOf(stored: number, {offset, scale}: Narrowing): number {
  if (!Number.isFinite(stored)) return Number.NaN
  const value = stored / scale + offset
  for (let digits = 1; digits < 17; digits++) {
    const short = Number(value.toPrecision(digits))
    if (Math.fround((short - offset) * scale) === stored) return short
  }
  return value
}

const numberFields = ({plan}: Dataset, count: number): NumberField[] => plan.fields.slice(0, count) as NumberField[]

export async function sweepBuiltIn<Sum extends string = never, Count extends string = never>(
  dataset: Dataset,
  kernel: BuiltInKernelName,
  pass: JobPass<Sum, Count>,
  rows: {columnCount: number; label?: Sweep['label']},
): Promise<Record<Sum | Count, number[]>> {
  const sweep = planSweep(pass, numberFields(dataset, rows.columnCount), rows.label)
  return readSweep(sweep, await dataset.pass(BUILT_IN_SWEEP, {...sweep, kernel}))
}

async function listClasses(dataset: Dataset, slot: number): Promise<string[]> {
  const classes = (await dataset.pass(SLOT_TEXTS, {slot})).sort()
  if (dataset.droppedCount === 0) return classes
  // A dictionary may hold the labels of rows that were dropped.
  const pass = {counts: {rows: {length: classes.length}}}
  const {rows} = await sweepBuiltIn(dataset, 'classRows', pass, {columnCount: 1, label: {slot, classes}})
  return classes.filter((_, position) => rows[position] > 0)
}

export interface OpenJobTable {
  table: JobTable
  passCount: () => number
  /** Whether an error came from the workers or the signal, and so is no fault of the job. */
  isForeign: (error: unknown) => boolean
}

export async function openJobTable(
  {module, wgsl}: LoadedJob,
  {settings, seed = 0}: {settings: Settings; seed?: number},
  dataset: Dataset,
  {names, labelSlot}: JobLayout,
  run: Run,
): Promise<OpenJobTable> {
  const fields = numberFields(dataset, names.length)
  const label = labelSlot === undefined ? undefined : {slot: labelSlot, classes: await listClasses(dataset, labelSlot)}
  const columns = names.map((name, slot): JobColumn => {
    const {min, max, missingCount} = dataset.summaries[slot]
    return {name, min: cellOf(min, fields[slot]), max: cellOf(max, fields[slot]), missingCount}
  })
  const foreignErrors = new Set<unknown>()
  let passCount = 0

  async function pass(kernel: string, shape: JobPass): Promise<Record<string, number[]>> {
    const source = wgsl.get(kernel)
    if (!source)
      throw new TypeError(`the job has no kernel "${kernel}".${didYouMean(String(kernel), [...wgsl.keys()])}`)
    const sweep = planSweep(shape ?? {}, fields, label)
    // Once the pass is back, the job's line may be gone from the stack.
    const {stack} = new Error()
    const partial = await dataset.pass(USER_SWEEP, {...sweep, module, kernel, wgsl: source}).catch((error) => {
      foreignErrors.add(error)
      throw error
    })
    run.progress({stage: 'running', done: ++passCount, unit: 'passes', detail: kernel})
    try {
      return readSweep(sweep, partial)
    } catch (error) {
      throw Object.assign(error as Error, {stack})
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
      warn: (message) => run.warn('job', String(message)),
    },
    passCount: () => passCount,
    isForeign: (error) => foreignErrors.has(error),
  }
}
