import {copyFileSync, readFileSync} from 'node:fs'
import {describe, expect, it, onTestFinished} from 'vitest'
import {evaluateBoost, exportBoost, openFleet, predictBoost, trainBoost} from '../../../src/index.ts'
import {gpumine, gpumineJson, repositoryPath, scratchFolder} from '../../support/cli.ts'
import {FEATURES, HEADER, largestGap, linesOf, mixedRows, TASKS} from './support.ts'

const scratch = scratchFolder()
const rows = mixedRows(600)
const table = scratch.write('mixed.csv', HEADER + linesOf(rows))
const fixture = (name: string) => repositoryPath(`test/fixtures/${name}`)
const [TWO, THREE, AMOUNT] = TASKS

describe('the commands', () => {
  it('train, predict, evaluate and export, with the flags that the library takes', async () => {
    const [model, page] = [scratch.path('model.json'), scratch.path('page.html')]
    const flags = {trees: 6, depth: 2, 'learning-rate': 0.5, l2: 2, 'min-child-weight': 30, bins: 8, subsample: 0.9}
    const more = {'column-sample': 0.7, weights: 'weight', cv: 3, 'early-stop': 4, categorical: 'count', seed: 3}
    const given = Object.entries({...flags, ...more, label: 'two', columns: FEATURES.join()})
    const words = given.flatMap(([flag, value]) => [`--${flag}`, value])
    const report = await gpumineJson(['boost', 'train', table, ...words, '--model', model, '--report', page])
    const camel = (flag: string) => flag.replace(/-(.)/g, (_, letter) => letter.toUpperCase())
    const trained = await trainBoost(table, Object.fromEntries(given.map(([flag, value]) => [camel(flag), value])))
    expect(JSON.parse(readFileSync(model, 'utf8'))).toEqual(trained.model)
    expect(report).toMatchObject({classes: ['no', 'yes'], rows: 600, validation: {method: 'cv', folds: 3, rows: 600}})
    expect(Object.keys(report.importance).slice(0, 2)).toEqual(['colour', 'x'])
    expect(Object.values(report.importance).reduce((sum, share) => sum + share)).toBeCloseTo(1, 12)
    expect(readFileSync(page, 'utf8')).toMatch(/Learning curve.*important columns.*ROC.*recision.recall/s)

    const decision = ['--positive', 'no', '--threshold', 0.8]
    const predicted = await gpumine(['boost', 'predict', model, table, '--proba', '--keep', 'two', ...decision])
    const [header, ...lines] = predicted.stdout
      .trim()
      .split('\n')
      .map((line) => line.split(','))
    expect(header).toEqual(['two', 'prediction', 'proba_no', 'proba_yes'])
    expect(lines.map((cells) => cells[1])).toEqual(lines.map((cells) => (cells[2] >= 0.8 ? 'no' : 'yes')))
    const {correct, auc} = await gpumineJson(['boost', 'evaluate', model, table, ...decision])
    expect([correct, auc > 0.85]).toEqual([lines.filter((cells) => cells[0] === cells[1]).length, true])
    expect((await gpumine(['boost', 'export', model])).stdout).toBe((await exportBoost(model)).json)
  })

  it('pipe a model of numbers into evaluate', async () => {
    const {stdout} = await gpumine(['boost', 'train', table, '--regress', '--columns', FEATURES.join(), '--trees', 5])
    const {predictions} = await predictBoost(JSON.parse(stdout), table)
    const rmse = Math.sqrt(rows.reduce((sum, {amount}, row) => sum + (amount - predictions[row]) ** 2, 0) / rows.length)
    expect((await evaluateBoost(JSON.parse(stdout), table)).rmse / rmse).toBeCloseTo(1, 6)
    expect((await gpumine(['boost', 'evaluate', '-', table], {stdin: stdout})).stdout).toContain(
      rmse.toFixed(1).slice(0, -1),
    )
  })
})

