// Reading the formats with types: Parquet and JSON Lines into blocks, and .npy onto the device.
import {statSync} from 'node:fs'
import {join} from 'node:path'
import {type BenchOptions, check, median, table, withScratchFolder} from '../harness.ts'
import {type Absent, isAbsent, versus, withPeers} from '../peer.ts'
import {timeGpumine} from './process.ts'
import {type Read, readHere} from './reading.ts'

/** `writer` is a function of bench/peers/files_typed.py. */
interface TypedCase {
  name: string
  writer: string
  rows: number
  more?: object
  reader: string
}

/** What the writer of a .npy file knows of it. */
interface Made {
  direction: number[]
}

const floats = (compression: string): TypedCase => ({
  name: `Parquet, 8M × 32 floats, ${compression}`,
  writer: 'write_floats',
  rows: 8e6,
  more: {compression},
  reader: 'files_pyarrow.read_parquet',
})

const embeddings = (dtype: string): TypedCase => ({
  name: `.npy for cosine, 2M × 768, ${dtype}`,
  writer: 'write_embeddings',
  rows: 2e6,
  more: {dtype},
  reader: 'files_pyarrow.read_npy',
})

const CASES: TypedCase[] = [
  floats('snappy'),
  floats('zstd'),
  embeddings('float32'),
  embeddings('float16'),
  {name: 'Parquet, 200k vectors of 768', writer: 'write_vectors', rows: 2e5, reader: 'files_typed.read_vectors'},
  {name: 'JSON Lines, 1M × 32 numbers', writer: 'write_json_lines', rows: 1e6, reader: 'files_typed.read_json_lines'},
]

interface Fit {
  centroids: number[][]
  timings: Record<string, number>
}

/** The stages `open` and `read` of k-means, which end with the rows normalised on the device. */
function ontoDevice(path: string, {direction}: Made, quick: boolean): {ms: number; peakBytes: number} {
  const flags = ['-k', '1', '--metric', 'cosine', '--max-iter', '1', ...(quick ? [] : ['--require-gpu'])]
  const {answer, peakBytes} = timeGpumine<Fit>('kmeans', path, ...flags)
  const isRight = direction.every((value, at) => Math.abs(answer.centroids[0][at] - value) < 1e-6)
  check(isRight, 'the mean direction differs')
  return {ms: answer.timings.openMs + answer.timings.readMs, peakBytes}
}

/** gpumine starts afresh each time, so its time includes starting threads and opening DuckDB or the device. The peer is warm. */
export function typedReading({quick, wants, wantsPeer}: BenchOptions): Promise<void> {
  const row = table('Reading typed files', ['File', 'MB', 'gpumine, ms', 'Peak memory, MB', 'pyarrow or NumPy, ms'])
  const runs = quick ? 1 : 3
  return withScratchFolder(async (folder) => {
    const write = async (typed: TypedCase, index: number): Promise<TypedCase & {path: string; made: Made | Absent}> => {
      const path = join(folder, String(index))
      const parameters = {...typed.more, path, rows: typed.rows / (quick ? 100 : 1)}
      return {
        ...typed,
        path,
        made: await withPeers((peers) => peers.ask<Made>(`files_typed.${typed.writer}`, parameters)),
      }
    }
    const files = await Promise.all(CASES.filter(({name}) => wants(name)).map(write))
    await withPeers(async (peers) => {
      for (const {name, path, made, reader} of files) {
        if (isAbsent(made)) {
          row([name, '', '', '', made.absent])
          continue
        }
        const isArray = 'direction' in made
        const fits = isArray ? Array.from({length: runs}, () => ontoDevice(path, made, quick)) : []
        const reads = isArray ? [] : Array.from({length: runs}, () => readHere(path))
        const theirs = wantsPeer(isArray ? 'numpy' : 'pyarrow')
          ? await peers.ask<Read>(reader, {path, runs: isArray ? 1 : runs})
          : {absent: 'not run'}
        const agrees = ({rows, sum}: Read): boolean =>
          isAbsent(theirs) || (rows === theirs.rows && Math.abs(sum / theirs.sum - 1) < 1e-7)
        check(reads.every(agrees), `the rows of ${name} differ`)
        const ms = median([...fits, ...reads].map((run) => run.ms))
        const peak = isArray ? Math.max(...fits.map(({peakBytes}) => peakBytes)) / 1e6 : ''
        row([name, statSync(path).size / 1e6, ms, peak, versus(theirs, ms)])
      }
    })
  })
}
