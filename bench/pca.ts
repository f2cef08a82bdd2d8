// What --pca does to rows that lie on the GPU, against one read of those rows.
import {linkSync, mkdirSync} from 'node:fs'
import {join} from 'node:path'
import type {Gpu} from '../src/backends/webgpu/gpu.ts'
import type {Dataset} from '../src/core/fleet.ts'
import {Run} from '../src/core/run.ts'
import {planDataset} from '../src/library/dataset-layout.ts'
import {type Components, fitComponents, projectionOf, projectRows} from '../src/primitives/pca/components.ts'
import {type Bench, profile, readRate, withBackend} from './device.ts'
import {type BenchOptions, check, medianMs, table, timeMs, withScratchFolder} from './harness.ts'
import {type Rows, rowCountOf, uniform, writeNpy} from './data.ts'

type Case = (typeof CASES)[number]

const CASES = [
  {rowCount: 16e6, columnCount: 32, count: 16, runCount: 51},
  {rowCount: 640_000, columnCount: 768, count: 64, runCount: 1},
]
/** The table is one stretch of random rows, repeated, which is quicker to make and to check. */
const REPEATS = 64
const TOLERANCE = 1e-6

/** The first component of every row, in f64, must have the variance that its share claims and the range that was found. */
function checkFirst({values, columnCount}: Rows, {means, axes, shares}: Components, {summaries}: Dataset): void {
  let [squares, allSquares, max] = [0, 0, 0]
  for (let start = 0; start < values.length; start += columnCount) {
    let component = 0
    for (let column = 0; column < columnCount; column++) {
      const centred = values[start + column] - means[column]
      component += centred * axes[0][column]
      allSquares += centred ** 2
    }
    squares += component ** 2
    max = Math.max(max, component)
  }
  check(Math.abs(squares / allSquares / shares[0] - 1) < TOLERANCE, "the first component's share")
  check(Math.abs(summaries[0].max / max - 1) < 10 * TOLERANCE, "the first component's range")
}

/** A folder of links to one file, which is a table of that many copies. */
function writeCopies(folder: string, stretch: Rows): string {
  const table = join(folder, String(stretch.columnCount))
  mkdirSync(table)
  const first = writeNpy(join(table, '0.npy'), stretch)
  for (let copy = 1; copy < REPEATS; copy++) linkSync(first, join(table, `${copy}.npy`))
  return table
}

async function timeCase(
  {fleet, gpu}: Bench,
  stretch: Rows,
  path: string,
  {count, runCount}: Case,
  readMs: number,
): Promise<(string | number)[]> {
  const slots = Array.from({length: stretch.columnCount}, (_, slot) => slot)
  const wanted = slots.slice(0, count).map((component) => ({component}))
  const run = new Run()
  const input = await fleet.openTable(path, {}, run)
  const dataset = await input.load(planDataset(input.schema, {}, run).plan, {
    operationsPerRow: Infinity,
    viewWidth: count,
  })
  const fit = (): Promise<Components> => fitComponents(dataset, slots, {count, standardize: false})
  let found: [Components, Dataset] | undefined
  const whole = async (): Promise<void> => {
    const components = await fit()
    found = [components, await projectRows(dataset, projectionOf(components, wanted), dataset.plan)]
  }
  const firstMs = await timeMs(whole)
  checkFirst(stretch, ...(found as [Components, Dataset]))
  const [fitMs, wholeMs] = [await medianMs(runCount, fit), await medianMs(runCount, whole)]
  const shaders = await profile(gpu as Gpu, 1, whole)
  await dataset.release()
  return [firstMs, fitMs, fitMs / readMs, wholeMs, wholeMs / readMs, shaders]
}

export function principalComponents({quick, wants}: BenchOptions): Promise<void> {
  return withScratchFolder((folder) =>
    withBackend({backend: 'webgpu'}, async (bench) => {
      const bytesPerMs = await readRate(bench.gpu as Gpu)
      const names = [
        'rows',
        '--pca',
        'one read, ms',
        'first run, ms',
        'fit, ms',
        'reads',
        'with projection, ms',
        'reads',
        'shaders, ms',
      ]
      const print = table(`--pca on ${bench.backend.info.device}`, names)
      for (const sizes of CASES.filter(({columnCount}) => wants(`${columnCount}`))) {
        const {columnCount, count} = sizes
        const stretch = uniform(Math.ceil(sizes.rowCount / REPEATS / (quick ? 2000 : 1)), columnCount)
        const readMs = (REPEATS * stretch.values.byteLength) / bytesPerMs
        const figures = await timeCase(bench, stretch, writeCopies(folder, stretch), sizes, readMs)
        print([`${(REPEATS * rowCountOf(stretch)).toLocaleString('en')} × ${columnCount}`, count, readMs, ...figures])
      }
    }),
  )
}
