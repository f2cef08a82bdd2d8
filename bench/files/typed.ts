// Reading the formats with types: Parquet and JSON Lines into blocks, and .npy onto the device.
import {rmSync, statSync} from 'node:fs'
import {join} from 'node:path'
import {type BenchOptions, check, median, table, withScratchFolder} from '../harness.ts'
import {isAbsent, type Peers, versus, withPeers} from '../peer.ts'
import {timeGpumine} from './process.ts'
import {type Read, readHere} from './reading.ts'

type TypedCase = [name: string, writer: string, parameters: {rows: number; [name: string]: unknown}, reader: string]

const CASES: TypedCase[] = [
  ['Parquet, 8M × 32 floats, snappy', 'write_floats', {rows: 8e6, compression: 'snappy'}, 'files_pyarrow.read_parquet'],
  ['Parquet, 8M × 32 floats, zstd', 'write_floats', {rows: 8e6, compression: 'zstd'}, 'files_pyarrow.read_parquet'],
  [
    'Parquet, 200k vectors of 768, groups of 10k',
    'write_vectors',
    {rows: 2e5, group_rows: 1e4},
    'files_typed.read_vectors',
  ],
  ['Parquet, 200k vectors of 768, one group', 'write_vectors', {rows: 2e5}, 'files_typed.read_vectors'],
  ['JSON Lines, 2M × 32 numbers', 'write_json_lines', {rows: 2e6}, 'files_typed.read_json_lines'],
]

async function intoBlocks(peers: Peers, path: string, {quick, wants, wantsPeer}: BenchOptions): Promise<void> {
  const runs = quick ? 1 : 3
  const row = table('Reading typed files', ['File', 'MB', 'gpumine, ms', 'pyarrow, ms'])
  for (const [name, writer, parameters, reader] of CASES.filter(([name]) => wants(name))) {
    const made = await peers.ask(`files_typed.${writer}`, {
      ...parameters,
      rows: parameters.rows / (quick ? 100 : 1),
      path,
    })
    if (isAbsent(made as object)) {
      row([name, '', '', 'absent'])
      continue
    }
    const ours = Array.from({length: runs}, () => readHere(path))
    const theirs = wantsPeer('pyarrow') ? await peers.ask<Read>(reader, {path, runs}) : {absent: 'not run'}
    const agrees = ({rows, sum}: Read): boolean => rows === ours[0].rows && Math.abs(sum / ours[0].sum - 1) < 1e-7
    check(ours.every(agrees) && (isAbsent(theirs) || agrees(theirs)), `the rows of ${name} differ`)
    const ms = median(ours.map((read) => read.ms))
    row([name, statSync(path).size / 1e6, ms, versus(theirs, ms)])
    rmSync(path)
  }
}

interface Fit {
  centroids: number[][]
  timings: Record<string, number>
}

async function ontoDevice(peers: Peers, path: string, {quick, wants, wantsPeer}: BenchOptions): Promise<void> {
  const row = table('Reading for cosine', ['File', 'MB', 'gpumine, ms', 'Peak memory, MB', 'numpy.load alone, ms'])
  for (const dtype of ['float32', 'float16']) {
    const name = `.npy, 2M × 768, ${dtype}`
    if (!wants(name)) continue
    const made = await peers.ask<{direction: number[]}>('files_typed.write_embeddings', {
      path,
      rows: quick ? 2e4 : 2e6,
      dtype,
    })
    if (isAbsent(made)) {
      row([name, '', '', '', made.absent])
      continue
    }
    const fits = Array.from({length: quick ? 1 : 3}, () =>
      timeGpumine<Fit>(
        'kmeans',
        path,
        '-k',
        '1',
        '--metric',
        'cosine',
        '--max-iter',
        '1',
        ...(quick ? [] : ['--require-gpu']),
      ),
    )
    const isRight = ({centroids}: Fit): boolean =>
      made.direction.every((value, at) => Math.abs(centroids[0][at] - value) < 1e-6)
    check(
      fits.every(({answer}) => isRight(answer)),
      `the mean direction of ${name} differs`,
    )
    const ms = median(fits.map(({answer: {timings}}) => timings.openMs + timings.readMs))
    const theirs = wantsPeer('numpy')
      ? await peers.ask<Read>('files_pyarrow.read_npy', {path, runs: 1})
      : {absent: 'not run'}
    row([
      name,
      statSync(path).size / 1e6,
      ms,
      Math.max(...fits.map(({peakBytes}) => peakBytes)) / 1e6,
      versus(theirs, ms),
    ])
    rmSync(path)
  }
}

/** gpumine starts afresh each time, so that its time includes starting threads and opening DuckDB or the device. */
export function typedReading(options: BenchOptions): Promise<void> {
  return withScratchFolder((folder) =>
    withPeers(async (peers) => {
      await intoBlocks(peers, join(folder, 'table'), options)
      await ontoDevice(peers, join(folder, 'rows.npy'), options)
    }),
  )
}
