import {readFileSync} from 'node:fs'
import {describe, expect, it} from 'vitest'
import {kmeans, predictKMeans} from '../../../src/index.ts'
import {seeded} from '../../support/backends.ts'
import {gpumine, scratchFolder} from '../../support/cli.ts'
import {column, upTo} from './support.ts'

const scratch = scratchFolder()

describe('predict', async () => {
  const random = seeded(1)
  const rows = column(upTo(5000).map((row) => (row % 2) * 100 - Math.log(random())))
  const {model, distances} = await kmeans(rows, {init: [[0], [100]], assignments: true, distance: true})

  it.each([
    ['1%', 50],
    [0.002, 10],
    ['0.29%', 14],
    [0, 0],
  ])('marks the farthest %s of the training rows as outliers', async (outliers, count) => {
    const prediction = await predictKMeans(model, rows, {outliers})
    const line = (distances as Float64Array).toSorted().at(-1 - count) as number
    expect(prediction.report.outliers).toMatchObject({line, rows: count})
    expect(prediction.outliers).toEqual(Int32Array.from(distances ?? [], (distance) => Number(distance > line)))
  })

  it('comes near a share that the model does not keep', async () => {
    const {report} = await predictKMeans(model, rows, {outliers: '12.5%'})
    expect(Math.abs((report.outliers?.rows ?? 0) - 625)).toBeLessThan(25)
  })

  it('writes the distance and the mark, and draws the line', async () => {
    const [file, page] = [scratch.write('model.json', JSON.stringify(model)), scratch.path('page.html')]
    const {stdout} = await gpumine(['kmeans', 'predict', file, '--outliers', '1%', '--report', page], {
      stdin: '1\n130\n',
    })
    expect(stdout).toMatch(/^cluster,distance,outlier\n0,0\.0\d+,0\n1,2[89]\.\d+,1\n$/)
    expect(readFileSync(page, 'utf8')).toMatch(/Outlier line[^]*Distances/)
  })

  it('refuses a share that is none, and says how to renew an old model', async () => {
    for (const outliers of [1, 5, '-1%', 'few', '']) {
      await expect(predictKMeans(model, rows, {outliers})).rejects.toMatchObject({code: 'bad-flag'})
    }
    const old = {...model, outlierLines: undefined}
    await expect(predictKMeans(old, rows, {outliers: 0.01})).rejects.toMatchObject({
      cure: expect.stringContaining('--init'),
    })
  })

  it('warns of a row so far away that its distances round alike', async () => {
    const {report} = await predictKMeans(model, column([1, 1e6, 1e10, -1e30]))
    expect(report.warnings).toMatchObject([{code: 'far-rows', message: expect.stringMatching(/^2 rows.*row 2,/)}])
    expect(await predictKMeans(model, column([1e6]))).toMatchObject({
      clusters: Int32Array.of(1),
      report: {warnings: []},
    })
  })
})

it.each(['1', '1..2'])('a model that -k %s saves has the lines of all its rows', async (k) => {
  const rows = scratch.write(
    'long.csv',
    upTo(40_001)
      .map((row) => row % 20_000)
      .join('\n'),
  )
  const file = scratch.path('long.json')
  await gpumine(['kmeans', rows, '-k', k, '--threads', '1', '--model', file])
  const {report} = await predictKMeans(file, rows, {outliers: '1%'})
  expect(Math.abs(report.outliers.rows - 400)).toBeLessThan(20)
})
