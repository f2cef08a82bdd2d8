// scikit-learn's answers on public data.
import {readFileSync} from 'node:fs'
import {gunzipSync} from 'node:zlib'
import {describe, expect, it} from 'vitest'
import {evaluateBayes, trainBayes} from '../../../src/algorithms/bayes/library.ts'
import {BACKEND_NAMES} from '../../../src/core/backend.ts'
import {classScoresText} from '../../../src/primitives/classifiers/score-text.ts'
import {needsBackend, needsSharedData, sharedPath} from '../../support/needs.ts'
import {expectWithin, predictFile} from './support.ts'

const KDD_SYMBOLS = '2,3,4,7,12,21,22'
const ADULT_LABELS = ['<=50K.=<=50K', '>50K.=>50K']

const CASES = [
  {name: 'iris-gaussian'},
  {name: 'wine-gaussian'},
  {name: 'digits-gaussian'},
  {name: 'penguins-mixed', train: {label: 'species', exclude: 'year'}},
  {name: 'mushroom-categorical', train: {label: 1}},
  {name: 'mushroom-literal', train: {label: 1, na: []}},
  {name: 'adult-mixed', test: {skip: 1, labelMap: ADULT_LABELS}},
  {name: 'kdd-gaussian', train: {exclude: KDD_SYMBOLS}, isLarge: true},
  {name: 'kdd-mixed', train: {categorical: KDD_SYMBOLS}, isLarge: true},
]

const sumOf = (values: number[]) => values.reduce((total, value) => total + value, 0)

/** A column's standard deviation over all classes, before smoothing. */
function spreadOf({means, variances, priors, epsilon}, column: number) {
  const mean = sumOf(priors.map((prior, place) => prior * means[place][column]))
  const scatter = priors.map(
    (prior, place) => prior * (variances[place][column] - epsilon + (means[place][column] - mean) ** 2),
  )
  return Math.sqrt(Math.max(0, sumOf(scatter)))
}

describe.each(BACKEND_NAMES)("scikit-learn's answers on %s", (backend) => {
  needsSharedData()
  needsBackend(backend)

  it.each(CASES.filter(({isLarge}) => !isLarge || backend !== 'gpujs'))('$name', async ({name, train, test}) => {
    const expected = JSON.parse(readFileSync(sharedPath('reference/bayes', `${name}.json`), 'utf8'))
    const {model, report} = await trainBayes(sharedPath('data', expected.train), {...train, backend})
    expect(report.workers[0].backend).toBe(backend)
    expect([report.rows, report.classes, report.classCounts]).toEqual([
      expected.train_rows,
      expected.classes,
      expected.class_counts,
    ])
    const categories = model.features.filter((feature) => feature.kind === 'categorical')
    const tables = ({values, counts}) => ({values, counts})
    expect(categories.map(tables)).toEqual(expected.categorical.map((column) => tables(expected.categories[column])))
    expectWithin(report.means ?? [], expected.means ?? [], (_, column) => 1e-6 * spreadOf(expected, column))
    expectWithin(report.variances ?? [], expected.variances ?? [], (variance) => 1e-5 * variance)

    const testFile = sharedPath('data', expected.test)
    const {classes} = await predictFile(model, testFile, {...test, backend})
    const answers = gunzipSync(readFileSync(sharedPath('reference/bayes', expected.predictions)))
      .toString()
      .trimEnd()
      .split('\n')
    const differing = answers.filter((answer, row) => classes[row] !== answer).length
    expect(classes.length).toBe(expected.test_rows)
    expect(differing).toBeLessThanOrEqual(expected.near_ties + Math.floor(expected.test_rows / 10_000))

    const evaluation = await evaluateBayes(model, testFile, {...test, backend})
    expect(Math.abs(evaluation.correct - expected.correct)).toBeLessThanOrEqual(differing)
    expect(evaluation.unseenClassRows).toBe(expected.test_rows_of_unseen_class)
    if (categories.length > 0 && name !== 'penguins-mixed') {
      const skipped = expected.categorical.map((column) => expected.categories[column].test_cells_skipped)
      expect(evaluation.missingCells + evaluation.unseenCells).toBe(sumOf(skipped))
    }
  })
})

describe('public data', () => {
  needsSharedData()
  needsBackend('webgpu')

  it('reaches 0.90 on KDD with bins, with one model from both backends, in a table that fits 80 columns', async () => {
    const training = sharedPath('data/kdd99/kddcup.data_10_percent.gz')
    const {model} = await trainBayes(training, {categorical: KDD_SYMBOLS, bins: 16, backend: 'cpu'})
    expect((await trainBayes(training, {categorical: KDD_SYMBOLS, bins: 16, backend: 'webgpu'})).model).toEqual(model)
    const evaluation = await evaluateBayes(model, sharedPath('data/kdd99/corrected.gz'))
    expect([evaluation.rows, evaluation.unseenClassRows]).toEqual([311_029, 18_729])
    expect(evaluation.correct / 311_029).toBeGreaterThanOrEqual(0.9)
    const lines = classScoresText(evaluation, evaluation.rows, 80).split('\n')
    expect(lines.filter(({length}) => length > 80)).toEqual([])
    expect(
      lines
        .filter((line) => /^ +#\d/.test(line))
        .join('')
        .match(/#\d+/g),
    ).toHaveLength(23)
  })

  it("suggests --label-map for Adult's test labels, which end in a full stop", async () => {
    const {model} = await trainBayes(sharedPath('data/adult/adult.data.gz'))
    await expect(evaluateBayes(model, sharedPath('data/adult/adult.test.gz'), {skip: 1})).rejects.toMatchObject({
      exitCode: 2,
      message: expect.stringMatching(/"<=50K\.", ">50K\.".*"<=50K", ">50K"/),
      cure: expect.stringContaining(ADULT_LABELS.map((pair) => `--label-map '${pair}'`).join(' ')),
    })
  })
})
