import {existsSync, readFileSync, rmSync, writeFileSync} from 'node:fs'
import {join} from 'node:path'
import type {BayesModel} from '../../src/algorithms/bayes/model.ts'
import type {KMeansReport} from '../../src/algorithms/kmeans/types.ts'
import type {JobReport} from '../../src/core/job.ts'
import {type BenchOptions, check, figure, table, withScratchFolder} from '../harness.ts'
import {isAbsent, versus} from '../peer.ts'
import {KDD_FLAG_COLUMNS, KDD_PATH, type Timed, timeGpumine, timePeer, writeBlobs, writeKdd} from './process.ts'

const K = 23
const ITERATIONS = 50
/** Clusters within one blob never settle, so all the iterations are run. */
const BLOB_COUNT = 1

function medianRun<Run extends Timed<unknown>>(count: number, run: () => Run): Run {
  return Array.from({length: count}, run).sort((left, right) => left.ms - right.ms)[count >> 1]
}

const stagesOf = ({timings}: JobReport): string =>
  Object.entries(timings)
    .filter(([name]) => name !== 'totalMs')
    .map(([name, ms]) => `${name.replace(/Ms$/, '')} ${figure(ms)}`)
    .join(', ')

/** Whole processes, from a CSV file to k-means centroids, from the same start. */
export function fileToModel({quick, wantsPeer}: BenchOptions): Promise<void> {
  return withScratchFolder(async (folder) => {
    const path = writeBlobs(join(folder, 'blobs.csv'), quick ? 1e7 : 1e9, BLOB_COUNT)
    const start = join(folder, 'start.csv')
    const firstLines = readFileSync(writeBlobs(start, 1e5, BLOB_COUNT), 'utf8').split('\n', K + 1)
    writeFileSync(start, firstLines.join('\n'))
    const row = table('From a CSV file to a model', ['Process', 'ms', 'Stages, ms', 'Peak memory, MB', 'f32 size, MB'])
    const fit = (runCount: number, ...more: string[]): Timed<KMeansReport> => {
      const args = ['kmeans', path, '--init', start, '--max-iter', String(ITERATIONS), '--tol', '0', ...more]
      const run = medianRun(runCount, () => timeGpumine<KMeansReport>(...args))
      const {rows, columns, workers, iterations} = run.answer
      check(iterations === ITERATIONS, `the fit stopped after ${iterations} iterations`)
      row([
        `gpumine on ${workers[0].device}`,
        run.ms,
        stagesOf(run.answer),
        run.peakBytes / 1e6,
        (4 * rows * columns.length) / 1e6,
      ])
      return run
    }
    const ours = fit(quick ? 1 : 3)
    if (ours.answer.workers[0].backend !== 'cpu') fit(1, '--backend', 'cpu')
    for (const [peer, name] of [
      ['sklearn', 'pandas and scikit-learn'],
      ['torch', 'pyarrow and PyTorch'],
    ]) {
      if (!wantsPeer(peer)) continue
      // A first process on a few rows brings the peer's libraries into the page cache.
      timePeer(`files_${peer}.fit`, {path: start, start, iterations: 1})
      const theirs = timePeer<{inertia: number; stages: string}>(`files_${peer}.fit`, {
        path,
        start,
        iterations: ITERATIONS,
      })
      // The peers add up their inertia in f32.
      if (!isAbsent(theirs))
        check(Math.abs(theirs.answer.inertia / ours.answer.inertia - 1) < 2e-3, `${name} has another inertia`)
      row([name, versus(theirs, ours.ms), isAbsent(theirs) ? '' : theirs.answer.stages, '', ''])
    }
  })
}

/** KDD Cup 1999, inflated to two sizes a factor of ten apart. */
export function kddGrowth({quick, wants}: BenchOptions): Promise<void> {
  return withScratchFolder(async (folder) => {
    const row = table('KDD Cup 1999, inflated', ['Job', 'GB', 'Rows', 'Device', 'ms', 'Stages, ms', 'Peak memory, MB'])
    if (!existsSync(KDD_PATH)) return row([`absent: no ${KDD_PATH}`])
    const model = join(folder, 'model.json')
    for (const sizeBytes of quick ? [3e6, 3e7] : [0.72e9, 7.2e9]) {
      const path = writeKdd(join(folder, 'kdd.csv'), sizeBytes)
      const timeJob = <Report extends JobReport>(
        name: string,
        args: string[],
        countsOf: (report: Report) => number[],
      ): void => {
        if (!wants(name)) return
        const {ms, answer, peakBytes} = timeGpumine<Report>(...args, path)
        check(countsOf(answer).reduce((sum, count) => sum + count) === answer.rows, `${name} lost rows`)
        row([
          name,
          sizeBytes / 1e9,
          String(answer.rows),
          answer.workers[0].device,
          ms,
          stagesOf(answer),
          peakBytes / 1e6,
        ])
      }
      timeJob<KMeansReport>('kmeans', ['kmeans', '-k', String(K), '--max-iter', String(ITERATIONS)], ({sizes}) => sizes)
      const training = ['bayes', 'train', '--categorical', KDD_FLAG_COLUMNS, '--model', model]
      timeJob<JobReport & Pick<BayesModel, 'classCounts'>>('bayes train', training, ({classCounts}) => classCounts)
      rmSync(path)
    }
  })
}
