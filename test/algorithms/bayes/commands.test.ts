import {readFileSync} from 'node:fs'
import {describe, expect, it} from 'vitest'
import {evaluateBayes} from '../../../src/algorithms/bayes/library.ts'
import {loadBayesModel} from '../../../src/algorithms/bayes/model-format.ts'
import {classScoresText} from '../../../src/primitives/classifiers/score-text.ts'
import {gpumine, gpumineJson, repositoryPath} from '../../support/cli.ts'
import {tablesAsText} from './support.ts'

const {scratch, file, train, predict} = tablesAsText()
const SMALL = 'size,colour,y\n1,red,a\n3,red,a\n10,blue,b\n14,green,b\n'
const STORED_MODEL = repositoryPath('test/fixtures/bayes-model-v1.json')
const lines = (count: number, line: (row: number) => string) =>
  Array.from({length: count}, (_, row) => `${line(row)}\n`).join('')

describe('bayes train', () => {
  it('pipes its model into predict, and says which column is the label', async () => {
    const training = await gpumine(['bayes', 'train'], {stdin: SMALL})
    expect(training.stderr).toContain('The label is the last column, "y"')
    const prediction = await gpumine(['bayes', 'predict', '-', file('size,colour\n2,red\n12,blue\n')], {
      stdin: training.stdout,
    })
    expect(prediction).toEqual({status: 0, stdout: 'prediction\na\nb\n', stderr: ''})
  })

  it('prints nothing with --model, and loses no model with --json', async () => {
    const [table, path] = [file(SMALL), scratch.path('model.json')]
    expect(await gpumine(['bayes', 'train', table, '--model', path, '--quiet'])).toEqual({
      status: 0,
      stdout: '',
      stderr: '',
    })
    const report = await gpumineJson(['bayes', 'train', table])
    expect(report).toMatchObject({classes: ['a', 'b'], classCounts: [2, 2], means: [[2], [12]], rows: 4})
    expect(report.model).toEqual(JSON.parse(readFileSync(path, 'utf8')))
  })

  it('reads priors whose classes hold commas and equals signs', async () => {
    const stdin = 'x,y\n1,<=50K\n2,"a,b"\n'
    expect((await gpumineJson(['bayes', 'train', '--priors', '<=50K=0.25, a,b=.75'], {stdin})).priors).toEqual([
      0.25, 0.75,
    ])
    expect(await gpumine(['bayes', 'train', '--priors', 'a=half'], {stdin})).toMatchObject({status: 2, stdout: ''})
  })

  it.each([
    [{priors: {a: 0.5, b: 0.4}}, /--priors holds/],
    [{priors: {a: 1}}, /--priors lacks "b"/],
    [{priors: {a: 0.5, c: 0.5}}, /--priors names "c"/],
    [{bins: 1}, /--bins is 1/],
    [{alpha: Number.NaN}, /--alpha is NaN/],
    [{label: 'nope'}, /--label names "nope"/],
    [{label: 'size', weights: 'size'}, /both the label and the weights/],
    [{categorical: 'size', multinomial: 'size'}, /both list "size"/],
    [{multinomial: 'colour'}, /:2: .*"colour".*"red"/],
  ])('refuses %o', async (options, message) => {
    await expect(train(SMALL, options)).rejects.toMatchObject({exitCode: 2, message: expect.stringMatching(message)})
  })

  it.each([{multinomial: 'n'}, {weights: 'n'}])('refuses a negative cell under %o', async (options) => {
    await expect(train('x,n,y\n1,2,a\n2,-1,b\n', options)).rejects.toMatchObject({exitCode: 2, line: 3, column: 'n'})
  })

  it('refuses weights that are all 0', async () => {
    await expect(train('x,n,y\n1,0,a\n2,0,b\n', {weights: 'n'})).rejects.toThrow('Every row has a weight of 0')
  })

  it('names a text column with another value in every row, from the head alone', async () => {
    const refusal = {code: 'unique-column', column: 'remark', cure: expect.stringContaining('--exclude')}
    const table = (count: number) => `remark,x,y\n${lines(count, (row) => `r${row},${row % 7},${'ab'[row % 2]}`)}`
    await expect(train(table(50))).rejects.toMatchObject(refusal)
    await expect(train(`${table(100_000)}a row that is never read\n`)).rejects.toMatchObject(refusal)
    expect((await train(table(2000), {categorical: 'remark'})).report.columns).toEqual(['remark', 'x'])
  })

  it('refuses a measurement as the label', async () => {
    await expect(train(`x,price\n${lines(2000, (row) => `${row % 7},${row / 8}`)}`)).rejects.toMatchObject({
      code: 'too-many-classes',
    })
  })

  it('passes over an empty last column for the label', async () => {
    const {report} = await train(SMALL.replaceAll('\n', ',\n'))
    expect([report.label, report.classes]).toEqual(['y', ['a', 'b']])
  })

  it('names a label column that is empty', async () => {
    await expect(train('x,y\n1,\n2,NA\n', {label: 'y'})).rejects.toThrow('No row has a label in column "y"')
  })

  it('warns once of texts that differ in spelling alone, and keeps them apart', async () => {
    const {report} = await train('code,n,y\nb,1,yes\nB,1.0,YES.\nb,1,no\nB,2,no\n', {categorical: 'n'})
    expect(report.classes).toEqual(['YES.', 'no', 'yes'])
    const message = expect.stringMatching(/: "YES\.", "yes" in column "y"; "1", "1\.0" in column "n"\.$/)
    expect(report.warnings).toEqual([{code: 'alike-texts', message}])
  })

  it('drops rows with no label, and forgets their categories', async () => {
    const {model, report} = await train(`${SMALL}99,pink,\n`)
    expect([report.rows, report.rowsDropped]).toEqual([4, 1])
    expect(model).toEqual((await train(SMALL)).model)
  })
})

