// Exact neighbours and near duplicates, beside PyTorch's and scikit-learn's brute force.
import {readFileSync, writeFileSync} from 'node:fs'
import {join} from 'node:path'
import {findNeighbors} from '../src/algorithms/neighbors/library.ts'
import type {DedupeReport} from '../src/algorithms/neighbors/types.ts'
import {loadDataset} from '../src/library/dataset.ts'
import {measure, stagesOf} from './commands/measure.ts'
import {profile, withBackend} from './device.ts'
import {type BenchOptions, check, figure, median, sharedPath, table, timeMs, withScratchFolder} from './harness.ts'
import {isAbsent, type Peers, versus, withPeers} from './peer.ts'

const K = 10
const WIDTH = 768
/** An f32 sum of 768 squares may be this far from the f64 one, so nearer ties can fall either way. */
const MAX_ERROR = 1e-5
const maker = sharedPath('tools/make-embeddings.py')

type Timing = {ms: number; differing: number}

async function againstPyTorch(peers: Peers, folder: string, {quick, wants, wantsPeer}: BenchOptions): Promise<void> {
  const [rows, queries] = quick ? [20_000, 1000] : [1_000_000, 50_000]
  const names = [
    'Rows',
    'gpumine, ms',
    'First call',
    'PyTorch f32',
    'PyTorch f16',
    'Its lists that differ',
    'Shaders, ms',
  ]
  const print = table(`The ${K} nearest of ${rows} × ${WIDTH} loaded rows, for ${queries} queries`, names)
  for (const kind of ['uniform', 'embeddings'].filter(wants)) {
    const [rows_path, queries_path, ours_path] = ['rows.npy', 'queries.npy', 'ours'].map((name) =>
      join(folder, `${kind}-${name}`),
    )
    const made = await peers.ask<object>('neighbors_torch.make', {
      kind,
      maker,
      rows_path,
      queries_path,
      rows,
      queries,
      width: WIDTH,
    })
    if (isAbsent(made)) return print([kind, made.absent])
    await withBackend({backend: 'webgpu'}, async ({fleet, gpu}) => {
      const dataset = await loadDataset(fleet, new AbortController().signal, rows_path, {})
      const search = (): ReturnType<typeof dataset.findNeighbors> => dataset.findNeighbors({query: queries_path, k: K})
      const runs = [await search(), await search(), await search(), await search()]
      const [firstMs, ...times] = runs.map(({report}) => report.timings.searchMs)
      const shaders = gpu ? await profile(gpu, 1, search) : ''
      const ms = median(times)
      if (!wantsPeer('torch')) return print([kind, ms, firstMs, 'not run', '', '', shaders])
      writeFileSync(ours_path, runs[0].neighbors)
      const peer = await peers.ask<{f32: Timing; f16: Timing; error: number}>('neighbors_torch.search', {
        rows_path,
        queries_path,
        ours_path,
        k: K,
      })
      if (isAbsent(peer)) return print([kind, ms, firstMs, peer.absent])
      check(peer.error < MAX_ERROR, `distances ${peer.error} from the least`)
      print([
        kind,
        ms,
        firstMs,
        versus(peer.f32, ms),
        versus(peer.f16, ms),
        `${figure(100 * peer.f16.differing)}%`,
        shaders,
      ])
    })
  }
}

async function plantedCopies(peers: Peers, folder: string, {quick}: BenchOptions): Promise<void> {
  const rows = quick ? 20_000 : 2_000_000
  const [path, pairs_path, output] = ['planted.npy', 'planted', 'duplicates.csv'].map((name) => join(folder, name))
  const print = table(`dedupe on ${rows} × ${WIDTH} embeddings`, [
    'Planted',
    'Found',
    'Seconds',
    'Peak MB',
    'Stages, s',
  ])
  const made = await peers.ask<object>('neighbors_torch.plant', {maker, path, pairs_path, rows, width: WIDTH})
  if (isAbsent(made)) return print([made.absent])
  const {ms, peakBytes, answer} = measure<DedupeReport>(1, [
    'dedupe',
    path,
    '--metric',
    'cosine',
    '--within',
    '0.05',
    '--output',
    output,
    '--json',
  ])
  const found = new Set(
    readFileSync(output, 'utf8')
      .trim()
      .split('\n')
      .slice(1)
      .map((line) => Number.parseInt(line, 10)),
  )
  const planted = new Uint32Array(new Uint8Array(readFileSync(pairs_path)).buffer)
  check(
    planted.every((row) => found.has(row)),
    'a planted copy was missed',
  )
  print([String(planted.length), String(found.size), ms / 1000, peakBytes / 1e6, stagesOf(answer)])
}

async function againstScikitLearn(peers: Peers, folder: string, {quick, wants}: BenchOptions): Promise<void> {
  const [path, ours_path] = ['cpu.npy', 'distances'].map((name) => join(folder, name))
  const print = table(`Each row's ${K} nearest on the cpu backend`, ['Uniform rows', 'gpumine, ms', 'scikit-learn'])
  for (const [fullRows, width] of [
    [100_000, 32],
    [30_000, WIDTH],
  ]) {
    if (!wants(`cpu ${width}`)) continue
    const rows = quick ? fullRows / 10 : fullRows
    const made = await peers.ask<object>('neighbors_sklearn.make', {path, rows, width})
    if (isAbsent(made)) return print([made.absent])
    const ms = await timeMs(async () =>
      writeFileSync(ours_path, (await findNeighbors(path, {k: K, backend: 'cpu'})).distances),
    )
    const peer = await peers.ask<{ms: number; error: number}>('neighbors_sklearn.search', {path, ours_path, k: K})
    if (!isAbsent(peer)) check(peer.error < MAX_ERROR, `distances ${peer.error} from scikit-learn's`)
    print([`${rows} × ${width}`, ms, versus(peer, ms)])
  }
}

export function neighbors(options: BenchOptions): Promise<void> {
  return withScratchFolder((scratch) =>
    withPeers(async (peers) => {
      const folder = (!options.quick && process.env.GPUMINE_BENCH_DATA) || scratch
      await againstPyTorch(peers, folder, options)
      if (options.wants('dedupe')) await plantedCopies(peers, folder, options)
      await againstScikitLearn(peers, folder, options)
    }),
  )
}
