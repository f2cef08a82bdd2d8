// Tables and models that once gave a wrong result in silence, or took memory out of all proportion.
import {readFileSync} from 'node:fs'
import {describe, expect, it} from 'vitest'
import {evaluateBayes, trainBayes} from '../../../src/algorithms/bayes/library.ts'
import {loadBayesModel} from '../../../src/algorithms/bayes/model-format.ts'
import {classScoresText} from '../../../src/primitives/classifiers/score-text.ts'
import {seeded} from '../../support/backends.ts'
import {gpumine, repositoryPath} from '../../support/cli.ts'
import {tablesAsText} from './support.ts'

const {scratch, file, train, predict} = tablesAsText()
const lines = (count: number, line: (row: number) => string) =>
  Array.from({length: count}, (_, row) => `${line(row)}\n`).join('')

describe('naive Bayes', () => {
  it('finds a category that is spelled otherwise than in training, and shows both spellings', async () => {
    const {model} = await train('grade,y\n1,a\n1,a\n2,b\n2,b\n3,b\n', {categorical: 'grade'})
    const table = 'grade,n\n1.0,1\n,2\n2.0,3\n'
    const {classes, probabilities, report} = await predict(model, table)
    expect(probabilities.map(([a]) => a)).toEqual([0.706, 0.4, 0.211].map((value) => expect.closeTo(value, 3)))
    expect([classes.join(''), (await predict(model, table, {proba: false})).classes.join('')]).toEqual(['abb', 'abb'])
    expect(report.notes).toContainEqual({
      code: 'other-spelling',
      message: expect.stringContaining('"1.0" in column "grade" counts as "1"'),
    })
  })

  it('says that a column is free text, and counts its words when asked', async () => {
    const table =
      'text,label\nwin cash now,spam\nwin cash now,spam\nfree prize win,spam\nsee you at lunch,ham\nlunch at noon,ham\nsee you soon,ham\ncall you at home,ham\n'
    // Its sentences need no warning about their spelling as well.
    expect((await train(`${table}Lunch at noon.,ham\n`)).report.warnings).toEqual([
      {code: 'free-text', message: expect.stringContaining('--text "text"')},
    ])
    const {model, report} = await train(table, {text: 'text'})
    const {classes, probabilities} = await predict(model, 'text,n\nwin a free cash prize,1\n')
    expect([report.warnings, classes, probabilities[0][1]]).toEqual([[], ['spam'], expect.closeTo(0.988, 3)])
  })

  it("takes neither pandas' index nor a last column of IDs for the label", async () => {
    const {report} = await trainBayes(repositoryPath('test/fixtures/bayes-default-label.parquet'))
    expect(report).toMatchObject({label: 'y', classes: ['a', 'b'], classCounts: [3, 2], columns: ['x']})
    expect((await train('x,y,row_id\n1,a,7\n2,a,8\n9,b,9\n')).report.label).toBe('y')
    expect((await train('x,z,class_id\n1,5,7\n2,5,7\n9,6,9\n')).report.label).toBe('class_id')
  })

  it("gives a table with no header the training table's names", async () => {
    const {model} = await train('1,5,a\n2,6,a\n8,1,b\n9,2,b\n', {names: ['age', 'hours', 'income']})
    const headed = async (table: string, options: object) =>
      (await predict(model, table, {header: undefined, proba: false, ...options})).header.join()
    expect(await headed('1,5,a\n9,1,b\n', {keep: 'income'})).toBe('income,prediction')
    expect(await headed('1,5\n9,1\n', {append: true})).toBe('age,hours,prediction')
    expect((await evaluateBayes(model, file('1,5,a\n9,1,b\n'), {label: 'income'})).correct).toBe(2)
  })

  it.each([
    ['a scale of 0', ({features}) => (features[0].scale = 0)],
    ['a mean of 1e300', ({features}) => (features[0].means[0] = 1e300)],
    ['a variance of 0', ({features}) => (features[0].variances[0] = 0)],
    ['a variance of 1e300', ({features}) => (features[0].variances[0] = 1e300)],
    ['an edge of 1e300', ({features}) => features[2].edges.splice(-1, 1, 1e300)],
    ['a repeated column', ({features}) => features.push(features[1])],
    ['its label as a column', ({features, label}) => (features[1].name = label)],
    ['priors that do not add up', ({priors}) => (priors[0] = 5)],
  ])('refuses a model with %s as damaged', async (_, edit) => {
    const model = JSON.parse(readFileSync(repositoryPath('test/fixtures/bayes-model-v1.json'), 'utf8'))
    edit(model)
    await expect(loadBayesModel(model)).rejects.toMatchObject({exitCode: 2, code: 'damaged-file'})
  })

  it.each([{varSmoothing: 0}, {varSmoothing: 1e100}, {bins: 3}])(
    'opens the model of extreme cells with %o',
    async (options) => {
      const {model} = await train('same,huge,tiny,y\n1,3.4e38,1e-60,a\n1,-3.4e38,2e-60,a\n1,3.4e38,9e-60,b\n', options)
      expect(await loadBayesModel(model)).toEqual(model)
    },
  )
})

describe('memory', () => {
  const PRINT_PEAK = `--import=data:text/javascript,process.on('exit',()=>console.error(process.resourceUsage().maxRSS))`
  async function peakBytesOf(...args: (string | number)[]) {
    const {status, stderr} = await gpumine(['bayes', ...args, '--backend', 'cpu', '--threads', 2], {
      env: {NODE_OPTIONS: PRINT_PEAK},
    })
    expect(status, stderr).toBe(0)
    return 1024 * Number(stderr.trim().split('\n').at(-1))
  }
  const modelOfClasses = async (count: number) =>
    (await train(`x,y\n${lines(2 * count, (row) => `${row},c${row >> 1}`)}`)).model

  it('stays under 500 MB for the probabilities of 1,000 classes', async () => {
    const model = file(JSON.stringify(await modelOfClasses(1000)))
    // The probabilities are 560 MB.
    const table = file(`x\n${lines(70_000, (row) => String(row % 2000))}`)
    expect(await peakBytesOf('predict', model, table, '--proba', '--output', '/dev/null')).toBeLessThan(500e6)
  })

  it('is not doubled by bins in a short table of 5,000 columns', async () => {
    const random = seeded(1)
    const table = file(
      lines(200, (row) => `${Array.from({length: 5000}, () => Math.floor(1e4 * random())).join()},${'ab'[row % 2]}`),
    )
    const training = ['train', table, '--model', scratch.path('wide.json')]
    expect(await peakBytesOf(...training, '--bins', 16)).toBeLessThan(2 * (await peakBytesOf(...training)))
  })

  it('holds no confusion matrix of 20,000 classes, and a note says so', async () => {
    const evaluation = await evaluateBayes(
      await modelOfClasses(20_000),
      file(`x,y\n${lines(10, (row) => `${2 * row},c${row}`)}`),
    )
    expect(evaluation).toMatchObject({
      correct: 10,
      notes: expect.arrayContaining([{code: 'confusion-left-out', message: expect.any(String)}]),
    })
    expect(evaluation).not.toHaveProperty('confusion')
    expect(classScoresText(evaluation, 10, 80).split('\n')).toHaveLength(15)
  })
})
