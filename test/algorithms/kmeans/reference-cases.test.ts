import {readFileSync} from 'node:fs'
import {describe, expect, it} from 'vitest'
import {kmeans, openFleet} from '../../../src/index.ts'
import {needsBackend, needsSharedData, sharedPath} from '../../support/needs.ts'
import {KDD_COLUMNS, runsLongTests, upTo, withKernel} from './support.ts'

const SMALL_CASES = ['iris-raw', 'wine-raw', 'wine-standardized', 'digits-raw', 's1-raw', 'a3-raw']
const KDD_CASES = ['kdd-raw', 'kdd-standardized']

function caseOf(name: string) {
  const expected = JSON.parse(readFileSync(sharedPath('reference/kmeans', `${name}.json`), 'utf8'))
  const columns = KDD_CASES.includes(name) ? KDD_COLUMNS : expected.columns
  return {
    expected,
    path: sharedPath('data', expected.data),
    columns,
    init: sharedPath('reference/kmeans', expected.init),
  }
}

const relativeError = (value: number, expected: number) => Math.abs(value / expected - 1)

describe.each(['cpu', 'webgpu'] as const)("scikit-learn's answers on %s", (backend) => {
  needsSharedData()
  needsBackend(backend)

  async function fit(name: string, maxIter?: number) {
    const {expected, path, columns, init} = caseOf(name)
    const {report} = await kmeans(path, {backend, columns, init, standardize: expected.standardize, tol: 0, maxIter})
    return {report, expected}
  }

  it.each(SMALL_CASES)('%s', async (name) => {
    const {report, expected} = await fit(name)
    expect(report).toMatchObject({sizes: expected.sizes, iterations: expected.iterations, converged: true})
    expect(relativeError(report.inertia, expected.inertia)).toBeLessThan(1e-5)
    const errors = report.centroids.flat().map((value, at) => Math.abs(value - expected.centroids.flat()[at]))
    expect(Math.max(...errors) / Math.max(...expected.centroids.flat())).toBeLessThan(1e-6)
  })

  it('assigns the rows once more after the last update', async () => {
    const {report, expected} = await fit('digits-raw', 5)
    expect(relativeError(report.inertia, expected.inertia_after[5])).toBeLessThan(1e-5)
  })

  // Rows are f32, so among half a million a near tie can fall the other way.
  it.runIf(backend === 'cpu' || runsLongTests).each(KDD_CASES)('%s', async (name) => {
    const {report, expected} = await fit(name)
    const misplaced = report.sizes.map((size, cluster) => Math.abs(size - expected.sizes[cluster]))
    expect(Math.max(...misplaced)).toBeLessThanOrEqual(expected.rows / 10_000)
    expect(Math.abs(report.iterations - expected.iterations)).toBeLessThanOrEqual(1)
    expect(relativeError(report.inertia, expected.inertia)).toBeLessThan(1e-4)
    if (runsLongTests)
      console.log(
        name,
        backend,
        Math.max(...misplaced),
        report.iterations,
        relativeError(report.inertia, expected.inertia),
      )
  })
})

describe('the filters on raw KDD', () => {
  needsSharedData()
  needsBackend('webgpu')

  it("give the direct kernel's model and assignments", async () => {
    const {path, columns, init} = caseOf('kdd-raw')
    const [skip, maxIter] = runsLongTests ? [0, 300] : [380_000, 3]
    const fit = async (kernel: string) => {
      const options = {backend: 'webgpu', columns, init, skip, maxIter, tol: 0, assignments: true} as const
      const {model, clusters} = await withKernel(kernel, () => kmeans(path, options))
      return {model, clusters: clusters.join()}
    }
    const direct = await fit('direct')
    for (const kernel of ['tensor', 'narrow']) expect(await fit(kernel), kernel).toEqual(direct)
  })
})

describe('k-means++', () => {
  needsSharedData()

  it.each(runsLongTests ? [...SMALL_CASES, ...KDD_CASES] : SMALL_CASES)(
    "is as good as scikit-learn's on %s",
    async (name) => {
      const {expected, path, columns} = caseOf(name)
      const fleet = await openFleet()
      const inertias = []
      try {
        const dataset = await fleet.load(path, {columns})
        for (const seed of upTo(51)) {
          inertias.push((await dataset.kmeans({k: expected.k, standardize: expected.standardize, seed})).report.inertia)
        }
      } finally {
        await fleet.close()
      }
      const ratio = inertias.sort((left, right) => left - right)[25] / expected.kmeans_plus_plus.median
      if (runsLongTests) console.log(name, 'median inertia over the reference', ratio)
      expect(ratio).toBeLessThanOrEqual(1.05)
    },
  )
})
