// Against XGBoost: its scores on public data, and its predictions from an exported model.
import {readFileSync} from 'node:fs'
import {gunzipSync} from 'node:zlib'
import {describe, expect, it} from 'vitest'
import {evaluateBoost, exportBoost, predictBoost, trainBoost} from '../../../src/algorithms/boost/library.ts'
import {scratchFolder} from '../../support/cli.ts'
import {needsPython, needsSharedData, sharedPath} from '../../support/needs.ts'
import {python} from '../../support/python.ts'
import {HEADER, largestGap, linesOf, mixedRows, TASKS} from './support.ts'

const scratch = scratchFolder()

describe("with the defaults, the scores are near XGBoost's", () => {
  needsSharedData()
  const reference = () => JSON.parse(readFileSync(sharedPath('reference/classifiers.json'), 'utf8'))
  const scores = async (train: string, test: string, options = {}, evaluating = {}) =>
    evaluateBoost((await trainBoost(train, {backend: 'cpu', ...options})).model, test, {backend: 'cpu', ...evaluating})

  function cutAt1200(name: string): [string, string] {
    const [header, ...lines] = readFileSync(sharedPath('data', name), 'utf8').split('\n')
    const part = (ending: string, some: string[]) => scratch.write(ending + name, [header, ...some].join('\n'))
    return [part('train-', lines.slice(0, 1200)), part('test-', lines.slice(1200))]
  }

  it('on Adult', async () => {
    const [train, test] = ['data', 'test'].map((part) => sharedPath(`data/adult/adult.${part}.gz`))
    const {auc, accuracy} = await scores(train, test, {}, {labelMap: {'<=50K.': '<=50K', '>50K.': '>50K'}})
    expect(Math.abs(auc - reference().trees.adult.auc)).toBeLessThan(0.003)
    expect(Math.abs(accuracy - reference().trees.adult.accuracy)).toBeLessThan(0.004)
  })

  it('on KDD Cup 1999', async () => {
    const [train, test] = ['kddcup.data_10_percent', 'corrected'].map((name) => {
      const text = gunzipSync(readFileSync(sharedPath(`data/kdd99/${name}.gz`))).toString()
      return scratch.write(`${name}.csv`, text.replace(/,(?!normal)[a-z_\d]+\.$/gm, ',attack.'))
    })
    const {accuracy, classes} = await scores(train, test)
    expect(classes).toEqual(['attack.', 'normal.'])
    expect(Math.abs(accuracy - reference().trees.kdd_attack.accuracy)).toBeLessThan(0.005)
  })

  it('on digits and wine', async () => {
    const {digits, wine_quality} = reference().trees
    expect(Math.abs((await scores(...cutAt1200('digits.csv'))).accuracy - digits.accuracy)).toBeLessThan(0.02)
    const {rmse} = await scores(...cutAt1200('winequality-red.csv'), {regress: true})
    expect(Math.abs(rmse / wine_quality.rmse - 1)).toBeLessThan(0.03)
  })

  it('and the same where the trees are determined', async () => {
    const {report} = await trainBoost(sharedPath('data/digits.csv'), {regress: true, trees: 10, depth: 3})
    const expected = reference().digits_regression_depth_3.training_rmse_by_trees
    const found = Object.keys(expected).map((count) => report.learningCurve.training[count - 1])
    expect(largestGap(found, Object.values(expected))).toBeLessThan(1e-5)
  })
})

const PREDICT_WITH_XGBOOST = `
import json, sys, numpy, xgboost
answers = []
for case in json.load(open(sys.argv[1])):
    booster = xgboost.Booster(model_file=case["model"])
    cells = numpy.array(case["cells"], dtype=float)
    rows = xgboost.DMatrix(cells, feature_names=booster.feature_names, feature_types=booster.feature_types, enable_categorical=True)
    answers.append(booster.predict(rows).ravel().tolist())
print(json.dumps(answers))
`

describe('an exported model', () => {
  const rows = mixedRows(3000)
  const timed = scratch.write('timed.csv', HEADER + linesOf(rows))

  describe('in XGBoost', () => {
    needsPython()

    it('gives our predictions, with categories, gaps and unseen values', async () => {
      const fresh = mixedRows(500, 2)
      for (const [at, {cells}] of [...rows, ...fresh].entries()) {
        cells[1] = cells[1] - 1_700_000_000 + 100.1
        // Two bytes of categories.
        cells[4] = `shop é${(at * 7 + Math.round(cells[0] ?? 0)) % 400}`
      }
      fresh[0].cells[2] = 'unseen'
      fresh[1].cells[3] = null
      const [train, test] = [rows, fresh].map((part, at) => scratch.write(`${at}.csv`, HEADER + linesOf(part)))
      const cases = []
      for (const task of TASKS) {
        const {model} = await trainBoost(train, {...task, trees: 20})
        const output = scratch.path(`${task.label}.json`)
        const {columns, categories, warnings} = (await exportBoost(model, {output})).report
        expect(warnings).toEqual([])
        const codeOf = (cell, values) => (!values ? cell : values.includes(cell) ? values.indexOf(cell) : null)
        const cells = fresh.map((row) => row.cells.map((cell, at) => codeOf(cell, categories[columns[at]])))
        const {predictions, probabilities} = await predictBoost(model, test, {proba: !task.regress})
        const ours = task.label === 'two' ? probabilities.filter((_, at) => at % 2) : (probabilities ?? predictions)
        cases.push({model: output, cells, ours: [...ours]})
      }
      const answers = python(PREDICT_WITH_XGBOOST, scratch.write('cases.json', JSON.stringify(cases)))
      expect(largestGap(answers[0], cases[0].ours)).toBeLessThan(1e-5)
      expect(largestGap(answers[1], cases[1].ours)).toBeLessThan(1e-5)
      // XGBoost adds up amounts near 5,000 in f32.
      expect(largestGap(answers[2], cases[2].ours)).toBeLessThan(5000 * 1e-6)
    })
  })

  it('draws a warning where f32 merges the values that it tells apart', async () => {
    const {report} = await exportBoost((await trainBoost(timed, {...TASKS[0], trees: 5})).model)
    expect(report.warnings).toMatchObject([{code: 'export-loses-digits', message: expect.stringContaining('"time"')}])
  })
})
