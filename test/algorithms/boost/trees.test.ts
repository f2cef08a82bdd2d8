// Trees against their definition, worked out in f64 from the rows themselves.
import {describe, expect, it} from 'vitest'
import {predictBoost, trainBoost} from '../../../src/algorithms/boost/library.ts'
import {depthOf} from '../../../src/algorithms/boost/model.ts'
import {pathOf, predictRow} from '../../../src/algorithms/boost/reference.ts'
import {seeded} from '../../support/backends.ts'
import {scratchFolder} from '../../support/cli.ts'
import {needsBackend} from '../../support/needs.ts'
import {FEATURES, HEADER, largestGap, linesOf, mixedRows, TASKS} from './support.ts'

const scratch = scratchFolder()
// Over two stripes, and no whole number of vectors.
const rows = mixedRows(8209)
const table = scratch.write('mixed.csv', HEADER + linesOf(rows))
const L2 = 3
const MIN_CHILD_WEIGHT = 400

/** Each row's weighted gradient and hessian for the tree of this number. */
function gradientsFor(model, treeNumber: number) {
  const output = treeNumber % model.base.length
  const before = {...model, trees: model.trees.slice(0, treeNumber - output)}
  return rows.map(({cells, weight, ...labels}) => {
    const predicted = predictRow(before, cells)
    if (model.regression) return {cells, g: weight * (predicted[0] - labels.amount), h: weight}
    const place = model.classes.length === 2 ? 1 : output
    const chance = predicted[place]
    const g = weight * (chance - Number(labels[model.label] === model.classes[place]))
    return {cells, g, h: weight * chance * (1 - chance) * (model.classes.length === 2 ? 1 : 2)}
  })
}

const totalOf = (parts) => parts.reduce((sum, {g, h}) => ({g: sum.g + g, h: sum.h + h}), {g: 0, h: 0})
const scoreOf = ({g, h}) => (g * g) / (h + L2)

/** Tries every threshold with the gaps on either side, and every set of categories. */
function bestGain(members) {
  const whole = totalOf(members)
  const lefts = FEATURES.flatMap((name, feature) => {
    const byValue = new Map()
    for (const member of members) {
      byValue.set(member.cells[feature], totalOf([byValue.get(member.cells[feature]) ?? {g: 0, h: 0}, member]))
    }
    const values = [...byValue.keys()]
    const present = values.filter((value) => value !== null).sort((left, right) => left - right)
    const sets =
      name === 'colour'
        ? Array.from({length: 2 ** values.length}, (_, bits) => values.filter((_, place) => (bits >> place) & 1))
        : present.flatMap((_, end) => [present.slice(0, end), [null, ...present.slice(0, end)]])
    return sets.map((set) => totalOf(set.flatMap((value) => byValue.get(value) ?? [])))
  })
  const gains = lefts
    .filter(({h}) => Math.min(h, whole.h - h) >= MIN_CHILD_WEIGHT)
    .map((left) => scoreOf(left) + scoreOf({g: whole.g - left.g, h: whole.h - left.h}) - scoreOf(whole))
  return Math.max(0, ...gains)
}

