// The example jobs of `gpumine run` on rows that lie on the GPU, against one read of those rows.
import {chooseSettings, loadJob} from '../src/algorithms/custom/job-file.ts'
import {type JobOutcome, runJobOn} from '../src/algorithms/custom/run.ts'
import type {Gpu} from '../src/backends/webgpu/gpu.ts'
import type {Dataset} from '../src/core/fleet.ts'
import {Run} from '../src/core/run.ts'
import {planDataset} from '../src/library/dataset-layout.ts'
import {readRate, withBackend} from './device.ts'
import {type BenchOptions, check, medianMs, repositoryPath, table, timeMs} from './harness.ts'
import {type Rows, rowCountOf, uniform} from './data.ts'

const COLUMN_COUNT = 32
/** The table is one stretch of random rows, repeated, which is quicker to make and to check. */
const REPEATS = 16
const CHECKED_COLUMN = 29
const BIN_COUNT = 10
/** Rows are f32, and so are the squares. */
const TOLERANCE = 1e-6

interface Moments {
  mean: number
  std: number
}

interface Timing {
  passes: number
  firstMs: number
  warmMs: number
}

/** Of one column, in f64. */
function momentsOf(rows: Rows): Moments {
  let [sum, squares] = [0, 0]
  for (let at = CHECKED_COLUMN; at < rows.values.length; at += COLUMN_COUNT) {
    sum += rows.values[at]
    squares += rows.values[at] ** 2
  }
  const mean = sum / rowCountOf(rows)
  return {mean, std: Math.sqrt(squares / rowCountOf(rows) - mean ** 2)}
}

/** The first run compiles the shaders. Neither figure counts reading the job file. */
async function timeJob<Result>(
  dataset: Dataset,
  name: string,
  runCount: number,
  isRight: (result: Result) => boolean,
): Promise<Timing> {
  const job = await loadJob(repositoryPath(`examples/jobs/${name}.ts`))
  const slots = [...dataset.plan.fields.keys()]
  const run = (): Promise<JobOutcome> =>
    runJobOn(job, {settings: chooseSettings(job)}, dataset, {names: slots.map(String), slots}, new Run())
  const firstMs = await timeMs(run)
  const {result, passes} = await run()
  check(isRight(result as Result), `the ${name} job`)
  return {firstMs, warmMs: await medianMs(runCount, run), passes}
}

export function ownJobs({quick}: BenchOptions): Promise<void> {
  return withBackend({backend: 'webgpu'}, async ({fleet, backend, gpu}) => {
    const rowCount = quick ? 16_000 : 16e6
    // Before the rows are loaded: a read of a second buffer of this size is slower, which would flatter the job.
    const readMs = (4 * rowCount * COLUMN_COUNT) / (await readRate(gpu as Gpu))
    const stretch = uniform(rowCount / REPEATS, COLUMN_COUNT)
    const {mean, std} = momentsOf(stretch)
    const rows = {values: new Float32Array(rowCount * COLUMN_COUNT), columnCount: COLUMN_COUNT}
    for (let copy = 0; copy < REPEATS; copy++) rows.values.set(stretch.values, copy * stretch.values.length)
    const isNear = (found: number, expected: number): boolean => Math.abs(found - expected) < TOLERANCE * std
    const run = new Run()
    const input = await fleet.openTable(rows, {}, run)
    const dataset = await input.load(planDataset(input.schema, {}, run).plan, {operationsPerRow: Infinity})

    const title = `Own jobs on ${rowCount / 1e6}M × ${COLUMN_COUNT}, ${backend.info.device}`
    const print = table(title, ['job', 'passes', 'first run, ms', 'later runs, ms', 'one read, ms', 'reads'])
    const printJob = (name: string, {passes, firstMs, warmMs}: Timing): void =>
      print([name, passes, firstMs, warmMs, readMs, warmMs / readMs])
    const statistics = await timeJob<(Moments & {histogram: number[]})[]>(dataset, 'statistics', 100, (columns) => {
      const found = columns[CHECKED_COLUMN]
      const isEven = (count: number): boolean =>
        Math.abs(count - rowCount / BIN_COUNT) < 2 * Math.sqrt(rowCount * REPEATS)
      const isWhole = found.histogram.reduce((sum, count) => sum + count) === rowCount
      return isNear(found.mean, mean) && isNear(found.std, std) && isWhole && found.histogram.every(isEven)
    })
    printJob('statistics', statistics)
    const pca = await timeJob<{covariance: number[][]}>(dataset, 'pca', 5, ({covariance}) =>
      isNear(Math.sqrt((covariance[CHECKED_COLUMN][CHECKED_COLUMN] * (rowCount - 1)) / rowCount), std),
    )
    printJob('pca', pca)
  })
}
