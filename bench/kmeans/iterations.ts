// The mean iteration of a k-means fit on the GPU, over a grid of shapes.
import {join} from 'node:path'
import type {Gpu} from '../../src/backends/webgpu/gpu.ts'
import {profile, readRate, withBackend} from '../device.ts'
import {type BenchOptions, check, figure, table, timeMs, withScratchFolder} from '../harness.ts'
import {type Absent, isAbsent, type Peers, versus, withPeers} from '../peer.ts'
import * as data from './data.ts'
import {assignmentsOf, fresh, type Iterations, load, type Loaded, timeIterations, withKernel} from './loaded.ts'

const ITERATION_COUNT = 50
/** A fit that takes longer is cut short. That counts against gpumine, whose early iterations are its slowest. */
const BUDGET_MS = 600
const PEER_BUDGET_MS = 200
/** Rows × k × columns past which scikit-learn takes seconds an iteration. */
const MAX_SKLEARN_WORK = 2e11
/** A peer's first centroids may differ from ours by this share of their move, which near ties explain. */
const MAX_PEER_ERROR = 0.02
const KS = [8, 23, 256, 1024, 16_384]

const PEERS = {
  torch: {title: 'PyTorch f32', target: 'kmeans_torch.iterate', more: {}},
  tf32x3: {title: 'Triton tf32x3', target: 'kmeans_triton.iterate', more: {precision: 'tf32x3'}},
  f16: {title: 'Triton f16', target: 'kmeans_triton.iterate', more: {precision: 'f16'}},
  jax: {title: 'JAX', target: 'kmeans_jax.iterate', more: {}},
  sklearn: {title: 'scikit-learn', target: 'kmeans_sklearn.iterate', more: {iterations: 11}},
}

interface Table {
  name: string
  make(this: void): data.Rows | Promise<data.Rows>
  ks: number[]
  acceptsStart?(this: void, row: Float32Array): boolean
}

function tables(quick: boolean): Table[] {
  const scale = quick ? 1 / 1000 : 1
  const ks = quick ? [23, 256] : KS
  const shapes = [128, 768, 32, 2].map((width) => ({width, rowCount: (width <= 32 ? 16e6 : 1e6) * scale}))
  const nameOf = (rowCount: number, width: number, kind: string): string => `${rowCount / 1e6}M × ${width} ${kind}`
  const grid = shapes.flatMap(({width, rowCount}): Table[] => [
    {name: nameOf(rowCount, width, 'uniform'), ks, make: () => data.uniform(rowCount, width)},
    {name: nameOf(rowCount, width, 'blobs'), ks, make: () => data.blobs(rowCount, width, false)},
    {name: nameOf(rowCount, width, 'sorted blobs'), ks, make: () => data.blobs(rowCount, width, true)},
  ])
  const long = 16e6 * scale
  const skews = [55, 95].map(
    (percent): Table => ({
      name: nameOf(long, 32, `with ${percent}% in one cluster`),
      ks: [23],
      make: () => data.skewed(long, 32, percent / 100),
      acceptsStart: (row) => row[0] >= 0,
    }),
  )
  const kdds: Table[] = [
    {
      name: nameOf(long, 34, 'inflated KDD'),
      ks: [23],
      make: async () => data.inflated(data.standardized(await data.kdd()), long),
    },
    {name: 'raw KDD', ks: quick ? [23] : [23, 1024], make: data.kdd},
  ]
  return [...grid, ...skews, ...(data.hasKdd() ? kdds : [])]
}

/** Every row's assignment against the direct kernel's, and a sample of those against f64. */
async function checkAssignments(loaded: Loaded, rows: data.Rows, centroids: Float64Array): Promise<void> {
  const direct = await withKernel('direct', () =>
    assignmentsOf(loaded.dataset, fresh(loaded.geometry).space, centroids),
  )
  for (const kernel of centroids.length > 32 * rows.columnCount && loaded.dataset.rowCount < 1e6
    ? ['eager', 'tensor']
    : ['eager']) {
    const filtered = await withKernel(kernel, () =>
      assignmentsOf(loaded.dataset, fresh(loaded.geometry).space, centroids),
    )
    check(Buffer.from(direct.buffer).equals(Buffer.from(filtered.buffer)), "a filter changed a row's cluster")
  }
  const {values, columnCount} = rows
  const distance = (row: number, cluster: number): number => {
    let sum = 0
    for (let column = 0; column < columnCount; column++) {
      sum += (values[row * columnCount + column] - Math.fround(centroids[cluster * columnCount + column])) ** 2
    }
    return sum
  }
  const step = Math.ceil(direct.length / Math.min(1000, 3e7 / centroids.length))
  for (let row = direct.length - 1; row >= 0; row -= step) {
    const own = distance(row, direct[row]) * (1 - columnCount * 2 ** -23)
    for (let cluster = 0; cluster < centroids.length / columnCount; cluster++) {
      if (!(distance(row, cluster) >= own)) check(false, `row ${row} has a nearer centroid`)
    }
  }
}

