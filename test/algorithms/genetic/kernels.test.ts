import fc from 'fast-check'
import {describe, expect, it} from 'vitest'
import {knapsackTask} from '../../../src/algorithms/genetic/problems/knapsack.ts'
import {textTask} from '../../../src/algorithms/genetic/problems/text.ts'
import {tourTask} from '../../../src/algorithms/genetic/problems/tour.ts'
import {meritOfKey} from '../../../src/algorithms/genetic/ranking.ts'
import {hashKeys} from '../../../src/core/random.ts'
import {
  individualsOf,
  integers,
  range,
  reals,
  setupOf,
  total,
  useIslands,
  weightedSum,
  weightedSumProblem,
} from './support.ts'

const tour = (count, seed = 0, side = 1000) =>
  tourTask({count, metric: 'EUC_2D', numbers: Float64Array.from(range(2 * count), (at) => hashKeys(seed, at) % side)})

function knapsack(count, scale = 1, leastValue = 0) {
  const weights = range(count).map((item) => (1 + (hashKeys(1, item) % 99)) * scale)
  return knapsackTask({
    values: range(count).map((item) => leastValue + (hashKeys(2, item) % 500)),
    weights,
    capacity: Math.floor(total(weights) / 3),
  })
}

/** Means are f32 sums in another order, so they are held apart from what must be equal. */
function split(reports) {
  const isMean = (at) => at % 4 === 1
  return {
    exact: reports.map(({statistics, snapshot, champion}) =>
      [statistics.filter((_, at) => !isMean(at)), snapshot.records, champion].map(String),
    ),
    means: reports.flatMap(({statistics}) => [...new Float32Array(statistics.buffer)].filter((_, at) => isMean(at))),
  }
}

describe.each(['webgpu', 'gpujs'])('%s against the reference', (backend) => {
  const device = useIslands(backend)
  const reference = useIslands('cpu')

  it.each([
    ['text with the defaults', () => textTask('HELLO WORLD'), {}],
    [
      'text with roulette and swaps',
      () => textTask('HELLO WORLD'),
      {selection: 'roulette', crossover: 'one-point', mutation: 'swap'},
    ],
    [
      'a text too long for registers',
      () => textTask('to be, or not to be'.repeat(5)),
      {selection: 'truncation', crossover: 'two-point', elite: 5},
    ],
    ['islands of several turns an invocation', () => textTask('HELLO'), {population: 140_003, islands: 2, elite: 2}],
    ['tiles that hold only children', () => textTask('HELLO WORLD'), {population: 133_001, islands: 1}],
    ['mutations too rare for one look at a table', () => textTask('HELLO WORLD'), {mutationRate: 0.002}],
    [
      'one gene',
      () => weightedSumProblem(integers(1, -3, 3), 'minimize'),
      {crossover: 'two-point', mutation: 'inversion'},
    ],
    ['a genome too long for private memory', () => weightedSumProblem({type: 'bits', length: 8200}), {population: 67}],
    ['runs of children', () => textTask('HELLO'), {population: 8201, islands: 2, tournamentSize: 3}],
    ['roulette over several turns', () => textTask('HELLO'), {population: 66_001, islands: 1, selection: 'roulette'}],
    ['a permutation', () => weightedSumProblem({type: 'permutation', length: 33}), {elite: 0}],
    ['a small tour', () => tour(5), {population: 67}],
    ['a tour', () => tour(60), {population: 67}],
    ['a tour that starts greedily', () => tour(230), {population: 31}],
    ['a knapsack', () => knapsack(300), {}],
    ['a knapsack with weights beyond 32 bits', () => knapsack(45, 1_000_000_007), {}],
    ['a knapsack with values beyond 32 bits', () => knapsack(45, 1, 1e13), {selection: 'truncation', elite: 3}],
    ['runs of children with wide keys', () => knapsack(20, 1, 1e8), {population: 8201, islands: 2}],
    ['a tour longer than 2^24', () => tour(30, 0, 1e7), {population: 67, selection: 'roulette'}],
  ])('breeds the same individuals for %s', async (_, problem, tuning) => {
    const setup = setupOf(await problem(), {population: 1031, islands: 3, seed: 5, ...tuning})
    const [found, wanted] = [split(await device.evolve(setup, 5)), split(await reference.evolve(setup, 5))]
    expect(found.exact).toEqual(wanted.exact)
    // Each of the 20 levels of a sum's tree rounds by at most 2^-24.
    for (const [at, mean] of wanted.means.entries())
      expect(Math.abs(found.means[at] - mean)).toBeLessThanOrEqual(2e-6 * Math.abs(mean))
  })
})

describe.each(['cpu', 'webgpu'])('on %s', (backend) => {
  const {evolve} = useIslands(backend)
  const everyone = (setup, reports) => reports.flatMap(({snapshot}) => individualsOf(setup, snapshot))

  it('keeps permutations permutations', async () => {
    const cases = fc.record({
      length: fc.oneof(fc.integer({min: 1, max: 9}), fc.integer({min: 10, max: 300})),
      isTour: fc.boolean(),
      seed: fc.nat(),
      mutation: fc.constantFrom('swap', 'inversion'),
      mutationRate: fc.constantFrom(0.3, 1),
      selection: fc.constantFrom('tournament', 'roulette', 'truncation'),
    })
    const property = fc.asyncProperty(cases, async ({length, isTour, ...tuning}) => {
      const problem = isTour ? tour(length, tuning.seed) : await weightedSumProblem({type: 'permutation', length})
      const setup = setupOf(problem, {population: 23, islands: 2, ...tuning})
      for (const {genes} of everyone(setup, await evolve(setup, 4))) {
        expect(genes.toSorted((left, right) => left - right).join()).toBe(range(length).join())
      }
    })
    // Each case compiles a shader.
    await fc.assert(property, {seed: 1, numRuns: backend === 'webgpu' ? 8 : 150})
  })

  it('scores every individual once where no island count or workgroup size divides the population', async () => {
    const setup = setupOf(await weightedSumProblem(integers(9, -5, 5)), {population: 1031, islands: 7})
    const reports = await evolve(setup, 3)
    const individuals = everyone(setup, reports)
    expect(individuals).toHaveLength(1031)
    expect(individuals.map(({merit}) => merit)).toEqual(individuals.map(({genes}) => weightedSum(genes)))
    for (const {statistics, snapshot} of reports) {
      const merits = individualsOf(setup, snapshot).map(({merit}) => merit)
      expect(meritOfKey(statistics[8])).toBe(Math.max(...merits))
      expect(Math.round(new Float32Array(statistics.buffer)[9] * merits.length)).toBe(total(merits))
    }
  })

  it('keeps reals within their bounds', async () => {
    const setup = setupOf(await weightedSumProblem(reals(5, -1, 2)), {population: 500, islands: 1, mutationScale: 1})
    const genes = everyone(setup, await evolve(setup, 6)).flatMap(({genes}) => genes)
    expect([Math.min(...genes), Math.max(...genes)]).toEqual([-1, 2])
  })

  it('packs every knapsack within its capacity, with no room for another item', async () => {
    const setup = setupOf(knapsack(150), {population: 200, islands: 1, mutationRate: 0.5})
    const {weights, capacity} = setup.objective
    for (const {genes} of everyone(setup, await evolve(setup, 3))) {
      const room = capacity - total(weights.filter((_, item) => genes[item] === 1))
      expect(room).toBeGreaterThanOrEqual(0)
      expect(room).toBeLessThan(Math.min(...weights.filter((_, item) => genes[item] === 0)))
    }
  })
})
