import {copyFileSync} from 'node:fs'
import fc from 'fast-check'
import {describe, expect, it} from 'vitest'
import {evolveProblem, solveKnapsack, solveTsp} from '../../../src/algorithms/genetic/library.ts'
import {headOf, meritOfKey, restOf} from '../../../src/algorithms/genetic/ranking.ts'
import {repositoryPath, scratchFolder} from '../../support/cli.ts'
import {needsBackend} from '../../support/needs.ts'

const scratch = scratchFolder()
const small = {population: 32, islands: 2, generations: 12}
const items = (...values) =>
  scratch.write(
    'items.csv',
    `item,value,weight\n${values.map((value, at) => `${'abcd'[at]},${value},${at < 3 ? 5 : 4}\n`).join('')}`,
  )
const bigValues = () => items(100000001, 100000002, 100000003, 100000000)

it('keeps every whole number, and its order, in a wide key', () => {
  const whole = fc.oneof(fc.maxSafeInteger(), fc.integer())
  fc.assert(
    fc.property(whole, fc.integer({min: 1, max: 300}), (merit, step) => {
      fc.pre(Number.isSafeInteger(merit + step))
      expect(meritOfKey(headOf(merit), restOf(merit))).toBe(merit)
      expect(headOf(merit + step) - headOf(merit) || restOf(merit + step) - restOf(merit)).toBeGreaterThan(0)
    }),
    {seed: 1, numRuns: 1000},
  )
})

describe.each(['cpu', 'webgpu', 'gpujs'])('on %s', (backend) => {
  needsBackend(backend)

  it.each([
    [[100000001, 100000002, 100000003, 100000000], 200000005],
    [[1e15 + 1, 1e15 + 2, 1e15 + 3, 1e15], 2e15 + 5],
    [[1000000.01, 1000000.02, 1000000.03, 1000000], 2000000.05],
  ])('packs the best of %j, whose totals tie in f32', async (values, fitness) => {
    const result = await solveKnapsack(items(...values), {...small, capacity: 10, stopFitness: fitness, backend})
    expect(result).toMatchObject({best: [2, 3], fitness, stopReason: 'stop-fitness'})
    expect(result.history.best.at(-1)).toBe(fitness)
  })

  it('tells apart tours that tie in f32, with the order crossover', async () => {
    const lengths = [9, 1, 2, 3, 4, 8].map((length) => 1e8 + length).join(' ')
    const text = `DIMENSION: 4\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: UPPER_ROW\nEDGE_WEIGHT_SECTION\n${lengths}`
    const {fitness, history} = await solveTsp(scratch.write('far.tsp', text), {...small, backend})
    expect([fitness, history.best.at(-1)]).toEqual([4e8 + 10, 4e8 + 10])
  })
})

it("compares a JavaScript function's whole numbers exactly", async () => {
  const fitness = (genes) => 2 ** 50 + genes.reduce((sum, gene) => sum + gene)
  const result = await evolveProblem(
    {genome: {type: 'bits', length: 30}, direction: 'minimize', fitness},
    {population: 320},
  )
  expect(result.fitness).toBe(2 ** 50)
})

it('scores the individuals of a checkpoint of version 0.1.0 again', async () => {
  const checkpoint = scratch.path('released')
  copyFileSync(repositoryPath('test/fixtures/genetic-v1-big-values.checkpoint'), checkpoint)
  const {best, notes} = await solveKnapsack(bigValues(), {...small, capacity: 10, checkpoint})
  expect([best, notes[0].code]).toEqual([[2, 3], 'resumed'])
})
