// What --pca does to rows that lie on the GPU, against one read of those rows.
import type {Gpu} from '../src/backends/webgpu/gpu.ts'
import type {Dataset} from '../src/core/fleet.ts'
import {Run} from '../src/core/run.ts'
import {planDataset} from '../src/library/dataset-layout.ts'
import {type Components, fitComponents, projectionOf, projectRows} from '../src/primitives/pca/components.ts'
import {measureCovariance} from '../src/primitives/pca/covariance.ts'
import {profile, readRate, withBackend} from './device.ts'
import {type BenchOptions, check, medianMs, table, timeMs} from './harness.ts'
import {type Rows, rowCountOf, uniform} from './kmeans/data.ts'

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

export function principalComponents({quick, wants}: BenchOptions): Promise<void> {
  return withBackend({backend: 'webgpu'}, async ({fleet, backend, gpu}) => {
    const bytesPerMs = await readRate(gpu as Gpu)
    const names = [
      'rows',
      '--pca',
      'first run, ms',
      'later runs, ms',
      'covariance',
      'projection',
      'reads',
      'shaders, ms',
    ]
    const print = table(`--pca on ${backend.info.device}`, names)
    for (const {rowCount, columnCount, count, runCount} of CASES.filter((sizes) => wants(`${sizes.columnCount}`))) {
      const stretch = uniform(Math.ceil(rowCount / REPEATS / (quick ? 2000 : 1)), columnCount)
      const rows = {values: new Float32Array(REPEATS * stretch.values.length), columnCount}
      for (let copy = 0; copy < REPEATS; copy++) rows.values.set(stretch.values, copy * stretch.values.length)
      const run = new Run()
      const input = await fleet.openTable(rows, {}, run)
      const dataset = await input.load(planDataset(input.schema, {}, run).plan, {operationsPerRow: Infinity})
      const slots = [...dataset.plan.fields.keys()]
      const wanted = slots.slice(0, count).map((component) => ({component}))
      const fit = (): Promise<Components> => fitComponents(dataset, slots, {count, standardize: false})
      const project = (components: Components): Promise<Dataset> =>
        projectRows(dataset, projectionOf(components, wanted), dataset.plan)
      const whole = async (): Promise<Dataset> => project(await fit())

      const firstMs = await timeMs(whole)
      const components = await fit()
      checkFirst(stretch, components, await project(components))
      const wholeMs = await medianMs(runCount, whole)
      print([
        `${rowCountOf(rows).toLocaleString('en')} × ${columnCount}`,
        count,
        firstMs,
        wholeMs,
        await medianMs(runCount, () => measureCovariance(dataset, slots)),
        await medianMs(runCount, () => project(components)),
        wholeMs / (rows.values.byteLength / bytesPerMs),
        await profile(gpu as Gpu, 1, whole),
      ])
      await dataset.release()
    }
  })
}