async function timePeers(
  peers: Peers,
  files: object,
  work: number,
  ourMs: number,
  options: BenchOptions,
): Promise<string[]> {
  const cells: string[] = []
  for (const [name, {target, more}] of Object.entries(PEERS)) {
    const answer: {ms: number; error: number} | Absent =
      !options.wantsPeer(name) || (name === 'sklearn' && work > MAX_SKLEARN_WORK)
        ? {absent: 'not run'}
        : await peers.ask(target, {...files, iterations: ITERATION_COUNT, budgetMs: PEER_BUDGET_MS, ...more})
    const isOff = !isAbsent(answer) && !(answer.error <= MAX_PEER_ERROR)
    cells.push(versus(answer, ourMs) + (isOff ? `, off by ${figure(100 * answer.error)}%` : ''))
  }
  return cells
}

/** The median of a few fits by their mean iteration, after one that compiles the shaders and gives the answer to check. */
async function timeOurs(
  loaded: Loaded,
  rows: data.Rows,
  start: Float32Array,
  gpu: Gpu,
): Promise<Iterations & {shaders: string; expected: Float64Array}> {
  const {centroids: expected} = await timeIterations(loaded, start, 1)
  await checkAssignments(loaded, rows, expected)
  if (start.length <= 32 * rows.columnCount) {
    const third = async (): Promise<string> => (await timeIterations(loaded, start, 3)).centroids.join()
    check((await third()) === (await withKernel('direct', third)), 'a filter changed the sums')
  }
  const runs: Iterations[] = []
  for (let spentMs = 0; runs.length < 5 && spentMs < BUDGET_MS; ) {
    spentMs += await timeMs(async () => runs.push(await timeIterations(loaded, start, ITERATION_COUNT, BUDGET_MS)))
  }
  const middle = runs.sort((left, right) => left.meanMs - right.meanMs)[runs.length >> 1]
  const count = Math.min(middle.count, Math.ceil(200 / middle.meanMs))
  return {...middle, expected, shaders: await profile(gpu, count, () => timeIterations(loaded, start, count))}
}

export function kmeansIterations(options: BenchOptions): Promise<void> {
  return withBackend({backend: 'webgpu'}, ({fleet, backend, gpu}) =>
    withPeers((peers) =>
      withScratchFolder(async (folder) => {
        const bytesPerMs = await readRate(gpu as Gpu)
        const hasPeers = Object.keys(PEERS).some(options.wantsPeer)
        const peak = hasPeers ? await peers.ask<{rate: number}>('kmeans_torch.peak') : {absent: 'not run'}
        const productsPerMs = isAbsent(peak) ? Infinity : peak.rate / 1000
        const floors = `reads ${figure(bytesPerMs / 1e9)} TB/s; f16 peak ${isAbsent(peak) ? peak.absent : `${figure(peak.rate / 5e11)} TFLOP/s`}`
        const print = table(`k-means, ms an iteration on ${backend.info.device} (${floors})`, [
          'Rows',
          'k',
          'gpumine',
          'First',
          'Iterations',
          '× floor',
          'Run-offs',
          ...Object.values(PEERS).map(({title}) => title),
          'On the device',
        ])
        for (const {name, make, ks: allKs, acceptsStart} of tables(options.quick)) {
          const ks = allKs.filter((k) => options.wants(`${name} k=${k}`))
          if (ks.length === 0) continue
          await withScratchFolder(async (rowFolder) => {
            const rows = await make()
            const rowsPath = hasPeers && data.writeValues(join(rowFolder, 'rows'), rows.values)
            const loaded = await load(fleet, rows)
            for (const k of ks) {
              const start = data.startingRows(rows, k, acceptsStart)
              const ours = await withKernel(process.env.GPUMINE_KMEANS_KERNEL ?? 'eager', () =>
                timeOurs(loaded, rows, start, gpu as Gpu),
              )
              const files = {
                rows: rowsPath,
                width: rows.columnCount,
                k,
                start: data.writeValues(join(folder, 'start'), start),
                expected: data.writeValues(join(folder, 'expected'), ours.expected),
              }
              const work = rows.values.length * k
              const floorMs = Math.max(rows.values.byteLength / bytesPerMs, work / productsPerMs)
              const own = [
                ours.meanMs,
                ours.firstMs,
                ours.count,
                ours.meanMs / floorMs,
                `${figure(100 * ours.runOffShare)}%`,
              ]
              print([
                name,
                String(k),
                ...own,
                ...(await timePeers(peers, files, work, ours.meanMs, options)),
                ours.shaders,
              ])
            }
            await loaded.dataset.release()
          })
        }
      }),
    ),
  )
}
