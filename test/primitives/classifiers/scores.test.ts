import {describe, expect, it} from 'vitest'
import {foldsOfBlock, NO_FOLD, planFolds} from '../../../src/primitives/classifiers/folds.ts'
import {judgeRows} from '../../../src/primitives/classifiers/judge.ts'
import {judgeOf} from '../../../src/primitives/classifiers/options.ts'
import {Ranking} from '../../../src/primitives/classifiers/ranking.ts'
import {ClassTally, NumberTally} from '../../../src/primitives/classifiers/scores.ts'
import {placeFinder} from '../../../src/primitives/classifiers/spellings.ts'
import {seeded} from '../../support/backends.ts'
import {needsPython} from '../../support/needs.ts'
import {python} from '../../support/python.ts'

/** Overlapping classes, with probabilities that tie, and that reach far into both ends. */
function rows(count: number, logit = (value: number) => value) {
  const random = seeded(count)
  return Array.from({length: count}, () => {
    const isPositive = random() < 0.3
    return {isPositive, probability: 1 / (1 + Math.exp(-logit(random() + random() + 0.4 * Number(isPositive) - 1.2)))}
  })
}

describe("scores equal scikit-learn's", () => {
  needsPython()

  it('for two classes with tied and saturated probabilities, and for numbers', () => {
    const all = rows(3000, (value) => 4 * Math.round(30 * value))
    const judge = judgeOf(['no', 'yes'])
    const tally = new ClassTally(judge)
    for (const part of [all.slice(0, 7), all.slice(7)]) {
      const codes = Uint32Array.from(part, ({isPositive}) => Number(!isPositive))
      const classes = Uint32Array.from(part, ({probability}) => Number(probability > 0.5))
      const probabilities = Float64Array.from(part.flatMap(({probability}) => [1 - probability, probability]))
      tally.add(judgeRows(judge, {codes, texts: ['yes', 'no']}, [{classes, probabilities}]))
    }
    const numbers = {
      actual: all.map((_, row) => 1e9 + (row % 17)),
      predicted: all.map(({probability}, row) => 1e9 + (row % 16) + probability),
    }
    const errors = new NumberTally()
    errors.add(numbers)
    const expected = python(
      `import json, sys
from sklearn import metrics as m
y, p, actual, predicted = (json.loads(text) for text in sys.argv[1:])
print(json.dumps({"auc": m.roc_auc_score(y, p), "averagePrecision": m.average_precision_score(y, p), "logLoss": m.log_loss(y, p),
  "rmse": m.root_mean_squared_error(actual, predicted), "mae": m.mean_absolute_error(actual, predicted), "r2": m.r2_score(actual, predicted)}))`,
      ...[
        all.map(({isPositive}) => isPositive),
        all.map(({probability}) => probability),
        numbers.actual,
        numbers.predicted,
      ].map((list) => JSON.stringify(list)),
    )
    const found = {...tally.finish().scores, ...errors.finish().scores}
    // Labels near 1e9 leave the mean, and so r2, about seven digits.
    for (const [name, value] of Object.entries(expected))
      expect(found[name], name).toBeCloseTo(value, name === 'r2' ? 6 : 10)
    expect([found.aucError, found.averagePrecisionError]).toEqual([0, 0])
  })
})

describe('a ranking', () => {
  const measured = (all: ReturnType<typeof rows>, most?: number) => {
    const ranking = new Ranking(most)
    for (const {probability, isPositive} of all) ranking.add(probability, isPositive)
    return ranking.measure()
  }

  it('counts a tie as half, and draws a point for each distinct probability', () => {
    const all = [
      [1, 1],
      [0.5, 1],
      [0.5, 0],
      [1e-300, 0],
    ].map(([probability, label]) => ({probability, isPositive: label === 1}))
    expect(measured(all)).toEqual({
      scores: {auc: 0.875, averagePrecision: (1 + 2 / 3) / 2, aucError: 0, averagePrecisionError: 0},
      curves: {
        roc: [
          [0, 0],
          [0, 0.5],
          [0.5, 1],
          [1, 1],
        ],
        precisionRecall: [
          [0, 1],
          [0.5, 1],
          [1, 2 / 3],
          [1, 0.5],
        ],
      },
    })
    expect(measured(all.slice(0, 2))).toBeUndefined()
  })

  it('stays within the error that it states once it merges, in any order of the rows', () => {
    const all = rows(50_000, (value) => 25 * value)
    const [exact, merged] = [measured(all).scores, measured(all, 4000).scores]
    for (const name of ['auc', 'averagePrecision']) {
      expect(merged[`${name}Error`]).toSatisfy((error) => error > 0 && error < 0.002)
      expect(Math.abs(merged[name] - exact[name])).toBeLessThanOrEqual(merged[`${name}Error`])
    }
    expect(measured(all.toReversed(), 4000).scores).toEqual(merged)
  })
})

describe('folds', () => {
  const dealt = (options: object, starts: number[], rowCount: number) => {
    const folds = planFolds(options, {blocks: starts.map((firstRow, id) => ({id: 3 * id, firstRow}))})
    return starts.flatMap((first, id) => [
      ...foldsOfBlock({id: 3 * id, rowCount: (starts[id + 1] ?? rowCount) - first}, folds),
    ])
  }
  const sizeOf = (folds: number[], wanted: number) => folds.filter((fold) => fold === wanted).length

  it('follow from the seed and the row, wherever blocks are cut', () => {
    const whole = dealt({cv: 7, seed: 1}, [0], 1001)
    expect(dealt({cv: 7, seed: 1}, [0, 1, 34, 700], 1001)).toEqual(whole)
    expect(dealt({cv: 7, seed: 2}, [0], 1001)).not.toEqual(whole)
  })

  it('are equally large, and do not follow a period of the rows', () => {
    const folds = dealt({cv: 5}, [0], 5000)
    expect([0, 1, 2, 3, 4].map((fold) => sizeOf(folds, fold))).toEqual(Array(5).fill(1000))
    const everyFifth = folds.filter((_, row) => row % 5 === 0)
    expect(sizeOf(everyFifth, 0)).toSatisfy((size) => size > 150 && size < 250)
  })

  it.each([0.01, 0.2, 0.3, 0.45, 0.5, 0.85])('keep a share of %f aside', (holdout) => {
    const folds = dealt({holdout}, [0, 77], 20_000)
    expect(sizeOf(folds, 0) + sizeOf(folds, NO_FOLD)).toBe(20_000)
    expect(sizeOf(folds, 0) / 20_000).toBeCloseTo(holdout, 2)
  })
})

it('finds a category under another spelling, unless several fit or digits would be lost', () => {
  const find = placeFinder(['1', '0.5', 'New York', 'b', 'B', 'true', '12345678901234567890'])
  const texts = [
    '1.0',
    '01',
    '+1',
    '1e0',
    '1,0',
    '.50',
    'new  york',
    'B',
    'TRUE',
    '"b"',
    '1,000',
    '12345678901234567891',
    '2',
  ]
  expect(texts.map(find)).toEqual([0, 0, 0, 0, 0, 1, 2, 4, 5, -1, -1, -1, -1])
})
