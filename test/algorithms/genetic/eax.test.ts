import {copyFileSync, existsSync, readFileSync} from 'node:fs'
import {describe, expect, it} from 'vitest'
import {CityTree, NEIGHBOUR_SLOTS} from '../../../src/algorithms/genetic/eax/neighbours.ts'
import {drawMates} from '../../../src/algorithms/genetic/eax/search.ts'
import {GENETIC_KERNELS} from '../../../src/algorithms/genetic/kernel-sources.ts'
import {legLength, tourLength} from '../../../src/algorithms/genetic/problems/distances.ts'
import {solveTsp, tourTask} from '../../../src/algorithms/genetic/problems/tour.ts'
import {solve} from '../../../src/algorithms/genetic/solve.ts'
import {hashKeys} from '../../../src/core/random.ts'
import {withFleet} from '../../../src/fleet/job.ts'
import {repositoryPath, scratchFolder} from '../../support/cli.ts'
import {needsSharedData, sharedPath} from '../../support/needs.ts'
import {range, shuffled} from './support.ts'

const scratch = scratchFolder()
const randomCities = (count, metric = 'EUC_2D', side = 1000, axisCount = 2) => ({
  count,
  metric,
  numbers: Float64Array.from(range(axisCount * count), (at) => (hashKeys(count, at) % 1e6) * (side / 1e6)),
})

/** Also checks that the tour is a permutation, and that the search's own count of its length is right. */
async function tour(cities, options = {}) {
  const result = await withFleet(GENETIC_KERNELS, options, (fleet, run) => solve(tourTask(cities), options, fleet, run))
  const order = result.best.map((city) => city - 1)
  expect(order.toSorted((left, right) => left - right)).toEqual(range(cities.count))
  expect(result.fitness).toBe(tourLength(cities, order))
  // The history holds a length that is not whole as f32.
  const slack = Number.isInteger(result.fitness) ? 0 : 2 ** -23 * result.fitness
  expect(Math.abs(result.history.best.at(-1) - result.fitness)).toBeLessThanOrEqual(slack)
  expect(result.settings.crossover).toBe('eax')
  return result
}

/** By Held and Karp's dynamic programme. */
function shortestLength(cities) {
  const last = cities.count - 1
  const lengths = range(2 ** last).map(() => range(last).fill(Infinity))
  for (const city of range(last)) lengths[1 << city][city] = legLength(cities, last, city)
  for (const [set, byEnd] of lengths.entries()) {
    for (const [end, length] of byEnd.entries()) {
      for (let next = 0; next < last && length < Infinity; next++) {
        if (set & (1 << next)) continue
        const longer = lengths[set | (1 << next)]
        longer[next] = Math.min(longer[next], length + legLength(cities, end, next))
      }
    }
  }
  return Math.min(...lengths.at(-1).map((length, end) => length + legLength(cities, end, last)))
}

function listed(count, lengthOf) {
  const at = (cell) => [Math.floor(cell / count), cell % count].sort((left, right) => left - right)
  const numbers = Float64Array.from(range(count * count), (cell) => (cell % (count + 1) ? lengthOf(...at(cell)) : 0))
  return {count, metric: 'EXPLICIT', numbers}
}

