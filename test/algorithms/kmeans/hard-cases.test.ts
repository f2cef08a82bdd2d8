import {describe, expect, it} from 'vitest'
import type {KMeansOptions} from '../../../src/algorithms/kmeans/library.ts'
import {kmeans} from '../../../src/index.ts'
import {seeded} from '../../support/backends.ts'
import {needsBackend} from '../../support/needs.ts'
import {column, upTo} from './support.ts'

const close = (values: number[], digits = 6) => values.map((value) => expect.closeTo(value, digits))

describe.each(['cpu', 'webgpu'] as const)('k-means on %s', (backend) => {
  needsBackend(backend)

  async function fit(rows: number[], start?: number[], options: KMeansOptions = {}) {
    const {report} = await kmeans(column(rows), {backend, init: start?.map((value) => [value]), ...options})
    return {...report, centroids: report.centroids.flat(), codes: report.warnings.map(({code}) => code)}
  }

  it('counts the iteration in which no row moves', async () => {
    expect(await fit([0, 1, 10, 11], [0, 10])).toMatchObject({centroids: [0.5, 10.5], inertia: 1, iterations: 2})
  })

  it('gives a tie to the lower cluster', async () => {
    expect((await fit([0, 1, 2], [0, 2])).centroids).toEqual([0.5, 2])
  })

  it('refills an empty cluster with the farthest row', async () => {
    expect((await fit([0, 1, 10, 13], [0, 10, 100])).centroids).toEqual([0.5, 10, 13])
  })

  it('reports the inertia of the final centroids, and warns that it stopped early', async () => {
    const report = await fit([0, 2, 3, 10], [0, 2], {maxIter: 1})
    expect(report).toMatchObject({centroids: [0, 5], inertia: 33, converged: false})
    expect(report.codes).toContain('not-converged')
  })

  it.each([1e-6, 1e-30, 1e30])('scales the tolerance with the variance, at %d', async (size) => {
    const report = await fit([0, 2 * size, 3 * size, 10 * size], [0, 2 * size])
    expect(report.centroids.map((value) => value / size)).toEqual(close([5 / 3, 10], 5))
    expect(report.iterations).toBe(4)
  })

  it('keeps the digits of timestamps', async () => {
    const report = await fit(
      [0, 1, 10, 11].map((value) => 1_700_000_000 + value),
      undefined,
      {k: 2},
    )
    expect(report.centroids.toSorted((left, right) => left - right)).toEqual([1_700_000_000.5, 1_700_000_010.5])
    expect(report.inertia).toBe(1)
  })

  it('tells apart what the dot-product form cannot', async () => {
    const rows = [-10_000, 10_000].flatMap((base) => [0, 0.01, 0.5, 0.51].map((value) => base + value))
    expect((await fit(rows, [-10_000, -9999.5, 10_000, 10_000.5])).sizes).toEqual([2, 2, 2, 2])
  })

  it('lets no offset swallow later rows', async () => {
    const rows = [...upTo(2000).fill(1e9), 0, 1, 10, 11]
    expect((await fit(rows, [1e9, 0, 10])).centroids).toEqual([1e9, 0.5, 10.5])
  })

  it.each(['kmeans++', 'random'])('stops and warns with fewer distinct rows than k, from %s', async (init) => {
    const report = await fit([1, 1, 1, 5, 5], undefined, {k: 3, init})
    expect(report).toMatchObject({inertia: 0, converged: true})
    expect(new Set(report.centroids)).toEqual(new Set([1, 5]))
    expect(report.codes).toContain('empty-clusters')
  })

  it('refuses fewer rows than k', async () => {
    await expect(fit([1, 2], undefined, {k: 3})).rejects.toMatchObject({code: 'too-few-rows', exitCode: 2})
  })

  it('comes back from a start beyond f32', async () => {
    expect((await fit([0, 1, 10, 11], [0, 1e300])).centroids).toEqual([0.5, 10.5])
  })

  it.each([1e16, 1e37])('warns when a value of %d costs the others their digits', async (huge) => {
    expect((await fit([0, 1, 10, 11, huge], [0, 10, huge])).codes).toContain('coarse-sums')
  })

  it('finds many groups at a k that is seeded in rounds', async () => {
    const random = seeded(1)
    const rows = upTo(3000).map((row) => (row % 100) * 10 + random())
    expect((await fit(rows, undefined, {k: 100})).sizes).toEqual(upTo(100).fill(30))
  })

  it('gives far rows their clusters at a k that is seeded in rounds', async () => {
    const random = seeded(3)
    // Each far row holds nearly all of the cost in its turn, so that trials which were drawn together go stale.
    const rows = upTo(20_000).map((row) => (row % 2500 === 7 ? 4 ** (2 + row / 2500) : random()))
    const {sizes} = await fit(rows, undefined, {k: 70, maxIter: 1})
    expect(sizes.filter((size) => size < 20)).toEqual(upTo(8).fill(1))
  })

  it('gives a far group of 20 among 2M rows its cluster', async () => {
    const random = seeded(2)
    const rows = upTo(2_000_020).map((row) => random() + (row % 100_001 === 7 ? 1000 : 0))
    expect((await fit(rows, undefined, {k: 10, maxIter: 2})).sizes).toContain(20)
  })
})