describe('rows that are kept aside', () => {
  it('are not learned, and leave the saved model as it is', async () => {
    const options = {...TWO, trees: 40, minChildWeight: 0}
    const {model, report} = await trainBoost(table, {...options, holdout: 0.5})
    expect(model).toEqual((await trainBoost(table, options)).model)
    expect((await evaluateBoost(model, table)).accuracy).toBeGreaterThan(0.98)
    expect(report.validation.accuracy).toBeLessThan(0.9)
    expect(report.learningCurve.validation.at(-1)).toBeCloseTo(report.validation.logLoss, 4)
  })

  it.each([THREE, AMOUNT])('stop the trees for $label where their loss is least', async (task) => {
    const {model, report} = await trainBoost(table, {...task, earlyStop: 5})
    const losses = report.learningCurve.validation
    expect([losses.indexOf(Math.min(...losses)) + 1, losses.length - 5]).toEqual([report.trees, report.trees])
    expect((report.validation.rmse ?? report.validation.logLoss) / Math.min(...losses)).toBeCloseTo(1, 4)
    expect(report.validation.rows).toBe(60)
    expect(model).toEqual((await trainBoost(table, {...task, trees: report.trees})).model)
  })
})

describe('a loaded table', () => {
  it.each([THREE, AMOUNT])('gives the trees of the file for $label, also to two fits at once', async (task) => {
    const fleet = await openFleet({backend: 'cpu'})
    onTestFinished(() => fleet.close())
    const loaded = await fleet.load(table, task)
    const fits = [{trees: 3}, {trees: 2, bins: 4, exclude: 'x'}]
    const trained = await Promise.all(fits.map((options) => loaded.trainBoost(options)))
    for (const [at, options] of fits.entries()) {
      expect(trained[at].model).toEqual((await trainBoost(table, {...task, ...options})).model)
    }
    await expect(loaded.trainBoost({regress: !task.regress})).rejects.toThrow('was loaded as')
  })

  it('resumes from the checkpoint of the file', async () => {
    const fleet = await openFleet({backend: 'cpu'})
    onTestFinished(() => fleet.close())
    const checkpoint = scratch.path('loaded-checkpoint')
    copyFileSync(fixture('boost-v1.checkpoint'), checkpoint)
    const {model, report} = await (await fleet.load(table, TWO)).trainBoost({trees: 3, depth: 3, checkpoint})
    expect(report.notes.map(({code}) => code)).toContain('resumed')
    expect(model).toEqual(JSON.parse(readFileSync(fixture('boost-model-v1.json'), 'utf8')))
  })
})