describe('edge assembly', () => {
  it.each(['EUC_2D', 'CEIL_2D', 'MAN_2D', 'MAX_2D', 'ATT', 'GEO', 'haversine', 'euclidean'])(
    'finds the shortest tour of a few cities, and measures many rightly, by %s',
    async (metric) => {
      const side = metric === 'GEO' || metric === 'haversine' ? 80 : 1000
      for (const count of [5, 6, 9, 13]) {
        const cities = randomCities(count, metric, side)
        expect((await tour(cities)).fitness).toBeCloseTo(shortestLength(cities), 8)
      }
      await tour(randomCities(151, metric, side), {population: 16})
    },
  )

  it.each([1, 3, 40])('takes cities with %d coordinates', async (axisCount) => {
    const cities = randomCities(12, 'euclidean', 1, axisCount)
    expect((await tour(cities)).fitness).toBeCloseTo(shortestLength(cities), 10)
    await tour(randomCities(120, 'euclidean', 1, axisCount), {population: 16})
  })

  it('tells apart listed lengths that differ by 1 in 10^13', async () => {
    const cities = listed(13, (from, to) => 1e13 + (hashKeys(from, to) % 50))
    expect((await tour(cities)).fitness).toBe(shortestLength(cities))
    await tour(
      listed(150, (from, to) => hashKeys(from, to) % 100),
      {population: 16},
    )
  })

  it.each(['EUC_2D', 'GEO'])('visits the cities of one place in a row, by %s', async (metric) => {
    const places = randomCities(11, metric, 80)
    const numbers = Float64Array.from(
      shuffled(range(330)).flatMap((at) => [...places.numbers.subarray(2 * (at % 11), 2 * (at % 11) + 2)]),
    )
    // TSPLIB's GEO puts 1 km between cities in one place.
    expect((await tour({count: 330, metric, numbers})).fitness).toBe(
      shortestLength(places) + (metric === 'GEO' ? 319 : 0),
    )
  })

  it('tours many cities in fewer places than it needs', async () => {
    const numbers = Float64Array.from(range(100).flatMap((city) => [3 * (city % 2), 4 * ((city >> 1) % 2)]))
    expect((await tour({count: 100, metric: 'EUC_2D', numbers})).fitness).toBe(14)
  })

  it('enters each of many far clusters once', async () => {
    const centres = randomCities(10, 'euclidean', 1e9)
    const numbers = Float64Array.from(range(800), (at) => centres.numbers[at % 20] + (hashKeys(at) % 100))
    const {fitness} = await tour({count: 400, metric: 'euclidean', numbers}, {population: 30})
    // A way through 40 cities in a square of 100 is under 1,000 long.
    expect(Math.abs(fitness - shortestLength(centres))).toBeLessThan(10 * 1000)
  })

  it('takes several broods at once on a long tour, with the same result on any number of threads', async () => {
    const cities = randomCities(8000, 'EUC_2D', 1e6)
    const {best, history, evaluations} = await tour(cities, {population: 8, generations: 12, threads: 1})
    expect(history.mean[12]).toBeLessThan(0.998 * history.mean[0])
    expect(await tour(cities, {population: 8, generations: 12, threads: 3})).toMatchObject({best, history, evaluations})
  })

  it('ends by itself within a time limit, and starts afresh to fill a count of generations', async () => {
    const cities = randomCities(80)
    const alone = await tour(cities, {timeLimitMs: 1e9})
    const long = await tour(cities, {generations: 3 * alone.generations})
    expect([alone.stopReason, long.stopReason, long.generations]).toEqual([
      'stall',
      'generations',
      3 * alone.generations,
    ])
    expect(long.history.best).toEqual(long.history.best.toSorted((left, right) => right - left))
    expect(long.history.mean[alone.generations + 1]).toBeGreaterThan(long.history.mean[alone.generations])
  })

  it('gives the best so far when it is aborted, and saves that generation', async () => {
    const stop = new AbortController()
    const options = {population: 20, checkpoint: scratch.path('aborted')}
    const onProgress = ({done}) => done === 3 && stop.abort()
    const result = await tour(randomCities(300), {...options, signal: stop.signal, onProgress})
    expect(result).toMatchObject({stopReason: 'interrupted', generations: 3})
    expect((await tour(randomCities(300), {...options, timeLimitMs: 0})).generations).toBe(4)
  })

  it('goes on from a checkpoint after every generation, to the same result', async () => {
    const [cities, checkpoint] = [randomCities(150), scratch.path('sittings')]
    const {best, history, evaluations} = await tour(cities, {population: 12})
    let result
    do result = await tour(cities, {population: 12, checkpoint, timeLimitMs: 0})
    while (existsSync(checkpoint))
    expect(result).toMatchObject({best, history, evaluations})
  })

  it('mates within islands, and across them at a migration', () => {
    const setup = {seed: 0, population: 31, islands: 3, migrationInterval: 4}
    const [apart, together] = [drawMates(setup, 3), drawMates(setup, 4)]
    for (const mates of [apart, together]) {
      expect(Array.from(mates.toSorted())).toEqual(range(31))
      expect(mates.some((mate, one) => mate === one)).toBe(false)
    }
    expect([apart, together].map((mates) => mates.every((mate, one) => mate % 3 === one % 3))).toEqual([true, false])
  })
})

