import {describe, expect, it} from 'vitest'
import {
  expectDistribution,
  integers,
  range,
  reals,
  shuffled,
  tally,
  total,
  useIslands,
  weightedSumProblem,
} from './support.ts'

const SIZE = 20_011

const clones = (codes) => range(SIZE).map(() => ({codes, fitness: 1}))
const changed = (genes, codes) => range(genes.length).filter((at) => genes[at] !== codes[at])
const choose = (count, taken) => range(taken).reduce((ways, at) => (ways * (count - at)) / (at + 1), 1)
const pairWeights = (length) => range(length * length).map((pair) => Number(Math.floor(pair / length) < pair % length))

describe.each(['cpu', 'webgpu'])('on %s', (backend) => {
  const {breed} = useIslands(backend)

  describe('selection', () => {
    /** Fills an island with equal shares of these fitnesses, and counts each share's children. */
    async function childCounts(fitnesses, tuning, direction = 'maximize', share = 4000) {
      const problem = await weightedSumProblem(integers(1, 0, 7), direction)
      const size = share * fitnesses.length
      const parents = range(size).map((at) => ({
        codes: [at % fitnesses.length],
        fitness: fitnesses[at % fitnesses.length],
      }))
      return tally((await breed(problem, tuning, shuffled(parents))).flat(), fitnesses.length)
    }

    it.each([1, 2, 5])('gives a tournament of %i to the best of that many', async (tournamentSize) => {
      const weights = range(5).map((rank) => (rank + 1) ** tournamentSize - rank ** tournamentSize)
      // Children draw in runs on the larger island only.
      for (const share of [800, 4000]) {
        expectDistribution(await childCounts([-9, -0.5, 0, 3, 1e9], {tournamentSize}, 'maximize', share), weights)
      }
    })

    it.each([
      ['positive', [1, 2, 5, 9], 'maximize', [0, 1, 4, 8]],
      ['negative', [-9, -8, -5, -1], 'maximize', [0, 1, 4, 8]],
      ['mixed and zero', [-1, 0, 3, 7], 'maximize', [0, 1, 4, 8]],
      ['minimised', [9, 8, 5, 1], 'minimize', [0, 1, 4, 8]],
      ['tiny', [2e-38, 3e-38, 6e-38, 10e-38], 'maximize', [0, 1, 4, 8]],
      ['huge', [-3.2e38, -2.4e38, 0, 3.2e38], 'maximize', [0, 1, 4, 8]],
    ])('spins a roulette by the lead over the worst, with %s fitness', async (_, fitnesses, direction, leads) => {
      const weights = leads.map((lead) => lead + 8 / 64)
      expectDistribution(await childCounts(fitnesses, {selection: 'roulette'}, direction), weights)
    })

    it.each([0, 4, -4])('spins a roulette evenly among equals at %i', async (fitness) => {
      expectDistribution(await childCounts([fitness, fitness, fitness], {selection: 'roulette'}), [1, 1, 1])
    })

    it('lets only the best share breed under truncation, evenly', async () => {
      const counts = await childCounts([3, 1, 5, 2, 4], {selection: 'truncation', truncationShare: 0.4})
      expectDistribution(counts, [0, 0, 1, 0, 1])
    })

    it.each([
      // The valid quarter wins 7 tournaments of 16.
      ['tournament', [3, 3, 3, 7]],
      ['roulette', [0, 0, 0, 1]],
      ['truncation', [0, 0, 0, 1]],
    ])('ranks NaN and infinities last under %s', async (selection, weights) => {
      const counts = await childCounts([Number.NaN, Infinity, -Infinity, -1e30], {selection})
      expectDistribution(counts, weights)
    })

    it.each([1, 3, 700])('keeps an elite of %i unchanged, taking the first among equals', async (elite) => {
      const problem = await weightedSumProblem({type: 'bits', length: 1})
      const parents = range(SIZE).map((at) => ({codes: [0], fitness: ((at * 7919) % 101) - 50}))
      const best = range(SIZE).sort((left, right) => parents[right].fitness - parents[left].fitness)
      const children = (await breed(problem, {elite, mutationRate: 1}, parents)).flat()
      expect(new Set(range(SIZE).filter((at) => children[at] === 0))).toEqual(new Set(best.slice(0, elite)))
    })
  })

  describe('mutation', () => {
    it('flips each bit by itself at the rate', async () => {
      const children = await breed(
        await weightedSumProblem({type: 'bits', length: 40}),
        {mutationRate: 0.05},
        clones(range(40).fill(0)),
      )
      const binomial = range(7).map((count) => choose(40, count) * 0.05 ** count * 0.95 ** (40 - count))
      expectDistribution(
        tally(
          children.map((genes) => Math.min(7, total(genes))),
          8,
        ),
        [...binomial, 1 - total(binomial)],
      )
      expectDistribution(
        tally(
          children.flatMap((genes) => changed(genes, range(40).fill(0))),
          40,
        ),
        range(40).fill(1),
      )
    })

    it("redraws evenly within each position's own range", async () => {
      const genome = {type: 'integers', length: 2, min: Int32Array.of(-2, 10), max: Int32Array.of(0, 16)}
      const children = await breed(await weightedSumProblem(genome), {mutationRate: 0.5}, clones([0, 0]))
      expectDistribution(
        tally(
          children.map(([gene]) => gene + 2),
          3,
        ),
        [4, 1, 1],
      )
      expectDistribution(
        tally(
          children.map(([, gene]) => gene - 10),
          7,
        ),
        [8, 1, 1, 1, 1, 1, 1],
      )
    })

    it('redraws a real evenly', async () => {
      const children = await breed(
        await weightedSumProblem(reals(1, -4, 4)),
        {mutation: 'redraw', mutationRate: 1},
        clones([0]),
      )
      expectDistribution(
        tally(
          children.map(([gene]) => Math.floor(gene + 4)),
          8,
        ),
        range(8).fill(1),
      )
    })

    it('takes normal steps that stop at the bounds', async () => {
      const tuning = {mutationRate: 1, mutationScale: 0.25}
      const children = await breed(await weightedSumProblem(reals(1, -2, 2)), tuning, clones([0]))
      const bins = children.map(([gene]) => (gene === -2 ? 0 : Math.floor(gene) + 3))
      expectDistribution(tally(bins, 6), [0.02275, 0.13591, 0.34134, 0.34134, 0.13591, 0.02275])
    })

    it('rounds the normal step of an integer away from zero', async () => {
      const tuning = {mutation: 'gaussian', mutationRate: 1, mutationScale: 1 / 6}
      const children = await breed(await weightedSumProblem(integers(1, 0, 6)), tuning, clones([3]))
      expectDistribution(tally(children.flat(), 7), [0.02275, 0.13591, 0.34134, 0, 0.34134, 0.13591, 0.02275])
    })

    it.each(['swap', 'inversion'])('chooses the ends of a %s evenly, at the rate', async (mutation) => {
      const start = range(6)
      const children = await breed(
        await weightedSumProblem({type: 'permutation', length: 6}),
        {mutation, mutationRate: 0.3},
        clones(start),
      )
      const mutants = children.filter((genes) => changed(genes, start).length > 0)
      expectDistribution([mutants.length, SIZE - mutants.length], [0.3, 0.7])
      const ends = mutants.map((genes) => [changed(genes, start)[0], changed(genes, start).at(-1)])
      const moves = (at, low, high) => (mutation === 'swap' ? at === low || at === high : at >= low && at <= high)
      expect(mutants).toEqual(
        ends.map(([low, high]) => start.map((at) => (moves(at, low, high) ? low + high - at : at))),
      )
      expectDistribution(
        tally(
          ends.map(([low, high]) => 6 * low + high),
          36,
        ),
        pairWeights(6),
      )
    })
  })

  describe('crossover', () => {
    // Five bits a gene, so that 8 genes span two words.
    const genome = integers(8, 0, 31)
    const twoKinds = (one, other) => shuffled(range(SIZE)).map((at) => ({codes: at % 2 ? one : other, fitness: 1}))
    const cutsOf = (genes) => range(8).filter((at) => at > 0 && genes[at] !== genes[at - 1])
    const cross = async (crossover, crossoverRate = 1) =>
      breed(await weightedSumProblem(genome), {crossover, crossoverRate}, twoKinds(range(8).fill(0), range(8).fill(31)))

    it('cuts once at an even place, at the rate', async () => {
      const cuts = (await cross('one-point', 0.7)).map(cutsOf)
      expect(Math.max(...cuts.map(({length}) => length))).toBe(1)
      expectDistribution(
        tally(
          cuts.map(([cut = 0]) => cut),
          8,
        ),
        [0.65, ...range(7).fill(0.05)],
      )
    })

    it('takes the stretch between two even places', async () => {
      const mixed = (await cross('two-point')).map(cutsOf).filter(({length}) => length > 0)
      expectDistribution(
        tally(
          mixed.map((cuts) => (cuts.length === 1 ? cuts[0] : 8 * cuts[0] + cuts[1])),
          64,
        ),
        pairWeights(8),
      )
    })

    it('tosses a coin for each gene', async () => {
      const patterns = (await cross('uniform')).map((genes) => total(genes.map((gene, at) => (gene / 31) * 2 ** at)))
      expectDistribution(tally(patterns, 256), [129, ...range(254).fill(1), 129])
    })

    it("blends evenly over twice the parents' interval", async () => {
      const children = await breed(await weightedSumProblem(reals(1, -50, 50)), {crossoverRate: 1}, twoKinds([2], [6]))
      const blended = children.flat().filter((gene) => gene !== 2 && gene !== 6)
      expectDistribution(tally(blended.map(Math.floor), 8), range(8).fill(1))
    })

    it("keeps a stretch of one parent, and the other's order after it", async () => {
      const parents = [range(6), [3, 0, 5, 1, 4, 2]]
      const possible = new Set()
      for (const [own, mate] of [parents, parents.toReversed()]) {
        for (const high of range(6)) {
          for (const low of range(high)) {
            const kept = own.slice(low, high + 1)
            const round = [
              ...kept,
              ...[...mate.slice(high + 1), ...mate.slice(0, high + 1)].filter((gene) => !kept.includes(gene)),
            ]
            possible.add(
              range(6)
                .map((at) => round[(at + 6 - low) % 6])
                .join(),
            )
          }
        }
      }
      const children = await breed(
        await weightedSumProblem({type: 'permutation', length: 6}),
        {crossoverRate: 1},
        twoKinds(...parents),
      )
      expect(new Set(children.map(String))).toEqual(possible)
    })
  })
})