describe('bad input', () => {
  const file = (lines: string[]) => scratch.write('bad.csv', `x,y\n${lines.join('\n')}\n`)
  const counting = (count: number, line) => Array.from({length: count}, (_, row) => line(row))

  it.each([
    ['one class', counting(9, (row) => `${row},a`), {}, /1 value.*"a"/, /--label/],
    ['a measurement', counting(99, (row) => `${row},${row / 7}`), {}, /measurement/, /--regress/],
    ['a long measurement', counting(3000, (row) => `${row},${(row >> 1) / 8}`), {}, /1,500 values/, /--regress/],
    [
      'text to regress',
      counting(9, (row) => `${row},k${row % 2}`),
      {regress: true},
      /holds text/,
      /Leave --regress out/,
    ],
    [
      'no weight',
      counting(9, (row) => `0,k${row % 2}`).map((line) => `1,${line}`),
      {names: ['a', 'w', 'y'], skip: 1, weights: 'w'},
      /weight of 0/,
      /--weights/,
    ],
    [
      '16,001 categories',
      counting(32_002, (row) => `c${row >> 1},k${row % 2}`),
      {},
      /16,001 categories/,
      /--exclude "x"/,
    ],
    ['a column of names', counting(99, (row) => `n${row},k${row % 2}`), {}, /another value in each/, /--exclude "x"/],
    ['a deep tree', ['1,a'], {depth: 17}, /--depth is 17/, /1 to 16/],
    ['no step', ['1,a'], {learningRate: 0}, /--learning-rate is 0/, /above 0/],
  ])('of %s is refused with a cure', async (_, lines, options, message, cure) => {
    await expect(trainBoost(file(lines), options)).rejects.toMatchObject({
      exitCode: 2,
      message: expect.stringMatching(message),
      cure: expect.stringMatching(cure),
    })
  })

  it('of a class too rare for the folds is named, and the fold that lacks it still trains', async () => {
    const {report} = await trainBoost(file(counting(60, (row) => `${row},${row ? `k${row >> 5}` : 'rare'}`)), {
      cv: 3,
      trees: 3,
    })
    expect(report.warnings).toMatchObject([{code: 'rare-class', message: expect.stringContaining('"rare"')}])
    expect(report.validation.logLoss).toBeLessThan(1)
  })

  it('of free text draws one warning', async () => {
    const sentences = file(counting(99, (row) => `${row < 9 ? 'See' : 'see'} you at gate ${row % 70},k${row % 2}`))
    expect((await trainBoost(sentences, {trees: 1})).report.warnings).toMatchObject([{code: 'free-text'}])
  })

  it('of categories that seldom recur draws a warning, unless they are listed', async () => {
    const tickets = file(counting(99, (row) => `t${row % 70},k${row % 2}`))
    expect((await trainBoost(tickets, {trees: 1})).report.warnings).toMatchObject([{code: 'many-categories'}])
    expect((await trainBoost(tickets, {trees: 1, categorical: 'x'})).report.warnings).toEqual([])
  })

  it('of flags for classes is refused by a model of numbers', async () => {
    const {model} = await trainBoost(table, {...AMOUNT, trees: 1})
    await expect(predictBoost(model, table, {proba: true})).rejects.toThrow('--proba is for classes')
    await expect(evaluateBoost(model, table, {threshold: 0.5})).rejects.toThrow('predicts a number')
  })

  it.each([
    ['a loop', (model) => (model.trees[0][0].left = 0)],
    ['a child past the end', (model) => model.trees[0].pop()],
    ['an unknown feature', (model) => (model.trees[0][0].feature = 9)],
    [
      'an unknown category',
      (model) =>
        model.trees
          .flat()
          .find((node) => node.categories)
          .categories.push(99),
    ],
    ['a huge leaf', (model) => (model.trees[0].at(-1).value = 1e300)],
    ['a repeated column', (model) => (model.features[1].name = model.features[0].name)],
    ['a class without trees', (model) => model.classes.push('more')],
  ])('of a model with %s is refused as damaged', async (_, damage) => {
    const model = JSON.parse(readFileSync(fixture('boost-model-v1.json'), 'utf8'))
    damage(model)
    await expect(predictBoost(model, table)).rejects.toMatchObject({code: 'damaged-file'})
  })
})

describe('version 1 of', () => {
  const stored = fixture('boost-model-v1.json')

  it('a model predicts as it did', async () => {
    const asked = scratch.write(
      'asked.csv',
      `${FEATURES.join()}\n-1.5,1700000003,c3,0,7\n,1700000019,,8,7\n1.9,1700000025,c4,,7\n`,
    )
    const {probabilities} = await predictBoost(stored, asked, {proba: true})
    expect(
      largestGap(
        probabilities.filter((_, at) => at % 2),
        [0.145819, 0.4664058, 0.7283818],
      ),
    ).toBeLessThan(1e-6)
  })

  it('a checkpoint resumes to that model', async () => {
    const checkpoint = scratch.path('checkpoint')
    copyFileSync(fixture('boost-v1.checkpoint'), checkpoint)
    const {model, report} = await trainBoost(table, {...TWO, trees: 3, depth: 3, backend: 'cpu', checkpoint})
    expect(report.notes.map(({code}) => code)).toContain('resumed')
    expect(model).toEqual(JSON.parse(readFileSync(stored, 'utf8')))
  })
})
