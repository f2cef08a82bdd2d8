import {existsSync} from 'node:fs'
import {join} from 'node:path'
import type {KRangeReport} from '../../src/algorithms/kmeans/range.ts'
import {timeGpumine, writeBlobs} from '../files/process.ts'
import {type BenchOptions, table, withScratchFolder} from '../harness.ts'

export const stagesOf = (timings: Record<string, number>): string =>
  Object.entries(timings)
    .map(([name, ms]) => `${name.slice(0, -2)} ${Math.round(ms)}`)
    .join(', ')

/** `-k 2..30` on 1 GB of CSV, as a whole command. */
export function kmeansRange({quick}: BenchOptions): Promise<void> {
  return withScratchFolder(async (folder) => {
    const path = join(process.env.GPUMINE_BENCH_TABLES ?? folder, 'blobs.csv')
    if (!existsSync(path)) writeBlobs(path, quick ? 1e6 : 1e9)
    const {ms, answer} = timeGpumine<KRangeReport>('kmeans', path, '-k', '2..30')
    const print = table('Choosing k from 2 to 30, on 23 blobs', ['Seconds', 'Suggested', 'Stages, ms'])
    print([ms / 1000, answer.suggestion.k, stagesOf(answer.timings)])
  })
}
