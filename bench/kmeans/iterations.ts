// The mean iteration of a k-means fit on the GPU, over a grid of shapes.
import {join} from 'node:path'
import type {Gpu} from '../../src/backends/webgpu/gpu.ts'
import {profile, readRate, withBackend} from '../device.ts'
import {type BenchOptions, check, figure, table, withScratchFolder} from '../harness.ts'
import {type Absent, isAbsent, type Peers, versus, withPeers} from '../peer.ts'
import * as data from '../data.ts'
import {checkedAssignments, type Iterations, load, type Loaded, timeIterations, withKernel} from './loaded.ts'
import {fileReader, wantedTables, withFileOf} from './tables.ts'

const ITERATION_COUNT = 50
/** A fit that takes longer is cut short. That counts against gpumine, whose early iterations are its slowest. */
const BUDGET_MS = 300
const MIN_ITERATION_COUNT = 4
const PEER_BUDGET_MS = 50
/** A peer's first centroids may differ from ours by this share of their move, which near ties explain. */
const MAX_PEER_ERROR = 0.02

const PEERS = {
  torch: {title: 'PyTorch f32', target: 'kmeans_torch.iterate', more: {}},
  tf32x3: {title: 'Triton tf32x3', target: 'kmeans_triton.iterate', more: {precision: 'tf32x3'}},
  f16: {title: 'Triton f16', target: 'kmeans_triton.iterate', more: {precision: 'f16'}},
  jax: {title: 'JAX', target: 'kmeans_jax.iterate', more: {}},
  sklearn: {title: 'scikit-learn', target: 'kmeans_sklearn.iterate', more: {iterations: 11}},
}

/** A sample of the assignments against f64. */
function checkSample({columnCount, rowAt}: data.RowReader, centroids: Float64Array, assignments: Uint32Array): void {
  const step = Math.ceil(assignments.length / Math.min(300, 5e6 / centroids.length))
  for (let index = assignments.length - 1; index >= 0; index -= step) {
    const row = rowAt(index)
    const distance = (cluster: number): number => {
      let sum = 0
      for (let column = 0; column < columnCount; column++)
        sum += (row[column] - Math.fround(centroids[cluster * columnCount + column])) ** 2
      return sum
    }
    const own = distance(assignments[index]) * (1 - columnCount * 2 ** -23)
    for (let cluster = 0; cluster < centroids.length / columnCount; cluster++) {
      if (!(distance(cluster) >= own)) check(false, `row ${index} has a nearer centroid`)
    }
  }
}

async function timePeers(
  peers: Peers,
  files: object,
  ourMs: number,
  wantsPeer: BenchOptions['wantsPeer'],
): Promise<string[]> {
  const cells: string[] = []
  for (const [name, {target, more}] of Object.entries(PEERS)) {
    const answer: {ms: number; error: number} | Absent = !wantsPeer(name)
      ? {absent: 'not run'}
      : await peers.ask(target, {...files, iterations: ITERATION_COUNT, budgetMs: PEER_BUDGET_MS, ...more})
    const isOff = !isAbsent(answer) && !(answer.error <= MAX_PEER_ERROR)
    cells.push(versus(answer, ourMs) + (isOff ? `, off by ${figure(100 * answer.error)}%` : ''))
  }
  return cells
}

/** The median of up to three fits by their mean iteration, after one that compiles the shaders and gives the peers' answer. */
async function timeOurs(
  loaded: Loaded,
  rows: data.RowReader,
  start: Float32Array,
  gpu?: Gpu,
): Promise<Iterations & {shaders: string; expected: Float64Array}> {
  const {centroids: expected} = await timeIterations(loaded, start, 1)
  // About what an iteration takes on tensor cores with no row skipped.
  const guessMs = (rows.rowCount * (start.length / rows.columnCount) * (rows.columnCount + 64)) / 1e11
  const count = Math.max(MIN_ITERATION_COUNT, Math.min(ITERATION_COUNT, Math.floor(BUDGET_MS / guessMs)))
  const runs = [await timeIterations(loaded, start, count)]
  while (runs.length < 3 && runs[0].meanMs * runs[0].eachMs.length < BUDGET_MS / 4)
    runs.push(await timeIterations(loaded, start, count))
  const last = runs[runs.length - 1]
  checkSample(rows, last.centroids, await checkedAssignments(loaded, last))
  if (start.length <= 32 * rows.columnCount) {
    const direct = await withKernel('direct', () => timeIterations(loaded, start, count))
    check(direct.centroids.join() === last.centroids.join(), 'a filter changed the sums')
  }
  const middle = runs.sort((left, right) => left.meanMs - right.meanMs)[runs.length >> 1]
  const shaders = gpu ? await profile(gpu, middle.eachMs.length + 1, () => timeIterations(loaded, start, count)) : ''
  return {...middle, expected, shaders}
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
          'First, last',
          'Iterations',
          '× floor',
          'Run-offs',
          ...Object.values(PEERS).map(({title}) => title),
          'On the device',
        ])
        for (const wanted of wantedTables(options)) {
          await withFileOf(wanted, async (path) => {
            const {name, ks, headlineK, acceptsStart} = wanted
            const loaded = await load(fleet, path)
            const rows = fileReader(path, loaded.dataset.rowCount, loaded.geometry.narrowing.length)
            for (const k of ks) {
              const start = data.startingRows(rows, k, acceptsStart)
              const ours = await withKernel(process.env.GPUMINE_KMEANS_KERNEL ?? 'eager', () =>
                timeOurs(loaded, rows, start, options.wants(`profile of ${name} at ${k}`) ? gpu : undefined),
              )
              const files = {
                rows: path,
                width: rows.columnCount,
                k,
                start: data.writeValues(join(folder, 'start'), start),
                expected: data.writeValues(join(folder, 'expected'), ours.expected),
              }
              const work = rows.rowCount * start.length
              const {meanMs, eachMs} = ours
              print([
                name,
                String(k),
                meanMs,
                [eachMs[0], eachMs[eachMs.length - 1]].map(figure).join(', '),
                eachMs.length,
                meanMs / Math.max((4 * work) / k / bytesPerMs, work / productsPerMs),
                `${figure(100 * ours.runOffShare)}%`,
                ...(await timePeers(
                  peers,
                  files,
                  meanMs,
                  (peer) => options.wantsPeer(peer) && (peer === 'torch' || k === headlineK),
                )),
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
