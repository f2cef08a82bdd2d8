// Reading the formats with types, Parquet and JSON Lines, into blocks.
import {statSync} from 'node:fs'
import {attempted, Inputs} from '../commands/inputs.ts'
import {runCountOf} from '../commands/measure.ts'
import {type BenchOptions, check, median, table, withScratchFolder} from '../harness.ts'
import {isAbsent, versus, withPeers} from '../peer.ts'
import {type Read, readHere} from './reading.ts'

/** Each has its file, and the function of bench/peers/files_pyarrow.py that reads it. */
const CASES: Record<string, [pathOf: (inputs: Inputs) => string, reader: string]> = {
  'Parquet, 8M × 32 floats, Snappy': [(inputs) => inputs.parquet('snappy'), 'read_parquet'],
  'Parquet, 8M × 32 floats, zstd': [(inputs) => inputs.parquet('zstd'), 'read_parquet'],
  'Parquet, 200k vectors of 768': [(inputs) => inputs.vectorColumn(), 'read_vectors'],
  'JSON Lines, 1M × 32 numbers': [(inputs) => inputs.jsonLines(), 'read_json_lines'],
}

/** gpumine starts afresh each time, so its time includes starting threads and opening DuckDB. The peer is warm. */
export function typedReading({quick, wants, wantsPeer}: BenchOptions): Promise<void> {
  const print = table('Reading typed files', ['File', 'MB', 'gpumine, ms', 'pyarrow, ms'])
  const runs = runCountOf(quick)
  return withScratchFolder((folder) =>
    withPeers(async (peers) => {
      for (const [name, [pathOf, reader]] of Object.entries(CASES).filter(([name]) => wants(name))) {
        const path = attempted(name, () => pathOf(new Inputs(folder, quick)), print)
        if (!path) continue
        const reads = Array.from({length: runs}, () => readHere(path))
        const theirs = wantsPeer('pyarrow')
          ? await peers.ask<Read>(`files_pyarrow.${reader}`, {path, runs: 3})
          : {absent: 'not run'}
        const agrees = ({rows, sum}: Read): boolean =>
          isAbsent(theirs) || (rows === theirs.rows && Math.abs(sum / theirs.sum - 1) < 1e-7)
        check(reads.every(agrees), `the rows of ${name} differ`)
        const ms = median(reads.map((read) => read.ms))
        print([name, statSync(path).size / 1e6, ms, versus(theirs, ms)])
      }
    }),
  )
}
