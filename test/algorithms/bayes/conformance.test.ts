import {expect, it} from 'vitest'
import {
  COARSE_BITS,
  COUNT_VALUES,
  FINE_BITS,
  SUM_FINE_MOMENTS,
  SUM_MOMENTS,
  WEIGHT_BITS,
} from '../../../src/algorithms/bayes/kernels.ts'
import type {BayesModel, Feature} from '../../../src/algorithms/bayes/model.ts'
import {scorerOf} from '../../../src/algorithms/bayes/scorer.ts'
import {CLASSIFY_ALL, JUDGE, PREDICT} from '../../../src/algorithms/bayes/scoring.ts'
import {broadcast} from '../../../src/core/broadcast.ts'
import {foldsOfBlock, planFolds} from '../../../src/primitives/classifiers/folds.ts'
import {judgeOf} from '../../../src/primitives/classifiers/options.ts'
import {exactTotal} from '../../../src/primitives/fixed-point.ts'
import {COUNT_KEYS} from '../../../src/primitives/quantiles/histogram.ts'
import {keyOf} from '../../../src/primitives/quantiles/keys.ts'
import {countKeys} from '../../../src/primitives/quantiles/reference.ts'
import {LIST_TEXTS} from '../../../src/primitives/texts/texts.ts'
import {describeBackends, rowsFrom, seeded} from '../../support/backends.ts'
import * as reference from '../../../src/algorithms/bayes/reference.ts'

const named = (prefix: string, count: number) => Array.from({length: count}, (_, place) => `${prefix}${place}`).sort()
const UNEVEN = {at: [1, 34, 700], shardCount: 3}

/** Slot 0 is the label, slot 1 a weight below 2^4, slot 2 a category, and the rest are numbers below 2^10 in size. */
function mixedTable(rowCount: number, numberCount: number, classCount: number, categoryCount = 5) {
  const random = seeded(rowCount + numberCount)
  const [classes, categories] = [named('class', classCount), named('value', categoryCount)]
  const slots = Array.from({length: numberCount}, (_, column) => 3 + column)
  const special = [0, -0, 1023.99994, -1023.99994, 2 ** -20, 3 * 2 ** -20, 2 ** -51, -3 * 2 ** -51, 1e-42]
  const rows = rowsFrom(rowCount, [classes, null, categories, ...slots.map(() => null)], (row, slot) => {
    if (slot === 1) return row % 11 === 0 ? 0 : random() * 2 ** (4 - Math.floor(random() ** 3 * 50))
    if (random() < 0.03) return Number.NaN
    if (slot === 0) return Math.floor(random() ** 2 * classCount)
    if (slot === 2) return Math.floor(random() * categoryCount)
    if (slot % 3 === 1) return Math.floor(random() * 2000) - 1000
    return random() < 0.1
      ? special[row % special.length]
      : (random() - 0.5) * 2 ** (11 - Math.floor(random() ** 2 * 60))
  })
  return {
    rows,
    labels: {slot: 0, texts: classes},
    weights: {slot: 1, exponent: WEIGHT_BITS - 4},
    category: {slot: 2, texts: categories},
    columns: (bits: number) => slots.map((slot) => ({slot, exponent: bits - 10})),
  }
}

