import {readFileSync} from 'node:fs'
import {describe, expect, it} from 'vitest'
import {gpumineJson} from '../../support/cli.ts'
import {needsSharedData, sharedPath} from '../../support/needs.ts'

describe("scikit-learn's k-means answers on gpujs", () => {
  needsSharedData()

  it.each(['iris-raw', 'wine-raw', 'wine-standardized', 'digits-raw', 's1-raw', 'a3-raw'])('%s', async (name) => {
    const expected = JSON.parse(readFileSync(sharedPath('reference/kmeans', `${name}.json`), 'utf8'))
    const start = ['--init', sharedPath('reference/kmeans', expected.init), '-k', expected.k, '--tol', 0]
    const columns = ['--columns', expected.columns.join(), ...(expected.standardize ? ['--standardize'] : [])]
    const report = await gpumineJson([
      'kmeans',
      sharedPath('data', expected.data),
      ...start,
      ...columns,
      '--backend',
      'gpujs',
    ])
    expect(report).toMatchObject({
      workers: [{backend: 'gpujs'}],
      iterations: expected.iterations,
      sizes: expected.sizes,
    })
    // Rows and distances are f32.
    expect(Math.abs(report.inertia / expected.inertia - 1)).toBeLessThan(1e-6)
  })
})