describe.each(['cpu', 'webgpu'] as const)('boosting on %s', (backend) => {
  needsBackend(backend)

  it.each(TASKS)('takes the best split of every node, and the best value of every leaf, for $label', async (task) => {
    const settings = {trees: 2, depth: 3, learningRate: 0.5, l2: L2, minChildWeight: MIN_CHILD_WEIGHT}
    const {model, report} = await trainBoost(table, {...task, ...settings, weights: 'weight', backend})
    const unit = model.regression?.unit ?? 1
    expect(model.trees.map(depthOf)).toEqual(Array(2 * model.base.length).fill(3))
    for (const [number, tree] of model.trees.entries()) {
      const members = tree.map(() => [])
      for (const row of gradientsFor(model, number)) {
        for (const place of pathOf(tree, model.features, row.cells)) members[place].push(row)
      }
      // The table of exponentials has steps of 2^-16.
      for (const [place, node] of tree.entries()) {
        const {g, h} = totalOf(members[place])
        expect(node.weight / h).toBeCloseTo(1, 4)
        if ('value' in node) expect(node.value).toBeCloseTo((-0.5 * g) / (h + L2) / unit, 4)
        else expect((node.gain * unit * unit) / bestGain(members[place])).toBeCloseTo(1, 3)
      }
    }

    const expected = rows.map(({cells}) => predictRow(model, cells))
    const {predictions, probabilities} = await predictBoost(model, table, {proba: !task.regress, backend})
    expect(largestGap(probabilities ?? predictions, expected.flat())).toBeLessThan(1e-6 * unit)
    const losses = rows.map((row, at) =>
      task.regress
        ? (expected[at][0] - row.amount) ** 2
        : -Math.log(expected[at][model.classes.indexOf(row[task.label])]),
    )
    const total = totalOf(rows.map(({weight}, at) => ({g: weight * losses[at], h: weight})))
    expect(report.learningCurve.training[1] / (total.g / total.h) ** (task.regress ? 0.5 : 1)).toBeCloseTo(1, 4)
    if (!task.regress) expect([...predictions]).toEqual(expected.map((line) => line.indexOf(Math.max(...line))))
  })

  it('grows a tree whose levels take several passes', async () => {
    const lines = Array.from({length: 4096}, (_, row) => `${row >> 6},${row & 63},${row}\n`)
    const grid = scratch.write('grid.csv', `a,b,y\n${lines.join('')}`)
    const {model} = await trainBoost(grid, {regress: true, trees: 1, depth: 11, learningRate: 1, l2: 0, backend})
    const {predictions} = await predictBoost(model, grid, {backend})
    expect(model.trees[0].length).toBe(4095)
    expect(
      largestGap(
        predictions,
        lines.map((_, row) => (row & ~1) + 0.5),
      ),
    ).toBeLessThan(1e-3)
  })

  it('tells 700 categories apart, and takes an unseen one as missing', async () => {
    const random = seeded(2)
    const kinds = Array.from({length: 700}, () => (random() < 0.5 ? 'p' : 'q'))
    const lines = kinds.map((kind, shop) => `s${shop},${kind}\n`.repeat(8)).join('')
    const shops = scratch.write('shops.csv', `shop,kind\n${lines}`)
    const {model} = await trainBoost(shops, {trees: 2, backend})
    const asked = scratch.write(
      'asked.csv',
      `n,shop\n${kinds.map((_, shop) => `1,s${shop}\n`).join('')}1,new\n1,\n1,S7\n`,
    )
    const {predictions, probabilities, report} = await predictBoost(model, asked, {proba: true, backend})
    expect(Array.from(predictions.slice(0, 700), (place) => model.classes[place])).toEqual(kinds)
    expect(report).toMatchObject({unseenCells: 1, missingCells: 1})
    expect(report.notes.find(({code}) => code === 'other-spelling').message).toMatch(/"S7".*"s7"/)
    const alike = [null, null, 's7'].flatMap((cell) => predictRow(model, [cell]))
    expect(largestGap(probabilities.slice(1400), alike)).toBeLessThan(1e-6)
  })

  it('adds more trees than one dispatch takes, with 37 columns', async () => {
    const random = seeded(3)
    const values = Float64Array.from({length: 38 * 300}, (_, at) => Math.floor(random() * (at % 38 === 37 ? 3 : 200)))
    const wide = {values, columnCount: 38}
    const {model} = await trainBoost(wide, {trees: 2, backend})
    expect(model).toEqual((await trainBoost(wide, {trees: 2, backend: 'cpu'})).model)
    const faint = model.trees.map((tree) =>
      tree.map((node) => ('value' in node ? {...node, value: node.value / 64} : node)),
    )
    const long = {...model, trees: Array(200).fill(faint).flat()}
    const {probabilities} = await predictBoost(long, wide, {proba: true, backend})
    expect(largestGap(probabilities.slice(0, 3), predictRow(long, values.subarray(0, 37)))).toBeLessThan(1e-5)
  })
})

describe('the two backends', () => {
  needsBackend('webgpu')

  it.each(TASKS)('sample and keep aside the same rows, and grow the same trees for $label', async (task) => {
    const options = {...task, trees: 3, holdout: 0.25, subsample: 0.6, columnSample: 0.8, bins: 16, seed: 5}
    const [cpu, gpu] = [
      await trainBoost(table, {...options, backend: 'cpu'}),
      await trainBoost(table, {...options, backend: 'webgpu'}),
    ]
    expect(gpu.model).toEqual(cpu.model)
    expect(gpu.report.validation).toEqual(cpu.report.validation)
  })
})

describe('the sums', () => {
  const train = async (csv: string, options) => {
    const path = scratch.write('case.csv', csv)
    const {model, report} = await trainBoost(path, {regress: true, ...options})
    return {model, report, predictions: (await predictBoost(model, path)).predictions}
  }
  const steps = (spell) => `x,y\n${Array.from({length: 400}, (_, row) => `${row % 4},${spell(row % 4)}\n`).join('')}`

  it.each([1e-60, 1e-9, 1e30])('learn labels of size %s', async (size) => {
    const {predictions} = await train(
      steps((x) => x * size),
      {trees: 50},
    )
    expect(largestGap(predictions.slice(0, 4), [0, size, 2 * size, 3 * size])).toBeLessThan(1e-5 * size)
  })

  it('keep the digits of labels far from 0', async () => {
    const {predictions} = await train(
      steps((x) => 1.7e9 + x / 4),
      {trees: 50},
    )
    expect(
      largestGap(
        predictions.slice(0, 4),
        [0, 1, 2, 3].map((x) => 1.7e9 + x / 4),
      ),
    ).toBeLessThan(1e-5)
  })

  it('give a constant label back, with a warning', async () => {
    const {predictions, report} = await train(
      steps(() => 2.5),
      {trees: 2},
    )
    expect([...new Set(predictions)]).toEqual([2.5])
    expect(report.warnings.map(({code}) => code)).toEqual(['no-splits'])
  })

  it('take a share of the rows and of the columns that the seed chooses', async () => {
    const options = {...TASKS[2], trees: 8, subsample: 0.25, columnSample: 0.4}
    const {model} = await trainBoost(table, options)
    const used = model.trees.map((tree) => [...new Set(tree.flatMap((node) => node.feature ?? []))].map(String).sort())
    expect(Math.max(...used.map(({length}) => length))).toBe(2)
    expect(new Set(used.map(String)).size).toBeGreaterThan(2)
    const counts = model.trees.map(([root]) => root.weight)
    // Four standard deviations.
    expect(largestGap(counts, Array(8).fill(rows.length / 4))).toBeLessThan(160)
    expect(new Set(counts).size).toBeGreaterThan(4)
    expect((await trainBoost(table, {...options, seed: 1})).model).not.toEqual(model)
  })
})