describeBackends('naive Bayes training', (withRows) => {
  it('lists the texts of every shard', async () => {
    const {rows, labels, category} = mixedTable(1031, 1, 9)
    const texts = await withRows(rows, UNEVEN, ({pass}) => pass(LIST_TEXTS, {slots: [0, 2]}))
    expect(texts).toEqual([labels.texts, category.texts])
  })

  it.each([
    {numberCount: 1, classCount: 2},
    {numberCount: 5, classCount: 150},
    {numberCount: 38, classCount: 23},
    {numberCount: 61, classCount: 3},
  ])('sums the moments of $numberCount columns in $classCount classes', async ({numberCount, classCount}) => {
    const {rows, labels, columns} = mixedTable(2357, numberCount, classCount)
    const parameters = {labels, columns: columns(COARSE_BITS).reverse()}
    const expected = reference.sumMoments(rows, parameters)
    for (const cuts of [{}, UNEVEN]) {
      expect(await withRows(rows, cuts, ({pass}) => pass(SUM_MOMENTS, parameters))).toEqual(expected)
    }
  })

  it.each([false, true])('sums fine moments (weighted: %s)', async (isWeighted) => {
    const {rows, labels, columns, weights} = mixedTable(1031, 9, 31)
    const parameters = {labels, columns: columns(FINE_BITS), weights: isWeighted ? weights : undefined}
    const partial = await withRows(rows, UNEVEN, ({pass}) => pass(SUM_FINE_MOMENTS, parameters))
    expect(partial).toEqual(reference.sumFineMoments(rows, parameters))
  })

  it('overflows no limb when every row has one class and the largest value', async () => {
    const [rowCount, largest] = [70_001, 2 ** 24 - 1]
    const rows = rowsFrom(
      rowCount,
      [['only'], ...Array(31).fill(null)],
      (_, slot) => Math.sign(slot) * (slot % 2 ? largest : -largest),
    )
    const labels = {slot: 0, texts: ['only']}
    const fixed = (bits: number) => Array.from({length: 31}, (_, column) => ({slot: column + 1, exponent: bits - 24}))
    const [weights] = fixed(WEIGHT_BITS)
    const size = (bits: number) => BigInt(largest) << BigInt(bits - 24)
    await withRows(rows, {}, async ({pass}) => {
      const coarse = await pass(SUM_MOMENTS, {labels, columns: fixed(COARSE_BITS), isComplete: true})
      const fine = await pass(SUM_FINE_MOMENTS, {labels, columns: fixed(FINE_BITS), weights})
      const totalWeight = BigInt(rowCount) * size(WEIGHT_BITS)
      for (const [partial, weight, value] of [
        [coarse, BigInt(rowCount), size(COARSE_BITS)],
        [fine, totalWeight, size(FINE_BITS)],
      ] as const) {
        const totals = (column: number) =>
          [partial.weights, partial.sums, partial.squares].map((each) => exactTotal(each, column, partial.wordCount))
        expect(totals(0)).toEqual([weight, weight * value, weight * value * value])
        expect(totals(29)).toEqual([weight, -weight * value, weight * value * value])
      }
      const [counts] = await pass(COUNT_VALUES, {labels, columns: [labels], weights})
      expect(exactTotal(counts, 0)).toBe(totalWeight)
    })
  })

  it('stays exact when one class repeats any one value, so that the errors of estimates add up', async () => {
    const random = seeded(4)
    const values = Array.from({length: 255}, (_, column) => {
      const size = Math.floor(2 ** (10 + 19 * random()))
      return Math.fround((column % 2 ? size : -size) | (column % 3 ? 1023 : 0)) % 2 ** COARSE_BITS
    })
    const rows = rowsFrom(4096, [['only'], ...values.map(() => null)], (_, slot) => values[slot - 1] ?? 0)
    const parameters = {
      labels: {slot: 0, texts: ['only']},
      columns: values.map((_, column) => ({slot: column + 1, exponent: 0})),
    }
    const {sums, squares} = await withRows(rows, {}, ({pass}) => pass(SUM_MOMENTS, parameters))
    expect(values.map((_, column) => [exactTotal(sums, column), exactTotal(squares, column)])).toEqual(
      values.map((value) => [4096n * BigInt(value), 4096n * BigInt(value) ** 2n]),
    )
  })

  it.each([false, true])('counts categories and bins (weighted: %s)', async (isWeighted) => {
    const {rows, labels, category, weights} = mixedTable(3001, 3, 23, 400)
    const edges = Uint32Array.from([-900, -1, 0, 1e-42, 2 ** -20, 7, 500], keyOf)
    const columns = [
      category,
      {slot: 3, edges},
      {slot: 4, edges: edges.subarray(1)},
      {slot: 5, edges: new Uint32Array()},
    ]
    const parameters = {labels, columns, weights: isWeighted ? weights : undefined}
    const counts = await withRows(rows, UNEVEN, ({pass}) => pass(COUNT_VALUES, parameters))
    expect(counts).toEqual(reference.countValues(rows, parameters))
  })

  it('sums one fold alone, and the whole less that fold is the other rows', async () => {
    const {rows, labels, category, columns, weights} = mixedTable(1031, 5, 4)
    const starts = [0, ...UNEVEN.at]
    const folds = planFolds({cv: 3, seed: 5}, {blocks: starts.map((firstRow, id) => ({id, firstRow}))})
    const rowFolds = starts.flatMap((first, id) => [
      ...foldsOfBlock({id, rowCount: (starts[id + 1] ?? rows.rowCount) - first}, folds),
    ])
    const width = rows.dictionaries.length
    const cases = [
      {sum: SUM_MOMENTS, expected: reference.sumMoments, parameters: {labels, columns: columns(COARSE_BITS)}},
      {
        sum: SUM_FINE_MOMENTS,
        expected: reference.sumFineMoments,
        parameters: {labels, columns: columns(FINE_BITS), weights},
      },
      {sum: COUNT_VALUES, expected: reference.countValues, parameters: {labels, columns: [category], weights}},
    ]
    await withRows(rows, UNEVEN, async ({pass}) => {
      for (const index of [2, 0]) {
        const cells = rows.cells.filter((_, at) => rowFolds[Math.floor(at / width)] !== index)
        const others = {...rows, cells, rowCount: cells.length / width}
        for (const {sum, expected, parameters} of cases) {
          const [whole, part] = [await pass(sum, parameters), await pass(sum, {...parameters, fold: {folds, index}})]
          expect(sum.subtract(whole, part)).toEqual(expected(others, parameters))
        }
      }
    })
  })

  it('counts keys in ranges', async () => {
    const {rows} = mixedTable(3001, 2, 2)
    const range = (low: number, high: number, shift: number, firstBucket: number) => ({
      low: keyOf(low),
      high: keyOf(high),
      shift,
      firstBucket,
    })
    const columns = [
      {slot: 3, ranges: [range(-1024, 1024, 24, 0)]},
      {slot: 4, ranges: [range(-500, -100, 22, 256), range(0, 0, 0, 280), range(3, 900, 22, 281)]},
    ]
    const parameters = {columns, bucketCount: 320}
    const histogram = await withRows(rows, UNEVEN, ({pass}) => pass(COUNT_KEYS, parameters))
    expect(histogram).toEqual(countKeys(rows, parameters))
  })
})

