// Spherical k-means on 2M × 768 sentence-like embeddings: whole commands, and the fit inside them.
import {execFileSync, spawnSync} from 'node:child_process'
import {createReadStream, existsSync, statSync} from 'node:fs'
import {join} from 'node:path'
import {buffer} from 'node:stream/consumers'
import {openJob, prepare} from '../../src/algorithms/kmeans/prepare.ts'
import {Seeding} from '../../src/algorithms/kmeans/seeding.ts'
import type {KMeansReport} from '../../src/algorithms/kmeans/types.ts'
import type {Gpu} from '../../src/backends/webgpu/gpu.ts'
import {Run} from '../../src/core/run.ts'
import {profile, withBackend} from '../device.ts'
import {type BenchOptions, check, COMMAND, figure, sharedPath, table, timeMs, withScratchFolder} from '../harness.ts'
import {isAbsent, type Peers, PYTHON, versus, withPeers} from '../peer.ts'
import {NPY_HEADER_BYTES, type Rows} from '../data.ts'
import {checkedAssignments, fresh, type Iterations, timeIterations} from './loaded.ts'
import {stagesOf} from './range.ts'

const ITERATION_COUNT = 20
const WIDTH = 768
/** The --gpu-memory of the streamed fit, as a share of the rows' size. */
const STREAMED_ROOM = 2 / 3
const PRINT_PEAK = 'data:text/javascript,process.on("exit",()=>console.log("peak",process.resourceUsage().maxRSS))'

/** GPUMINE_EMBEDDINGS names a file that is kept between runs. */
function embeddingsIn(folder: string, quick: boolean): string {
  const path = process.env.GPUMINE_EMBEDDINGS ?? join(folder, 'embeddings.npy')
  if (!existsSync(path))
    execFileSync(PYTHON, [sharedPath('tools/make-embeddings.py'), path, ...(quick ? ['50000'] : [])])
  return path
}

export function firstEmbeddings(rowCount: number, quick: boolean): Promise<Rows> {
  return withScratchFolder(async (folder) => {
    const range = {start: NPY_HEADER_BYTES, end: NPY_HEADER_BYTES + 4 * WIDTH * rowCount - 1, highWaterMark: 2 ** 24}
    const bytes = await buffer(createReadStream(embeddingsIn(folder, quick), range))
    return {values: new Float32Array(new Uint8Array(bytes).buffer), columnCount: WIDTH}
  })
}

async function timeCommands(path: string, ks: number[], folder: string, {wants}: BenchOptions): Promise<void> {
  const print = table('Whole commands', ['k', 'Flags', 'Seconds', 'Peak memory, GB', 'Stages, ms'])
  const outputs = [
    ['--model', join(folder, 'model.json'), '--json'],
    ['--model', join(folder, 'model.safetensors')],
  ]
  for (const [index, k] of ks.entries()) {
    if (!wants(`command k=${k}`)) continue
    const words = [
      'kmeans',
      path,
      '-k',
      String(k),
      '--metric',
      'cosine',
      '--max-iter',
      String(ITERATION_COUNT),
      ...outputs[index],
    ]
    const startedMs = performance.now()
    const {stdout, stderr, status} = spawnSync(process.execPath, ['--import', PRINT_PEAK, COMMAND, ...words], {
      maxBuffer: 2 ** 30,
    })
    const seconds = (performance.now() - startedMs) / 1000
    check(status === 0, String(stderr))
    const {timings = {}} = words.includes('--json') ? (JSON.parse(String(stdout).split('\n')[0]) as KMeansReport) : {}
    const peak = Number(/peak (\d+)/.exec(String(stdout.subarray(-30)))?.[1])
    print([
      String(k),
      outputs[index].join(' ').replace(`${folder}/`, ''),
      seconds,
      (1024 * peak) / 1e9,
      stagesOf(timings),
    ])
  }
}

