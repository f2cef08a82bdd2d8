import {readFileSync} from 'node:fs'
import {describe, expect, it} from 'vitest'
import {evaluateBayes, openFleet, trainBayes} from '../../../src/index.ts'
import {foldsOfBlock, planFolds} from '../../../src/primitives/classifiers/folds.ts'
import {seeded} from '../../support/backends.ts'
import {gpumine} from '../../support/cli.ts'
import {needsBackend} from '../../support/needs.ts'
import {tablesAsText} from './support.ts'

const {scratch, file, train, predict} = tablesAsText()
const HEADER = 'x,colour,hits,misses,text,weight,y\n'
const random = seeded(9)
const whole = (end: number) => Math.floor(end * random())
const LINES = Array.from({length: 403}, () => {
  const label = whole(2)
  const text = Array.from({length: whole(6)}, () => `w${Math.floor(300 ** random()) + label}`).join(' ')
  const x = random() < 0.05 ? '' : (label + 3 * random()).toFixed(3)
  return `${x},c${Math.floor(90 ** random()) + label},${whole(4 + label)},${whole(4)},${text},${(0.1 + random()).toFixed(2)},${'ab'[label]}\n`
})
const table = file(HEADER + LINES.join(''))

describe.each(['cpu', 'webgpu'])('validation on %s', (backend) => {
  needsBackend(backend)

  it.each([
    {scheme: {cv: 3}, options: {exclude: 'text,weight', multinomial: 'hits,misses'}},
    {scheme: {cv: 3, seed: 4}, options: {text: 'text', ngrams: 2, minCount: 2, weights: 'weight'}},
    {scheme: {holdout: 0.3}, options: {text: 'text', exclude: 'weight', priors: {a: 0.3, b: 0.7}}},
  ])('with $scheme scores as if the other rows were trained on alone', async ({scheme, options}) => {
    const {model, report} = await trainBayes(table, {...options, ...scheme, backend})
    expect(model).toEqual((await trainBayes(table, options)).model)
    const folds = foldsOfBlock({id: 0, rowCount: LINES.length}, planFolds(scheme, {blocks: [{id: 0, firstRow: 0}]}))
    const {perFold} = report.validation
    expect(perFold).toHaveLength(scheme.cv ?? 1)
    let correct = 0
    for (const [fold, scores] of perFold.entries()) {
      const [aside, others] = [true, false].map(
        (isAside) => HEADER + LINES.filter((_, row) => (folds[row] === fold) === isAside).join(''),
      )
      const alone = await evaluateBayes((await train(others, options)).model, file(aside))
      // Fixed point follows the range of all the rows, so sums are rounded otherwise.
      const logLoss = expect.closeTo(alone.logLoss, 6)
      expect(scores).toEqual({
        rows: alone.rows,
        accuracy: alone.accuracy,
        logLoss,
        auc: alone.auc,
        averagePrecision: alone.averagePrecision,
      })
      correct += alone.correct
    }
    expect(report.validation).toMatchObject({method: scheme.cv ? 'cv' : 'holdout', correct})
  })

  it('and prediction on a loaded table give what they give on its file', async () => {
    const fleet = await openFleet({backend})
    try {
      const dataset = await fleet.load(table, {label: 'y', exclude: 'text,weight'})
      for (const options of [{bins: 5, holdout: 0.2}, {bins: 5, cv: 4, text: 'text'}, {cv: 2}, {cv: 2, seed: 1}]) {
        const [loaded, read] = [
          await dataset.trainBayes(options),
          await trainBayes(table, {...options, exclude: options.text ? 'weight' : 'text,weight'}),
        ]
        expect([loaded.model, loaded.report.validation]).toEqual([read.model, read.report.validation])
      }
      const {model} = await train(HEADER + LINES.slice(0, 60).join(''), {exclude: 'text,weight'})
      const expected = await predict(model, HEADER + LINES.join(''))
      const {predictions, report} = await dataset.predictBayes(model)
      expect(Array.from(predictions, (place) => report.classes[place])).toEqual(expected.classes)
      expect([report.missingCells, report.unseenCells]).toEqual([
        expected.report.missingCells,
        expected.report.unseenCells,
      ])
      await expect(dataset.predictBayes(model, {into: new Uint8Array(3)})).rejects.toThrow('does not fit')
      await expect(dataset.predictBayes((await trainBayes(table, {text: 'text'})).model)).rejects.toMatchObject({
        code: 'missing-column',
      })
    } finally {
      await fleet.close()
    }
  })
})