it('lists the nearest cities, and the nearest on each side', () => {
  const tree = new CityTree(randomCities(500, 'euclidean').numbers, 2, range(500))
  const cities = {count: 500, metric: 'euclidean', numbers: tree.points}
  const lists = tree.neighbours()
  for (const city of range(500)) {
    const list = [...lists.subarray(city * NEIGHBOUR_SLOTS, (city + 1) * NEIGHBOUR_SLOTS)]
    const others = range(500).sort((left, right) => legLength(cities, city, left) - legLength(cities, city, right))
    const sideOf = (other) => [0, 1].map((axis) => tree.points[2 * other + axis] >= tree.points[2 * city + axis]).join()
    expect(list.slice(0, 8)).toEqual(others.slice(1, 9))
    expect(list).toEqual(others.filter((other) => list.includes(other)))
    expect(list).toEqual(
      expect.arrayContaining([
        ...new Map(
          others
            .slice(1)
            .reverse()
            .map((one) => [sideOf(one), one]),
        ).values(),
      ]),
    )
  }
})

describe('the choice of crossover', () => {
  const capitals = repositoryPath('examples/capitals.csv')
  const flags = {population: 32, islands: 2, generations: 12}

  it.each([
    [{}, 'eax'],
    [{crossover: 'order'}, 'order'],
    [{mutation: 'swap'}, 'order'],
    [{selection: 'roulette'}, 'order'],
  ])('follows %j', async (options, crossover) => {
    expect((await solveTsp(capitals, {...flags, ...options})).settings.crossover).toBe(crossover)
  })

  it.each([
    ['genetic-v1-tour', 'order'],
    ['genetic-eax', 'eax'],
  ])('follows the checkpoint %s', async (name, crossover) => {
    const checkpoint = scratch.path(name)
    copyFileSync(repositoryPath(`test/fixtures/${name}.checkpoint`), checkpoint)
    await expect(solveTsp(capitals, {...flags, checkpoint, seed: 1})).rejects.toThrow(
      /run: --seed was 0 and is now 1\.$/,
    )
    const {best, history, settings} = await solveTsp(capitals, {...flags, crossover})
    const resumed = await solveTsp(capitals, {...flags, checkpoint})
    expect(resumed).toMatchObject({best, history, settings})
    expect(resumed.notes.map(({code}) => code)).toContain('resumed')
  })

  it('keeps the order crossover from more cities than its table holds', async () => {
    await expect(tour(randomCities(16_385), {mutation: 'swap'})).rejects.toThrow('order crossover takes 16384')
  })
})

describe('pr1002', () => {
  needsSharedData()

  it('is solved to its optimum with the defaults', async () => {
    const path = sharedPath('data', 'tsplib/pr1002.tsp')
    const places = readFileSync(path, 'utf8')
      .match(/^\d+ .*/gm)
      .map((line) => line.split(' ').map(Number))
    const {best, fitness, stopReason} = await solveTsp(path)
    const numbers = Float64Array.from(places.flatMap(([, x, y]) => [x, y]))
    const length = tourLength(
      {count: 1002, metric: 'EUC_2D', numbers},
      best.map((city) => city - 1),
    )
    expect([new Set(best).size, fitness, length, stopReason]).toEqual([1002, 259_045, 259_045, 'stall'])
  })
})
