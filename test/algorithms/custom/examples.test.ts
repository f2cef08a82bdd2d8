import {readFileSync} from 'node:fs'
import {describe, expect, it} from 'vitest'
import {gpumine, gpumineJson, repositoryPath} from '../../support/cli.ts'
import {needsBackend, needsSharedData, sharedPath} from '../../support/needs.ts'
import {useSshHosts} from '../../support/ssh-hosts.ts'

const example = (name: string) => repositoryPath(`examples/jobs/${name}.ts`)
const WINE = repositoryPath('datasets/wine.csv')

/** The largest difference, each divided by its own scale. NaN if a value is missing. */
function largestError(found, expected, scaleAt = (_at: number) => 1) {
  const [left, right] = [found.flat(), expected.flat()]
  expect(left.length).toBe(right.length)
  return Math.max(...right.map((value, at) => Math.abs(left[at] - value) / (scaleAt(at) || 1)))
}

describe.each(['cpu', 'webgpu'])('the example jobs on %s', (backend) => {
  needsBackend(backend)

  describe.each([
    ['wine', WINE, 'cultivar'],
    ['digits', sharedPath('data/digits.csv'), 'digit'],
  ])('with %s', (name, file, label) => {
    if (name === 'digits') needsSharedData()
    const expected = JSON.parse(readFileSync(repositoryPath(`test/fixtures/jobs/${name}.json`), 'utf8'))
    const run = async (job: string, ...flags: string[]) =>
      (await gpumineJson(['run', example(job), file, '--backend', backend, ...flags])).result

    // Cells are f32, which keeps 6e-8 of each. 1e-6 of a column's deviation allows for a mean of several deviations.
    it("gives NumPy's statistics", async () => {
      const rows = await run('statistics', '--exclude', label)
      const field = (key: string) => rows.map((row) => row[key])
      expect(largestError(field('mean'), expected.mean, (at) => expected.std[at])).toBeLessThan(1e-6)
      expect(largestError(field('std'), expected.std, (at) => expected.std[at])).toBeLessThan(1e-6)
      expect([field('min'), field('max'), field('histogram')]).toEqual([
        expected.min,
        expected.max,
        expected.histograms,
      ])
    })

    it("gives NumPy's covariance and scikit-learn's components", async () => {
      const {covariance, components} = await run('pca', '--exclude', label, '--set', 'components=3')
      const {std, variances} = expected
      const field = (key: string) => components.map((component) => component[key])
      const rows = covariance.filter((_, row) => row % 6 === 0)
      const scaleAt = (at) => std[6 * Math.floor(at / std.length)] * std[at % std.length]
      expect(largestError(rows, expected.covarianceRows, scaleAt)).toBeLessThan(1e-6)
      expect(largestError(field('variance'), variances, (at) => variances[at])).toBeLessThan(1e-6)
      expect(largestError(field('share'), expected.shares)).toBeLessThan(1e-6)
      expect(largestError(field('axis'), expected.axes)).toBeLessThan(1e-6)
    })

    // It stops at a gradient of 1e-6 a row, and the penalty's curvature is 1 / rows: that leaves 2e-3 of a weight on digits.
    it("gives scikit-learn's logistic regression", async () => {
      const {weights, intercepts, accuracy} = await run('logistic', '--label', label)
      expect(largestError(weights, expected.weights)).toBeLessThan(2e-3)
      // Intercepts have no penalty, so they are held less firmly.
      expect(largestError(intercepts, expected.intercepts)).toBeLessThan(1e-2)
      expect(accuracy).toBeCloseTo(expected.accuracy, 9)
    })
  })

  describe('over SSH', () => {
    const ssh = useSshHosts(2)

    it.each(['statistics', 'pca', 'logistic'])('prints the same bytes from %s as alone', async (job) => {
      const command = ['run', example(job), WINE, '--backend', backend]
      const alone = await gpumine(command)
      const output = `${ssh().folder}/result`
      const {workers} = await gpumineJson([...command, '--hosts', ssh().hostsFile(), '--output', output])
      expect(workers.map(({rows}) => rows > 0)).toEqual([true, true])
      expect(readFileSync(output, 'utf8')).toBe(alone.stdout)
    })
  })
})