describe('bayes predict', () => {
  it('gives class names back as they were typed', async () => {
    const names = ['007', '1.0', '1', ' padded ', 'a,"b"\nc', '__proto__', 'naïve 猫']
    const cells = names.map((name) => `"${name.replaceAll('"', '""')}"`)
    const {model} = await train(`x,y\n${lines(7, (row) => `${row},${cells[row]}`)}7,  bare \n`)
    expect((await predict(model, `x\n${lines(8, String)}`)).classes).toEqual([...names, 'bare'])
  })

  it('matches columns by name, and names a missing one', async () => {
    const {model} = await train(SMALL)
    const plain = await predict(model, 'size,colour\n6,red\n')
    expect((await predict(model, 'extra,y,colour,size\n1,b,red,6\n')).rows).toEqual(plain.rows)
    expect((await predict(model, '6,red\n', {header: undefined})).rows).toEqual(plain.rows)
    await expect(predict(model, 'size,y\n6,a\n')).rejects.toMatchObject({code: 'missing-column', column: 'colour'})
  })

  it('takes no row of text for a header when the training file had none', async () => {
    const {model} = await train('red,round,apple\nred,round,apple\ngreen,long,pear\n')
    expect((await predict(model, 'red,round\ngreen,long\n', {header: undefined})).classes).toEqual(['apple', 'pear'])
  })

  it('copies cells through, and keeps a line for a skipped record', async () => {
    const model = scratch.path('small.json')
    await gpumine(['bayes', 'train', '--model', model], {stdin: SMALL})
    const run = async (...flags: string[]) => {
      const stdin = 'id,size,colour\n"x,1",2,red\nx2,oops,red\nx3,12,blue\n'
      return (await gpumine(['bayes', 'predict', model, '--on-bad-row', 'skip', '--header', ...flags], {stdin})).stdout
    }
    expect(await run()).toBe('prediction\na\n""\nb\n')
    expect(await run('--keep', 'id')).toBe('id,prediction\n"x,1",a\nx2,\nx3,b\n')
    expect(await run('--append', '--proba')).toMatch(
      /^id,size,colour,prediction,proba_a,proba_b\n"x,1",2,red,a,0\.99.*\nx2,oops,red,,,\n/,
    )
  })

  it('refuses to lose predictions to --json, or to read stdin twice', async () => {
    const lost = await gpumine(['bayes', 'predict', STORED_MODEL, '--json'])
    expect([lost.status, JSON.parse(lost.stdout).error.message]).toEqual([2, expect.stringContaining('would be lost')])
    expect(await gpumine(['bayes', 'predict', '-'])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('both come from stdin'),
    })
  })
})

