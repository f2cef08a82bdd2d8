import {execFileSync} from 'node:child_process'
import {appendFileSync, existsSync, readFileSync, rmSync, statSync} from 'node:fs'
import {join} from 'node:path'
import {gunzipSync} from 'node:zlib'
import {convertTable} from '../../src/table/convert.ts'
import {type BenchOptions, check, median, repositoryPath, table, withScratchFolder} from '../harness.ts'
import {isAbsent, type Peers, versus, withPeers} from '../peer.ts'
import {KDD_PATH, writeBlobs, writeKdd} from './process.ts'

export interface Read {
  ms: number
  rows: number
  /** Of the first column's absolute values. */
  sum: number
}

interface ReadCase {
  name: string
  file: string
  /** False where the file cannot be made on this machine. */
  make(this: void, path: string): unknown
  peer: string
  hasHeader?: boolean
}

export const readHere = (path: string): Read =>
  JSON.parse(execFileSync(process.execPath, [repositoryPath('dist/bench/read.js'), path], {encoding: 'utf8'})) as Read

function casesOf(blobs: string, sizeBytes: number, peers: Peers): ReadCase[] {
  const converted = (output: string, float32 = false): Promise<void> => convertTable(blobs, {output, float32})
  const repeatKdd = (path: string): void => {
    const text = gunzipSync(readFileSync(KDD_PATH))
    for (let bytes = 0; bytes < sizeBytes; bytes += text.length) appendFileSync(path, text)
  }
  const csv = 'files_pyarrow.read_csv'
  const hasKdd = existsSync(KDD_PATH)
  return [
    {name: 'Numeric CSV, 32 columns', file: 'blobs.csv', make: () => true, peer: csv, hasHeader: true},
    {
      name: 'KDD CSV, repeated: short cells and text',
      file: 'kdd.csv',
      make: (path) => hasKdd && repeatKdd(path),
      peer: csv,
    },
    {name: 'KDD CSV, inflated', file: 'inflated.csv', make: (path) => hasKdd && writeKdd(path, sizeBytes), peer: csv},
    {
      name: 'gzip of a fifth of the numeric CSV',
      file: 'blobs.csv.gz',
      make: (output) => convertTable(writeBlobs(`${output}.csv`, sizeBytes / 5), {output}),
      peer: csv,
      hasHeader: true,
    },
    {
      name: "Parquet with pyarrow's defaults",
      file: 'blobs.parquet',
      make: async (path) => !isAbsent(await peers.ask('files_pyarrow.write_parquet', {source: blobs, path})),
      peer: 'files_pyarrow.read_parquet',
    },
    {name: '.npy of f64 (peer: NumPy)', file: 'f64.npy', make: converted, peer: 'files_pyarrow.read_npy'},
    {
      name: '.npy of f32 (peer: NumPy)',
      file: 'f32.npy',
      make: (path) => converted(path, true),
      peer: 'files_pyarrow.read_npy',
    },
  ]
}

/** Files in the page cache to typed columns in memory. gpumine starts afresh each time, and the peer is warm. */
export function reading({quick, wants, wantsPeer}: BenchOptions): Promise<void> {
  const [sizeBytes, runs] = quick ? [2e7, 1] : [1e9, 3]
  const row = table('Reading', ['File', 'MB', 'gpumine, ms', 'GB/s', 'pyarrow, ms'])
  return withScratchFolder((folder) =>
    withPeers(async (peers) => {
      const blobs = writeBlobs(join(folder, 'blobs.csv'), sizeBytes)
      for (const {name, file, make, peer, hasHeader = false} of casesOf(blobs, sizeBytes, peers)) {
        const path = join(folder, file)
        if (!wants(name)) continue
        if ((await make(path)) === false) {
          row([name, 'absent', '', '', ''])
          continue
        }
        const ours = Array.from({length: runs}, () => readHere(path))
        const theirs = wantsPeer('pyarrow') ? await peers.ask<Read>(peer, {path, hasHeader, runs}) : {absent: 'not run'}
        // One side may hold f64 where the other holds f32.
        const agrees = ({rows, sum}: Read): boolean => rows === ours[0].rows && Math.abs(sum / ours[0].sum - 1) < 1e-7
        check(ours.every(agrees) && (isAbsent(theirs) || agrees(theirs)), `the rows of ${file} differ`)
        const [ms, {size}] = [median(ours.map((read) => read.ms)), statSync(path)]
        row([name, size / 1e6, ms, size / ms / 1e6, versus(theirs, ms)])
        if (path !== blobs) rmSync(path)
      }
    }),
  )
}