describe('validation', () => {
  it('prints its scores beside the model, and draws curves and words in the report', async () => {
    const path = scratch.path('report.html')
    const {stdout, stderr} = await gpumine(['bayes', 'train', table, '--text', 'text', '--cv', 3, '--report', path])
    expect(JSON.parse(stdout).version).toBe(2)
    expect(stderr).toMatch(/Cross-validated in 3 folds: accuracy 0\.\d{4}, log loss .*, AUC 0\.\d{4}/)
    const page = readFileSync(path, 'utf8')
    for (const text of [
      'Accuracy on rows kept aside',
      'ROC curve',
      'Precision-recall curve',
      'Scores by fold',
      'most telling words',
    ])
      expect(page).toContain(text)
  })

  it('warns of a class that is too rare for the folds, with a number of folds that will do', async () => {
    const csv = `x,y\n${'1,a\n2,a\n'.repeat(10)}8,b\n9,b\n7,b\n`
    const {report} = await train(csv, {cv: 5})
    expect(report.warnings).toEqual([
      {code: 'rare-class', message: expect.stringMatching(/"b" has fewer than 5 rows.* --cv 3/)},
    ])
    expect((await train(csv, {cv: 3})).report.warnings).toEqual([])
  })

  it('counts a row as wrong whose class only its own fold holds', async () => {
    const {validation} = (await train(`x,y\n${'1,a\n2,a\n8,b\n9,b\n'.repeat(5)}50,c\n`, {cv: 2})).report
    expect(validation).toMatchObject({
      rows: 21,
      correct: 20,
      logLoss: expect.closeTo(-Math.log(Number.EPSILON) / 21, 6),
    })
  })

  it.each([
    [{cv: 3, holdout: 0.2}, /both given/],
    [{holdout: 20}, /--holdout is 20/],
    [{cv: 1}, /--cv is 1/],
    [{cv: 5}, /--cv 5 needs at least 5 rows/],
    [{holdout: 0.1}, /--holdout 0.1 needs at least 10 rows/],
  ])('refuses %o', async (options, message) => {
    await expect(train('x,y\n1,a\n2,a\n8,b\n9,b\n', options)).rejects.toMatchObject({
      exitCode: 2,
      message: expect.stringMatching(message),
    })
  })
})

describe('a label', () => {
  const warningsOf = async (label: (row: number) => unknown) =>
    (await train(`x,y\n${Array.from({length: 400}, (_, row) => `${row % 7},${String(label(row))}\n`).join('')}`)).report
      .warnings

  it('of one class, or that looks like a measurement, draws a warning with the cure', async () => {
    expect(await warningsOf(() => 'a')).toEqual([{code: 'one-class', message: expect.stringContaining('--label')}])
    const measurement = [{code: 'many-classes', message: expect.stringContaining('--regress')}]
    expect(await warningsOf((row) => (row % 30) / 4)).toEqual(measurement)
    expect(await warningsOf((row) => row % 80)).toEqual(measurement)
    expect(await warningsOf((row) => row % 10)).toEqual([])
  })
})

describe('a threshold', () => {
  // The probability of b is 0.25, 2/3 and 0.5.
  const [TRAINING, NEW] = ['c,y\nx,a\nx,a\ny,b\nz,b\n', 'c,y\nx,a\ny,b\nunseen,a\n']

  it('predicts the positive class from that probability on', async () => {
    const {model} = await train(TRAINING)
    const classes = async (options: object) => (await predict(model, NEW, {proba: false, ...options})).classes.join('')
    expect(await classes({})).toBe('aba')
    expect(await classes({threshold: 0.5})).toBe('abb')
    expect(await classes({threshold: 0.2, proba: true})).toBe('bbb')
    expect(await classes({threshold: 0.7, positive: 'a'})).toBe('abb')
    const evaluation = await evaluateBayes(model, file(NEW), {header: true, threshold: 0.7, positive: 'a'})
    expect(evaluation).toMatchObject({correct: 2, auc: 1, positive: 'a', threshold: 0.7})
  })

  it('is refused for a class that the model lacks, outside 0 to 1, and for three classes', async () => {
    const [two, three] = [(await train(TRAINING)).model, (await train(`${TRAINING}x,c\n`)).model]
    await expect(predict(two, NEW, {positive: 'B'})).rejects.toMatchObject({cure: 'Its classes are "a", "b".'})
    await expect(predict(two, NEW, {threshold: 50})).rejects.toThrow('--threshold is 50')
    await expect(evaluateBayes(three, file(NEW), {threshold: 0.5})).rejects.toThrow('the model has 3 classes')
  })
})
