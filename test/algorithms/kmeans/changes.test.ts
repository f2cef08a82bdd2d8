import {expect, it} from 'vitest'
import {addChanges} from '../../../src/algorithms/kmeans/changes.ts'
import {startAt} from '../../../src/algorithms/kmeans/clusters.ts'
import {stepPass} from '../../../src/algorithms/kmeans/kernels.ts'
import {CombinedClusters} from '../../../src/algorithms/kmeans/means.ts'
import {exactTotal} from '../../../src/primitives/fixed-point.ts'
import {spaceOf} from './support.ts'

const changesOf = (wordCount: number, lines: Record<number, bigint[]>) => ({
  wordCount,
  clusters: Uint32Array.from(Object.keys(lines), Number),
  totals: Uint32Array.from(
    Object.values(lines)
      .flat()
      .flatMap((value) =>
        [0n, 32n, 64n].slice(0, wordCount).map((shift) => Number(BigInt.asUintN(32, value >> shift))),
      ),
  ),
})

it('adds changes of two and three words exactly', () => {
  const big = 2n ** 63n - 1n
  const parts = [
    changesOf(2, {1: [big], 4: [-1n]}),
    changesOf(2, {1: [big], 2: [-big]}),
    changesOf(3, {2: [-(2n ** 70n)], 4: [1n]}),
  ]
  const {clusters, totals} = parts.reduce(addChanges)
  expect(Object.fromEntries(Array.from(clusters, (cluster, at) => [cluster, exactTotal(totals, at)]))).toEqual({
    1: 2n * big,
    2: -big - 2n ** 70n,
    4: 0n,
  })
})

it('keeps the totals right while rows are streamed, and when a lost host takes its share of them along', async () => {
  const sums = (count: number) => changesOf(2, {0: [BigInt(-count) << 46n, BigInt(count)]})
  const partial = (kept: number, keptRowCount: number, continuedRowCount: number, streamed: number) => ({
    kept: sums(kept),
    keptRowCount,
    continuedRowCount,
    streamed: sums(streamed),
    runOffCount: 0,
  })
  // Of 10 rows, 2 are streamed. Then a host with 3 is lost, and those are streamed too.
  const answers = [partial(8, 8, 0, 2), partial(0, 8, 8, 2), partial(0, 5, 5, 5), partial(5, 5, 0, 5)]
  const asked: boolean[] = []
  const dataset = {
    pass: async (pass, {since}) => pass.name === stepPass.name && asked.push(since !== undefined) && answers.shift(),
  }
  const space = spaceOf([0])
  const clusters = new CombinedClusters(dataset as never, space, 'euclidean', startAt(space, Float64Array.of(0)))
  for (let step = 0; step < 3; step++) {
    expect([(await clusters.step()).weights, (await clusters.centroids())[0]]).toEqual([[10], -1])
  }
  expect(asked).toEqual([false, true, true, false])
})
