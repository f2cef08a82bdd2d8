import {readFileSync} from 'node:fs'
import {describe, expect, it} from 'vitest'
import {kmeans, openFleet, predictKMeans, runJob, trainBayes, trainBoost, transform} from '../../../src/index.ts'
import {seeded} from '../../support/backends.ts'
import {gpumine, repositoryPath, scratchFolder} from '../../support/cli.ts'
import {needsBackend, needsSharedData, sharedPath} from '../../support/needs.ts'
import {CUSTOMER_NAMES, cellsOf, csvOf, customers, QUIET, transformed, written} from './support.ts'

const scratch = scratchFolder()
const WINE = repositoryPath('datasets/wine.csv')
const CUSTOMERS = scratch.write('customers.csv', csvOf([CUSTOMER_NAMES, ...customers()]))
const PCA = {steps: [{pca: 3}], standardize: true}

describe.each(['cpu', 'webgpu'] as const)('--pca on %s', (backend) => {
  needsBackend(backend)

  describe('of wine', () => {
    needsSharedData()
    it("gives scikit-learn's components within 1e-5", async () => {
      const {wine_pca: expected} = JSON.parse(readFileSync(sharedPath('reference/steps/cases.json'), 'utf8'))
      const [names, ...rows] = cellsOf(await transformed(WINE, {...PCA, backend}))
      expect(names).toEqual(['cultivar', 'pc1', 'pc2', 'pc3'])
      const {model} = await kmeans(WINE, {...QUIET, ...PCA, backend, k: 3})
      for (const [pc, share] of expected.explained_variance_ratio.entries()) {
        expect(Math.abs((model.steps as never[])[0]['shares'][pc] - share)).toBeLessThan(1e-7)
        const sign = Math.sign(Number(rows[0][pc + 1]) * expected.first_rows[0][pc])
        for (const [row, values] of expected.first_rows.entries())
          expect(Math.abs(sign * Number(rows[row][pc + 1]) - values[pc])).toBeLessThan(1e-5)
      }
    })
  })

  it('gives the same model whether rows are projected where they lie or as they are read', async () => {
    const options = {...QUIET, ...PCA, backend, k: 3}
    const [loaded, read] = [{}, {checkpoint: scratch.path('forces-a-read')}].map((more) => ({...options, ...more}))
    expect((await kmeans(WINE, loaded)).model).toEqual((await kmeans(WINE, read)).model)
    const assigned = (chosen: object) => written((assignments) => kmeans(WINE, {...chosen, append: true, assignments}))
    expect(await assigned(loaded)).toBe(await assigned(read))
  })
})

