import {afterAll, expect} from 'vitest'
import {genesOf, layoutOf, PackedGenome, readMerit, writeMerit} from '../../../src/algorithms/genetic/genome.ts'
import {evolvePass} from '../../../src/algorithms/genetic/kernel.ts'
import {roundMerit, signOf} from '../../../src/algorithms/genetic/ranking.ts'
import {resolveSettings} from '../../../src/algorithms/genetic/settings.ts'
import {hashKeys} from '../../../src/core/random.ts'
import {Run} from '../../../src/core/run.ts'
import {compileUserModule} from '../../../src/primitives/user-code/load.ts'
import {locateWgsl} from '../../../src/primitives/user-code/wgsl.ts'
import {needsBackend} from '../../support/needs.ts'
import {openBackend} from '../../support/workers.ts'

export const range = (count) => Array.from({length: count}, (_, index) => index)
export const shuffled = (list) =>
  range(list.length)
    .sort((left, right) => hashKeys(left) - hashKeys(right))
    .map((at) => list[at])
export const total = (numbers) => numbers.reduce((sum, value) => sum + value, 0)

export const integers = (length, min, max) => ({
  type: 'integers',
  length,
  min: new Int32Array(length).fill(min),
  max: new Int32Array(length).fill(max),
})
export const reals = (length, min, max) => ({
  type: 'reals',
  length,
  min: new Float32Array(length).fill(min),
  max: new Float32Array(length).fill(max),
})

/** Gene i counts (i mod 7) + 1 times, which is exact in f32 for small whole genes. */
export const weightedSum = (genes) => total(genes.map((gene, at) => gene * ((at % 7) + 1)))

export async function weightedSumProblem(genome, direction = 'maximize') {
  const loaded = await compileUserModule(
    'sum.js',
    'export const fitness = (genes) => genes.reduce((sum, gene, at) => sum + gene * ((at % 7) + 1), 0)',
  )
  const wgsl = `fn fitness() -> f32 {
    var sum = 0.0;
    for (var at = 0u; at < GENE_COUNT; at++) { sum += f32(gene(at)) * f32(at % 7u + 1u); }
    return sum;
  }`
  const objective = {kind: 'user', module: loaded.module, wgsl: locateWgsl(loaded, wgsl), data: {}}
  return {genome, direction, objective, defaults: {}, operationCount: 1}
}

export function setupOf(problem, tuning) {
  const {genome, direction, objective} = problem
  const {breeding} = resolveSettings(problem, tuning, new Run())
  return {
    ...breeding,
    genome,
    direction,
    objective,
    isWide: problem.exactDecimals !== undefined,
    stopMerit: Infinity,
    machineCount: 1,
  }
}

/** An island of these individuals, whatever their genes would score. Codes are genes, but for an integer's minimum. */
function snapshotOf(setup, individuals) {
  const layout = layoutOf(setup.genome)
  const packed = new PackedGenome(layout)
  const records = new Int32Array(individuals.length * layout.recordWordCount)
  for (const [index, {codes, fitness}] of individuals.entries()) {
    if (setup.genome.type === 'reals') packed.reals.set(codes)
    else packed.pack(Int32Array.from(codes))
    writeMerit(layout, records, index * layout.recordWordCount, roundMerit(signOf(setup.direction) * fitness, false))
    packed.save(records, index * layout.recordWordCount)
  }
  return {records, champion: records.slice(0, layout.recordWordCount)}
}

export function individualsOf({genome, isWide}, {records}) {
  const layout = layoutOf(genome, isWide)
  const {recordWordCount} = layout
  return range(records.length / recordWordCount).map((index) => {
    const record = records.subarray(index * recordWordCount, (index + 1) * recordWordCount)
    return {merit: readMerit(layout, record), genes: genesOf(genome, record)}
  })
}

/** Call inside `describe`. Drives one backend's kernels directly, with no combiner. */
export function useIslands(name) {
  needsBackend(name)
  let backend
  afterAll(async () => (await backend)?.close())

  /** Makes generations up to `to` − 1: from nothing, or from a snapshot as generation 0. */
  async function evolve(setup, to, snapshot?) {
    backend ??= openBackend({backend: name, checksIndices: true})
    const set = (await backend).openUnits(0)
    const from = snapshot ? 1 : 0
    const units = range(setup.islands).map((id) => ({id, own: {arrival: {generation: from, snapshot, migrations: []}}}))
    try {
      return await set.pass(evolvePass.name, {shared: {from, to, setup, wantsSnapshots: true}, units})
    } finally {
      await set.close()
    }
  }

  /** The genes of the children of one island's individuals. */
  async function breed(problem, tuning, individuals) {
    const quiet = {islands: 1, population: individuals.length, elite: 0, crossoverRate: 0, mutationRate: 0}
    const setup = setupOf(problem, {...quiet, ...tuning})
    const [{snapshot}] = await evolve(setup, 2, snapshotOf(setup, individuals))
    return individualsOf(setup, snapshot).map(({genes}) => genes)
  }
  return {evolve, breed}
}

export function tally(values, binCount) {
  const counts = range(binCount).fill(0)
  for (const value of values) counts[value]++
  expect(total(counts)).toBe(values.length)
  return counts
}

/** A chi-squared test at about one in a million (Wilson and Hilferty's approximation). A weight of 0 allows no count. */
export function expectDistribution(counts, weights) {
  const expected = weights.map((weight) => (weight * total(counts)) / total(weights))
  const bins = range(weights.length).filter((bin) => expected[bin] > 0)
  expect(counts.filter((count, bin) => count > 0 && !bins.includes(bin))).toEqual([])
  const freedom = Math.max(1, bins.length - 1)
  const limit = freedom * (1 - 2 / (9 * freedom) + 4.75 * Math.sqrt(2 / (9 * freedom))) ** 3
  expect(total(bins.map((bin) => (counts[bin] - expected[bin]) ** 2 / expected[bin]))).toBeLessThan(limit)
}