function modelOf(priors: number[], features: Feature[]): BayesModel {
  const classes = named('class', priors.length)
  return {classes, classCounts: priors, priors, alpha: 1, features} as BayesModel
}

const gaussian = (means: number[], variances: number[]): Feature => ({
  name: 'x',
  kind: 'gaussian',
  offset: 0,
  scale: 1,
  means,
  variances,
})
const winnerOf = (scores: number[]) => scores.indexOf(Math.max(...scores))

describeBackends('naive Bayes prediction', (withRows) => {
  const classify = async (rows, model: BayesModel) => {
    const blocks = await withRows(rows, {}, ({map}) => map(PREDICT, broadcast({scorer: scorerOf(model)})))
    return [...blocks[0].classes]
  }

  it.each([1, 3, 23, 300])('scores every kind of column in %i classes', async (classCount) => {
    const random = seeded(classCount)
    const byClass = <Value>(make: () => Value) => Array.from({length: classCount}, make)
    const counts = () => byClass(() => [0, 1, 2, 3].map(() => Math.floor(random() * 50)))
    const model = modelOf(
      byClass(() => random() / classCount),
      [
        gaussian(byClass(random), byClass(random)),
        {name: 'category', kind: 'categorical', values: named('value', 4), counts: counts()},
        {name: 'bin', kind: 'binned', offset: 0, scale: 1, edges: [0, 1, 3], counts: counts()},
        {name: 'word1', kind: 'multinomial', scale: 1, counts: byClass(() => 100 * random())},
        {name: 'word2', kind: 'multinomial', scale: 1, counts: byClass(() => 100 * random())},
      ],
    )
    const rows = rowsFrom(1031, [null, named('value', 5), null, null, null, ['class0', 'other']], (row, slot) => {
      if (slot === 5) return (row + 1) % 2
      if (random() < 0.1) return Number.NaN
      return slot === 0 ? 3 * random() - 1 : Math.floor(5 * random())
    })
    const scores = reference.logJoint(rows, model)
    const scorer = scorerOf(model)
    await withRows(rows, {at: [1, 34, 700], shardCount: 2}, async ({map, pass}) => {
      const [quick, exact] = [
        await map(PREDICT, broadcast({scorer})),
        await map(PREDICT, broadcast({scorer, proba: true})),
      ]
      const all = (await pass(CLASSIFY_ALL, broadcast(scorer))).flatMap(({blocks, classes}) =>
        blocks.map(({id, start, rowCount}) => ({id, classes: classes.subarray(start, start + rowCount)})),
      )
      expect(all.sort((left, right) => left.id - right.id).flatMap(({classes}) => [...classes])).toEqual(
        scores.map(winnerOf),
      )
      for (const blocks of [quick, exact]) {
        expect(blocks.flatMap(({classes}) => [...classes])).toEqual(scores.map(winnerOf))
        const total = (count: 'missingCount' | 'unseenCount') => blocks.reduce((sum, block) => sum + block[count], 0)
        expect(total('missingCount')).toBe(rows.cells.filter(Number.isNaN).length)
        expect(total('unseenCount')).toBe(rows.cells.filter((cell, at) => at % 6 === 1 && cell === 4).length)
      }
      const judged = await map(JUDGE, broadcast({scorers: [scorer], judge: judgeOf(model.classes), labelSlot: 5}))
      expect(judged.flatMap(({byFold}) => [...byFold[0].actual])).toEqual(
        scores.map((_, row) => (row % 2 ? 0 : classCount)),
      )

      const expected = scores.flatMap((own) =>
        own.map((score) => 1 / own.reduce((sum, other) => sum + Math.exp(other - score), 0)),
      )
      const found = exact.flatMap(({probabilities = []}) => [...probabilities])
      // Both are f64, summed in another order.
      expect(expected.filter((probability, at) => !(Math.abs(probability - found[at]) < 1e-11))).toEqual([])
    })
  })

  it('settles in f64 what f32 cannot tell apart', async () => {
    const model = modelOf([0.5, 0.5], [gaussian([1000, 1000 + 1e-6], [1, 1])])
    const rows = rowsFrom(300, [null], (row) => 1000 + (row - 150) / 64)
    expect(await classify(rows, model)).toEqual(Array.from({length: 300}, (_, row) => Number(row > 150)))
  })

  it('gives an exact tie to the first class, and a value beyond f32 squares to the widest', async () => {
    const model = modelOf([0, 0.25, 0.25, 0.25], [gaussian([0, -1, 1, 90], [9, 1, 1, 4])])
    const cells = [0, 1, 3e38, -3e38, 1e20]
    expect(
      await classify(
        rowsFrom(5, [null], (row) => cells[row]),
        model,
      ),
    ).toEqual([1, 2, 3, 3, 3])
  })

  it('reaches the last of over a thousand columns, and the last of over a thousand rows of them', async () => {
    const features = Array.from({length: 1100}, (_, column) => gaussian([0, column === 1099 ? 9 : 0.01], [1, 1]))
    const rows = rowsFrom(1001, Array(1100).fill(null), (row, slot) => (slot === 1099 ? 9 * Number(row % 7 === 6) : 0))
    const expected = Array.from({length: 1001}, (_, row) => Number(row % 7 === 6))
    expect(await classify(rows, modelOf([0.5, 0.5], features))).toEqual(expected)
  })
})
