import {afterEach, describe, expect, it, vi} from 'vitest'
import {Gpu} from '../../src/backends/webgpu/gpu.ts'
import {FleetTable} from '../../src/fleet/table.ts'
import {dedupe, findNeighbors, kmeans, trainBoost} from '../../src/index.ts'
import {seeded} from '../support/backends.ts'
import {needsBackend} from '../support/needs.ts'

const random = seeded(3)
const tableOf = (columnCount: number) => ({values: Float32Array.from({length: 400 * columnCount}, random), columnCount})
const backend = 'webgpu'

const JOBS = {
  'a weighted k-means': ['sum-moves', () => kmeans(tableOf(6), {backend, k: 3, weights: 6, standardize: true})],
  'a k-means that seeds in rounds': ['choose-steps', () => kmeans(tableOf(66), {backend, k: 256, maxIter: 2})],
  'boosted trees': ['boost/to-floats', () => trainBoost(tableOf(9), {backend, label: 9, regress: true, trees: 2})],
  neighbors: ['neighbors-strips', () => findNeighbors(tableOf(20), {backend, k: 2, metric: 'dot'})],
  dedupe: ['neighbors-strips', () => dedupe(tableOf(200), {backend, within: 0.001, metric: 'cosine'})],
} as const

describe('while the rows load', () => {
  needsBackend(backend)
  afterEach(() => void vi.restoreAllMocks())

  it.each(Object.entries(JOBS))('every shader of %s starts to compile', async (_, [lastLabel, run]) => {
    const compiling = vi.spyOn(Gpu.prototype, 'pipeline')
    const labels = () => compiling.mock.calls.map(([label]) => label)
    const {value: load} = Object.getOwnPropertyDescriptor(FleetTable.prototype, 'load') as PropertyDescriptor
    vi.spyOn(FleetTable.prototype, 'load').mockImplementation(async function (this: FleetTable, ...given) {
      const dataset = await load.apply(this, given)
      await vi.waitFor(() => expect(labels()).toContain(lastLabel), {timeout: 60_000})
      compiling.mockClear()
      return dataset
    })
    await run()
    expect(labels()).toEqual([])
  })
})