describe('--pca', () => {
  const draw = seeded(9)
  const long = Array.from({length: 60_000}, (_, row) => [
    1.7e9 + 1e4 * draw(),
    draw() ** 8,
    row % 7,
    draw() - (row % 2),
  ])
  const LONG = scratch.write('long.csv', csvOf([['time', 'rare', 'b', 'c'], ...long.map((row) => row.map(String))]))

  it('gives the same bytes on any number of threads and workers, and beyond memory', async () => {
    const flags = ['kmeans', LONG, '--standardize', '--pca', 2, '-k', 3, '--backend', 'cpu', '--model', '-']
    const expected = await written((model) =>
      kmeans(LONG, {...QUIET, ...PCA, steps: [{pca: 2}], k: 3, threads: 1, model}),
    )
    expect((await gpumine([...flags, '--threads', 5], {env: {GPUMINE_HOST_MEMORY: '300000'}})).stdout).toBe(expected)
    expect((await gpumine([...flags, '--workers', 2, '--data', 'shared'])).stdout).toBe(expected)
  })

  it('writes into an array what it writes as text', async () => {
    const output = scratch.path('components.npy')
    await transform(LONG, {...QUIET, ...PCA, output})
    const valuesOf = (lines: string[][]) => Float32Array.from(lines.flat(), Number)
    const found = cellsOf(await transformed(output, {}))
    expect(found.length).toBe(long.length)
    expect(valuesOf(found).join()).toBe(valuesOf(cellsOf(await transformed(LONG, PCA)).slice(1)).join())
  })

  it('keeps the digits of a column whose mean is far beyond its spread', async () => {
    // The first row keeps the column from being given an offset.
    const xs = Array.from({length: 4000}, (_, row) => (row === 0 ? 0 : Math.fround(5000 + draw())))
    const {model} = await kmeans(
      xs.map((x) => [x, draw()]),
      {...QUIET, steps: [{pca: 1}], standardize: true, k: 1},
    )
    const mean = xs.reduce((sum, x) => sum + x) / xs.length
    const deviation = Math.sqrt(xs.reduce((sum, x) => sum + (x - mean) ** 2, 0) / xs.length)
    expect(Math.abs((model.steps as never[])[0]['scales'][0] / deviation - 1)).toBeLessThan(1e-7)
  })

  it('finds the plane that a wide column of vectors lies in', async () => {
    const [first, second] = [0, 1].map(() => Array.from({length: 300}, () => draw() - 0.5))
    const lines = Array.from({length: 40}, (_, id) => {
      const [a, b] = [draw(), draw()]
      return JSON.stringify({name: `row ${id}`, embedding: first.map((item, at) => a * item + b * second[at])})
    })
    const file = scratch.write('wide.jsonl', lines.join('\n'))
    const {model, clusters} = await kmeans(file, {...QUIET, steps: [{pca: 3}], k: 2, assignments: true})
    const [one, two, three]: number[] = (model.steps as never[])[0]['shares']
    expect([Math.abs(one + two - 1), three].every((error) => error < 1e-6)).toBe(true)
    expect(model.inputColumns).toEqual(['name', 'pc1', 'pc2', 'pc3'])
    expect((await predictKMeans(model, file, QUIET)).clusters).toEqual(clusters)
  })

  it.each([
    [{}, ['spend', 'visits', 'age'], ['pc1', 'pc2']],
    [{columns: '2-3'}, ['spend', 'visits'], ['pc1', 'pc2']],
    [{exclude: 'age'}, ['spend', 'visits'], ['pc1', 'pc2']],
    [{keep: '4'}, ['spend', 'visits'], ['pc1', 'pc2']],
    [{weights: 3}, ['spend', 'age'], ['pc1', 'pc2']],
    [{columns: 'pc2'}, ['spend', 'visits', 'age'], ['pc2']],
  ])('takes the features that %j leaves', async (options, reads, columns) => {
    const {model} = await kmeans(CUSTOMERS, {...QUIET, steps: [{pca: 2}], k: 2, ...options})
    expect([model.steps?.[0].reads, model.columns]).toEqual([reads, columns])
  })

  it('leaves the label and the categories to a classifier, and is not standardized twice', async () => {
    const options = {...QUIET, steps: [{pca: 1}], standardize: true}
    expect((await trainBayes(CUSTOMERS, options)).report).toMatchObject({label: 'outcome', columns: ['region', 'pc1']})
    const {model} = await trainBoost(CUSTOMERS, {...options, label: 4, regress: true, trees: 2})
    expect([model.label, model.steps?.[0].reads]).toEqual(['age', ['spend', 'visits']])
    expect((await kmeans(CUSTOMERS, {...options, k: 2})).model.standardize).toBe(false)
  })

  it('stands anywhere among the steps, and serves own jobs and loaded tables', async () => {
    const all = cellsOf(await transformed(WINE, PCA)).slice(1)
    const steps = [{pca: 3}, {where: 'pc1 > 0'}, {aggregate: 'n = count(*)'}]
    expect(await transformed(WINE, {...PCA, steps})).toBe(`n\n${all.filter(([, pc1]) => Number(pc1) > 0).length}\n`)
    const {result} = await runJob<{max: number}[]>(repositoryPath('examples/jobs/statistics.ts'), WINE, {
      ...QUIET,
      ...PCA,
    })
    expect(result[0].max).toBe(Math.max(...all.map(([, pc1]) => Number(pc1))))
    const fleet = await openFleet(QUIET)
    const dataset = await fleet.load(WINE, PCA)
    const {model, report} = await dataset.kmeans({k: 3}).finally(() => fleet.close())
    expect(report.steps).toMatchObject([{step: '--pca 3', rowsIn: 178, rowsOut: 178}])
    expect(model).toEqual((await kmeans(WINE, {...QUIET, ...PCA, k: 3})).model)
  })

  const GAPS = scratch.write('gaps.csv', 'a,b,c\n1,2,3\n2,,5\n4,1,1\n0,7,2\n')

  it('drops rows with gaps on request, also to predict', async () => {
    const {model, clusters} = await kmeans(GAPS, {
      ...QUIET,
      steps: [{pca: 2}],
      missing: 'drop',
      k: 2,
      assignments: true,
    })
    expect([...clusters].map((cluster) => cluster < 0)).toEqual([false, true, false, false])
    expect((await predictKMeans(model, GAPS, QUIET)).clusters).toEqual(clusters)
  })

  it.each([
    [{steps: [{pca: 2}]}, /gaps.csv:3: .*"b"/],
    [{steps: [{pca: 4}]}, /cannot make 4 components of 3 features/],
    [{steps: [{pca: 2}], exclude: 'nothing'}, /"nothing", but the input has no such column/],
    // Before the fit would meet the gap.
    [{steps: [{pca: 2}, {where: 'pc3 > 0'}]}, /--where pc3 > 0: .*pc3/],
    [{steps: [{pca: 2}, {sort: 'pc3'}]}, /--sort pc3: .*pc3/],
    [{steps: [{pca: 2}, {limit: 2}, {pca: 1}, {where: 'pc2 > 0'}]}, /--where pc2 > 0: .*pc2/],
    [{steps: [{pca: 2}, {where: 'pc1 > 0'}], columns: 'pc9'}, /--columns names "pc9"/],
    [{standardize: true}, /only prepares the features for --pca/],
  ])('refuses %j', async (options, message) => {
    await expect(transformed(GAPS, options)).rejects.toThrow(message)
  })
})