describe('bayes evaluate', () => {
  const TEST = 'size,colour,y\n1,red,a\n12,blue,a\n13,blue,b\n2,red,B\n2,red,\n'

  it('counts a class that the model lacks as wrong', async () => {
    const evaluation = await evaluateBayes((await train(SMALL)).model, file(TEST))
    expect(evaluation).toMatchObject({
      rows: 4,
      rowsDropped: 1,
      correct: 2,
      accuracy: 0.5,
      unseenClassRows: 1,
      confusion: [
        [1, 1],
        [0, 1],
      ],
    })
    expect(classScoresText(evaluation, 4, 80).split('\n')).toEqual([
      'Accuracy 0.5000: 2 rows right of 4 rows',
      expect.stringMatching(/^Log loss \d+\.\d{4}, AUC 0\.7500, average precision 0\.5000 \(positive class "b"\)$/),
      '',
      'class     rows  precision  recall      f1',
      'a            2     0.5000  0.5000  0.5000',
      'b            1     0.5000  1.0000  0.6667',
      '(unseen)     1          -  0.0000       -',
      '',
      'Confusion matrix: actual class by row, predicted class by column',
      '',
      '          a  b',
      'a         1  1',
      'b         .  1',
      '(unseen)  1  .',
      '',
    ])
  })

  it('maps labels, and refuses a map to no class', async () => {
    const stdin = JSON.stringify((await train(SMALL)).model)
    const report = await gpumineJson(['bayes', 'evaluate', '--label-map', 'B=a', '-', file(TEST)], {stdin})
    expect([report.correct, report.unseenClassRows]).toEqual([3, 0])
    await expect(evaluateBayes(JSON.parse(stdin), file(TEST), {labelMap: ['B=c']})).rejects.toThrow(
      '"c", which is no class',
    )
  })

  it('lists the commonest mistakes of many classes, with control characters spelled out', async () => {
    const table = (shift: number) => `x,y\n${lines(150, (row) => `${(row + shift) % 50},\u001b[2J${row % 50}`)}`
    const text = classScoresText(await evaluateBayes((await train(table(0))).model, file(table(1))), 150, 80)
    expect(text).toMatch(/commonest mistakes[^]*\\u001b\[2J0 +\\u001b\[2J1 +3\n/)
    expect(text).not.toContain('\u001b')
  })
})

describe('a model file', () => {
  const stored = () => readFileSync(STORED_MODEL, 'utf8')

  it('of version 1 still opens, with every kind of column', async () => {
    const model = await loadBayesModel(STORED_MODEL)
    expect(model.features.map(({kind}) => kind)).toEqual([
      'gaussian',
      'categorical',
      'binned',
      'multinomial',
      'multinomial',
    ])
    const {probabilities} = await predict(model, 'size,colour,age,cats,dogs\n6,,,,\n,red,,,\n,,31,,\n,,,1,0\n')
    expect(probabilities.map(([first]) => Number(first.toFixed(9)))).toEqual([0.056954993, 0.75, 0.25, 0.8])
  })

  it.each([
    ['cut off', () => stored().slice(0, 200), /is cut off/],
    ['empty', () => '', /is empty/],
    ['a table', () => SMALL, /is not a gpumine naive Bayes model: it is not JSON/],
    ['of k-means', () => '{"format": "gpumine-kmeans", "version": 1}', /its format is "gpumine-kmeans"/],
    ['newer', () => JSON.stringify({...JSON.parse(stored()), version: 4}), /newer gpumine/],
    ['short of a prior', () => JSON.stringify({...JSON.parse(stored()), priors: [1]}), /damaged: its field "priors"/],
  ])('that is %s gets a message that says so', async (_, text, message) => {
    await expect(loadBayesModel(file(text()))).rejects.toMatchObject({
      exitCode: 2,
      message: expect.stringMatching(message),
    })
  })
})
