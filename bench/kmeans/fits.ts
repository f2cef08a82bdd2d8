// Whole fits on loaded rows: seeding at large k, and the cpu backend against scikit-learn.
import {join} from 'node:path'
import {fitKMeans} from '../../src/algorithms/kmeans/fit.ts'
import {descend, type Solution} from '../../src/algorithms/kmeans/lloyd.ts'
import {fitSettings} from '../../src/algorithms/kmeans/settings.ts'
import {Run} from '../../src/core/run.ts'
import {withBackend} from '../device.ts'
import {type BenchOptions, check, figure, median, table, timeMs, withScratchFolder} from '../harness.ts'
import {type Absent, isAbsent, versus, withPeers} from '../peer.ts'
import * as data from '../data.ts'
import {firstEmbeddings} from './embeddings.ts'
import {fresh, load, type Loaded, withKernel} from './loaded.ts'

type Maker = () => data.Rows | Promise<data.Rows>

const SEEDS = [0, 1, 2]
/** Rows × columns past which scikit-learn's seeding at k = 1,024 takes minutes. */
const MAX_SEEDED_CELLS = 2e6
/** A shorter fit is timed twice on each side, and the better time counts. */
const MAX_REPEATED_WORK = 1e12

async function defaultFit(
  {dataset, geometry}: Loaded,
  k: number,
  seed: number,
): Promise<Solution & {seedMs: number; totalMs: number}> {
  const run = new Run()
  const solution = await fitKMeans(
    dataset,
    fresh(geometry),
    await fitSettings({k, seed}, geometry.features.names, run),
    run,
  )
  const {seedMs, totalMs} = run.timings()
  return {...solution, seedMs, totalMs}
}

export function kmeansSeeding({quick, wants, wantsPeer}: BenchOptions): Promise<void> {
  const [rowCount, k] = quick ? [5000, 100] : [1e6, 1024]
  const cases: [string, Maker][] = [
    [`${rowCount / 1e6}M × 128 uniform`, () => data.uniform(rowCount, 128)],
    [`${rowCount / 1e6}M × 128 in 100 blobs`, () => data.blobs(rowCount, 128, false)],
    [`${rowCount / 1e6}M × 128 in k blobs`, () => data.blobs(rowCount, 128, false, k)],
    [`${rowCount / 2e7}M × 16 uniform`, () => data.uniform(rowCount / 20, 16)],
    [`${rowCount / 2e7}M × 16 in k blobs`, () => data.blobs(rowCount / 20, 16, false, k)],
  ]
  return withBackend({backend: 'auto'}, ({fleet, backend}) =>
    withPeers(async (peers) => {
      const title = `Default k-means fits at k = ${k} on ${backend.info.device}, medians of ${SEEDS.length} seeds`
      const print = table(title, ['Rows', 'Fit, ms', 'Seeding, ms', 'Share', 'Iterations', "Inertia ÷ scikit-learn's"])
      for (const [name, make] of cases.filter(([name]) => wants(name))) {
        const rows = await make()
        const loaded = await load(fleet, rows)
        const fits = await withKernel('eager', async () => {
          const all = []
          for (const seed of [SEEDS[0], ...SEEDS]) all.push(await defaultFit(loaded, k, seed))
          check(all[0].inertia === all[1].inertia, 'one seed gave two fits')
          return all.slice(1)
        })
        await loaded.dataset.release()
        const ratio = await withScratchFolder(async (folder) => {
          if (!wantsPeer('sklearn') || rows.values.length > MAX_SEEDED_CELLS) return 'not run'
          const files = {rows: data.writeNpy(join(folder, 'rows.npy'), rows), width: rows.columnCount, k}
          const inertias: number[] = []
          for (const seed of SEEDS) {
            const answer = await peers.ask<{inertia: number}>('kmeans_sklearn.seeded_fit', {...files, seed})
            if (isAbsent(answer)) return answer.absent
            inertias.push(answer.inertia)
          }
          return (median(fits.map(({inertia}) => inertia)) / median(inertias)).toFixed(3)
        })
        const of = (value: (fit: (typeof fits)[number]) => number): number => median(fits.map(value))
        const share = `${figure(100 * of(({seedMs, totalMs}) => seedMs / totalMs))}%`
        print([
          name,
          of(({totalMs}) => totalMs),
          of(({seedMs}) => seedMs),
          share,
          of(({shifts}) => shifts.length),
          ratio,
        ])
      }
    }),
  )
}

export function kmeansOnCpu({quick, wants, wantsPeer}: BenchOptions): Promise<void> {
  const rowCount = quick ? 2e4 : 1e6
  const kdds: [string, Maker, number, number][] = [
    ['raw KDD', data.kdd, 23, 300],
    ['standardized KDD', async () => data.standardized(await data.kdd()), 23, 300],
  ]
  const cases: [name: string, make: Maker, k: number, maxIterations: number][] = [
    ...(data.hasKdd() && !quick ? kdds : []),
    [`${rowCount / 1e6}M × 32 in 23 blobs`, () => data.blobs(rowCount, 32, false, 23), 23, 50],
    [`${rowCount / 1e6}M × 32 uniform`, () => data.uniform(rowCount, 32), 23, 50],
    [`${rowCount / 1e7}M × 128 uniform`, () => data.uniform(rowCount / 10, 128), 1024, 10],
    [`${rowCount / 1e7}M × 768 in 100 blobs`, () => data.blobs(rowCount / 10, 768, false), 256, 10],
    [`${rowCount / 1e7}M × 768 embeddings`, () => firstEmbeddings(rowCount / 10, quick), 256, 300],
  ]
  return withPeers(async (peers) => {
    const names = ['Rows', 'k', 'Iterations', 'gpumine', 'scikit-learn', 'Its iterations', 'Its inertia ÷ ours']
    const print = table('Whole k-means fits from one start on the cpu backend, ms', names)
    for (const [name, make, k, maxIterations] of cases.filter(([name]) => wants(name))) {
      const rows = await make()
      const start = data.startingRows(data.readerOf(rows), k)
      const solutions: Solution[] = []
      const runCount = rows.values.length * k * maxIterations > MAX_REPEATED_WORK ? 1 : 2
      // As in scikit-learn's fit, the time starts with rows in an array, and includes copying and measuring them.
      const fitMs = await withBackend({backend: 'cpu'}, async ({fleet}) => {
        const fit = async (): Promise<void> => {
          const {dataset, geometry} = await load(fleet, rows)
          const descent = {centroids: Float64Array.from(start), shifts: []}
          solutions.push(await descend(dataset, geometry, descent, {maxIterations, tolerance: 0}, () => {}))
          await dataset.release()
        }
        return Math.min(await timeMs(fit), runCount > 1 ? await timeMs(fit) : Infinity)
      })
      const [{inertia, shifts}, again = solutions[0]] = solutions
      check(inertia === again.inertia, 'one start gave two fits')
      const answer: {ms: number; iterations: number; inertia: number} | Absent = await withScratchFolder(
        async (folder) =>
          wantsPeer('sklearn')
            ? peers.ask('kmeans_sklearn.fit', {
                rows: data.writeNpy(join(folder, 'rows.npy'), rows),
                start: data.writeValues(join(folder, 'start'), start),
                width: rows.columnCount,
                k,
                iterations: maxIterations,
                runs: runCount,
              })
            : {absent: 'not run'},
      )
      const agreement = isAbsent(answer) ? ['', ''] : [answer.iterations, (answer.inertia / inertia).toFixed(4)]
      print([name, String(k), shifts.length, fitMs, versus(answer, fitMs), ...agreement])
    }
  })
}
