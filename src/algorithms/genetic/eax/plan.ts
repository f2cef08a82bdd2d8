// The settings of edge assembly, and how it is spread over a fleet.
import {countOf} from '../../../core/terminal-text.ts'
import type {Run} from '../../../core/run.ts'
import {hostMemoryLimit, populationTooLarge, WASM_BYTES} from '../memory.ts'
import {type Cities, isWhole} from '../problems/distances.ts'
import type {SearchPlan} from '../search.ts'
import {checkRanges, chooseIslands, flagOf, type Settings, type Tuning} from '../settings.ts'
import {FEWEST_CITIES, mapCities} from './atlas.ts'
import {TourSearch, type TourState} from './search.ts'

/** Edge assembly has no use for these, so each of them asks for the order crossover. */
const ORDER_OPTIONS = [
  'selection',
  'tournamentSize',
  'truncationShare',
  'elite',
  'crossoverRate',
  'mutation',
  'mutationRate',
  'mutationScale',
] as const

/** Many counts of threads divide this. */
const MOST_UNITS = 96
const THREAD_BYTES_PER_CITY = 400
/** The fleet's steps for one city of one pair, set low so that a thread starts only for 0.1 s of work. */
const STEPS_PER_CITY = 15

export function wantsEax({count}: Cities, options: Tuning & {requireGpu?: boolean}): boolean {
  if (count < FEWEST_CITIES) return false
  if (options.crossover !== undefined) return options.crossover === 'eax'
  return !options.requireGpu && ORDER_OPTIONS.every((name) => options[name] === undefined)
}

/** More tours find a shorter one, in as many times the time. */
const defaultPopulation = (cityCount: number): number =>
  Math.round(Math.max(32, Math.min(200, 30 + cityCount / 2, 1e6 / cityCount)))

export function eaxSettings({count}: Cities, options: Tuning, run: Run): Settings {
  checkRanges(options)
  for (const name of ORDER_OPTIONS) {
    if (options[name] !== undefined) run.warn('idle-flag', `${flagOf(name)} has no effect with --crossover eax.`)
  }
  const {seed = 0, islands = 1, migrationInterval = 2, generations, stall, timeLimitMs, stopFitness} = options
  const {population = Math.max(defaultPopulation(count), 16 * islands)} = options
  return {
    seed,
    population,
    islands: chooseIslands({islands}, population, run),
    selection: 'diversity',
    tournamentSize: 2,
    truncationShare: 0.25,
    elite: 1,
    crossover: 'eax',
    crossoverRate: 1,
    mutation: 'none',
    mutationRate: 0,
    mutationScale: 0.1,
    migrationInterval,
    generations,
    stall,
    timeLimitMs,
    stopFitness,
  }
}

export function planEax(cities: Cities, settings: Settings): SearchPlan {
  const {population} = settings
  const populationBytes = 8 * population * cities.count
  const threadBytes = populationBytes + THREAD_BYTES_PER_CITY * cities.count + cities.numbers.byteLength
  // The combiner keeps the population too, with a copy to send and one that its threads share.
  const spareBytes = hostMemoryLimit() - 4 * populationBytes
  if (threadBytes > Math.min(WASM_BYTES, spareBytes)) {
    throw populationTooLarge(settings, threadBytes, `each thread holds all ${countOf(population, 'tour')}`)
  }
  const unitCount = Math.max(1, Math.floor(Math.min(MOST_UNITS, population / 2, spareBytes / 2 / threadBytes)))
  const generationCount = Math.min(settings.generations ?? Infinity, 3 * Math.sqrt(cities.count)) + 10
  return {
    unitCount,
    operationCount: STEPS_PER_CITY * population * cities.count * generationCount,
    only: 'cpu',
    open: (placement, saved) =>
      new TourSearch(
        {...settings, unitCount, isWhole: isWhole(cities)},
        mapCities(cities),
        placement,
        saved as TourState | undefined,
      ),
  }
}