/** Returns the mean iteration of each k. */
function timeFits(path: string, ks: number[], {wants}: BenchOptions, gpuMemoryBytes?: number): Promise<number[]> {
  return withBackend({backend: 'webgpu', gpuMemoryBytes}, async ({fleet, backend, gpu}) => {
    const names = ['k', 'Seeding, ms', 'Mean iteration, ms', 'Each', 'Run-offs', 'Inertia', 'On the device']
    const print = table(`Fits on ${gpuMemoryBytes ? 'streamed' : 'loaded'} rows, ${backend.info.device}`, names)
    const loaded = await prepare(await openJob(fleet, new Run(), path, {metric: 'cosine'}), {})
    const means: number[] = []
    for (const k of ks) {
      let start: Float64Array = new Float64Array()
      const seed = async (): Promise<unknown> =>
        (start = await new Seeding(loaded.dataset, fresh(loaded.geometry), [0, 0], new Run()).plusPlus(k))
      // The first time also compiles the shaders and makes room for the f16 rows, as every fit must.
      const seedMs = [await timeMs(seed), ...(wants(`seeding again at ${k}`) ? [await timeMs(seed)] : [])]
      const fit = (): Promise<Iterations> => timeIterations(loaded, start, gpuMemoryBytes ? 3 : ITERATION_COUNT)
      const timed = await fit()
      if (!gpuMemoryBytes) await checkedAssignments(loaded, timed)
      const {meanMs, eachMs, runOffShare, inertia} = timed
      const profiles = [
        wants(`profile of seeding at ${k}`) && `seeding: ${await profile(gpu as Gpu, 1, seed)}`,
        wants(`profile of iterating at ${k}`) && `an iteration: ${await profile(gpu as Gpu, eachMs.length + 1, fit)}`,
      ]
      means.push(meanMs)
      const each = eachMs.map(Math.round).join(' ')
      const shaders = profiles.filter(Boolean).join('; ')
      print([
        String(k),
        seedMs.map(figure).join(', again '),
        meanMs,
        each,
        `${figure(100 * runOffShare)}%`,
        inertia.toFixed(0),
        shaders,
      ])
    }
    return means
  })
}

async function timeAgainstTorch(path: string, ks: number[], peers: Peers, options: BenchOptions): Promise<void> {
  const starting = options.wantsPeer('torch') && peers.ask('kmeans_embeddings.start')
  const means = await timeFits(path, ks, options)
  if (!(await starting)) return
  // Its iterations all cost the same, so few are timed.
  const cases = ks.flatMap((k) => ['f32', 'f16'].map((precision) => [k, precision, k > 1024 ? 1 : 5]))
  const answer = await peers.ask<{loadMs: number; iterationMs: number[]}>('kmeans_embeddings.fit', {path, cases})
  if (isAbsent(answer)) return console.log(`PyTorch is ${answer.absent}.`)
  const {loadMs, iterationMs} = answer
  const print = table(`PyTorch, ms an iteration, after a load of ${figure(loadMs / 1000)} s`, ['k', 'f32', 'f16'])
  for (const [at, k] of ks.entries())
    print([String(k), ...[0, 1].map((half) => versus({ms: iterationMs[2 * at + half]}, means[at]))])
}

export function kmeansEmbeddings(options: BenchOptions): Promise<void> {
  return withScratchFolder(async (folder) => {
    const path = embeddingsIn(folder, options.quick)
    const allKs = options.quick ? [80, 100] : [1024, 16_384]
    await timeCommands(path, allKs, folder, options)
    const ks = allKs.filter((k) => options.wants(`fit k=${k}`))
    if (ks.length > 0) await withPeers((peers) => timeAgainstTorch(path, ks, peers, options))
    if (!options.wants('streamed')) return
    const roomBytes = Math.round(statSync(path).size * STREAMED_ROOM)
    await timeFits(path, allKs.slice(0, 1), {...options, wants: () => false}, roomBytes)
  })
}
