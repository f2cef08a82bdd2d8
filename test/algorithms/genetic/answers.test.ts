// What the commands reach with their defaults. Each printed answer is scored here, from the file.
import {readFileSync} from 'node:fs'
import {describe, expect, it} from 'vitest'
import {evolveText, solveKnapsack, solveTsp} from '../../../src/algorithms/genetic/library.ts'
import {hashKeys} from '../../../src/core/random.ts'
import {gpumine, gpumineJson, repositoryPath, scratchFolder} from '../../support/cli.ts'
import {needsBackend, needsSharedData, sharedPath} from '../../support/needs.ts'
import {range, total} from './support.ts'

const scratch = scratchFolder()

describe.each(['cpu', 'webgpu', 'gpujs'])('hello-world on %s', (backend) => {
  needsBackend(backend)

  it.each([
    ['the defaults', {}],
    [
      'roulette, one-point and swap',
      {selection: 'roulette', crossover: 'one-point', mutation: 'swap', population: 20_000},
    ],
  ])('reaches the target for 20 seeds of 20 with %s', async (_, tuning) => {
    for (const seed of range(20)) {
      const {best, stopReason, workers} = await evolveText({...tuning, backend, seed})
      expect([seed, best, stopReason, workers[0].backend]).toEqual([seed, 'HELLO WORLD', 'stop-fitness', backend])
    }
  })
})

describe('published problems', () => {
  needsSharedData()
  const published = (name) => {
    const {data, optimum, capacity} = JSON.parse(readFileSync(sharedPath('reference', 'optima.json'), 'utf8'))[name]
    const path = sharedPath('data', data)
    return {path, optimum, capacity, lines: readFileSync(path, 'utf8').trim().split(/\r?\n/)}
  }
  const numbersIn = (line) => line.trim().split(/\s+/).map(Number)

  it.each([
    ['berlin52', 0],
    ['kroA100', 0],
  ])('tours %s within %d of the optimum for 9 seeds of 10', async (name, slack) => {
    const {path, optimum, lines} = published(name)
    const places = lines.filter((line) => /^\s*\d/.test(line)).map(numbersIn)
    let hitCount = 0
    for (const seed of range(10)) {
      const tour = (await solveTsp(path, {seed})).table.rows.map((cells) => cells.map(Number))
      expect(tour.toSorted(([left], [right]) => left - right)).toEqual(places)
      const length = total(
        tour.map(([, x, y], at) => Math.round(Math.hypot(x - tour.at(at - 1)[1], y - tour.at(at - 1)[2]))),
      )
      expect(length).toBeGreaterThanOrEqual(optimum)
      hitCount += Number(length <= optimum * (1 + slack))
    }
    expect(hitCount).toBeGreaterThanOrEqual(9)
  })

  it.each(['knapPI_1_100_1000_1', 'knapPI_3_500_1000_1'])(
    'packs %s within 0.005 of the optimum for 9 seeds of 10',
    async (name) => {
      const {optimum, capacity, lines} = published(name)
      const withoutAnswer = scratch.write(name, lines.slice(0, -1).join('\r\n'))
      let hitCount = 0
      for (const seed of range(10)) {
        const numbers = (await solveKnapsack(withoutAnswer, {seed})).table.rows.map(([item]) => Number(item))
        const items = [...new Set(numbers)].map((item) => numbersIn(lines[item]))
        expect(total(items.map(([, weight]) => weight))).toBeLessThanOrEqual(capacity)
        hitCount += Number(total(items.map(([value]) => value)) >= optimum * 0.995)
      }
      expect(hitCount).toBeGreaterThanOrEqual(9)
    },
  )
})

describe('other problems', () => {
  it('packs 1,000 correlated items within 0.0001 of what dynamic programming finds', async () => {
    const items = range(1000)
      .map((item) => 1 + (hashKeys(9, item) % 500))
      .map((weight, item) => [weight + 50 + (hashKeys(8, item) % 5), weight])
    const capacity = 60_000
    const most = new Int32Array(capacity + 1)
    for (const [value, weight] of items) {
      for (let room = capacity; room >= weight; room--) most[room] = Math.max(most[room], most[room - weight] + value)
    }
    const path = scratch.write('items.csv', `value,weight\n${items.join('\n')}`)
    const {best, fitness} = await gpumineJson(['ga', 'knapsack', path, '--capacity', capacity])
    expect(total(best.map((item) => items[item - 1][1]))).toBeLessThanOrEqual(capacity)
    expect(total(best.map((item) => items[item - 1][0]))).toBe(fitness)
    expect(fitness).toBeGreaterThanOrEqual(most[capacity] * 0.9999)
  })

  it('tours a shuffled grid of 256 cities in steps of one', async () => {
    const cities = range(256).sort((left, right) => hashKeys(left) - hashKeys(right))
    const path = scratch.write('grid.csv', `x,y\n${cities.map((city) => [city % 16, city >> 4]).join('\n')}`)
    expect((await gpumineJson(['ga', 'tsp', path, '--stop-fitness', 256])).fitness).toBe(256)
  })

  it('evolves any text', async () => {
    const target = 'Grüße, 世界 🌍 "and a much longer line: 0123456789"'
    expect((await gpumine(['ga', 'hello-world', '--target', target])).stdout).toBe(`${target}\n`)
  })
})

describe.each(['cpu', 'webgpu'])('the examples on %s', (backend) => {
  needsBackend(backend)

  it("find the lowest point of Rastrigin's function", async () => {
    const {best, stopReason} = await gpumineJson([
      'ga',
      'run',
      repositoryPath('examples/rastrigin.js'),
      '--backend',
      backend,
    ])
    expect([best.length, stopReason]).toEqual([10, 'stop-fitness'])
    // The goal is 1e-4, and a device's sine may be off by a few percent so near 0.
    expect(100 + total(best.map((x) => x * x - 10 * Math.cos(2 * Math.PI * x)))).toBeLessThan(1.1e-4)
  })

  it('share out jobs within 0.01 of an even load', async () => {
    const rows = readFileSync(repositoryPath('examples/schedule-jobs.csv'), 'utf8').trim().split('\n').slice(1)
    const minutes = rows.map((row) => Number(row.split(',')[1]))
    const {best, fitness} = await gpumineJson([
      'ga',
      'run',
      repositoryPath('examples/schedule.js'),
      '--backend',
      backend,
    ])
    const ends = [1, 1, 2, 4].map((speed, at) => total(minutes.filter((_, job) => best[job] === at + 1)) / speed)
    expect(Math.max(...ends)).toBe(fitness)
    expect(fitness).toBeLessThan((1.01 * total(minutes)) / 8)
  })
})
