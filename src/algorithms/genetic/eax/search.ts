// The combiner's side of edge assembly: who mates with whom, and when a stage is over.
import {type Broadcast, broadcast} from '../../../core/broadcast.ts'
import type {Placement} from '../../../core/fleet.ts'
import {hashKeys} from '../../../core/random.ts'
import {shortestF32} from '../ranking.ts'
import type {History, Search, Standing} from '../search.ts'
import type {Atlas, MappedCities} from './atlas.ts'
import {type BreedShared, breedPass, type Changes, forEachChild, joinChanges, startPass} from './passes.ts'

export interface TourSetup {
  seed: number
  population: number
  islands: number
  migrationInterval: number
  stopFitness?: number
  unitCount: number
  isWhole: boolean
}

/** Plain data, as a checkpoint holds it. Lengths are in the atlas's units. */
export interface TourState {
  /** Children take one AB-cycle each for as long as that helps, and then blocks of them. */
  stage: 'start' | 'cycles' | 'blocks' | 'converged'
  /** The best individual before a fresh start lives on, or −1. The others' progress is counted without it. */
  survivor: number
  progressLength: number
  /** The last generation that began this stage or lowered `progressLength`. */
  lastProgress: number
  /** [individual][city][2] */
  links: Int32Array
  /** By individual. Infinity where it is still to be made. */
  lengths: Float64Array
  /** By generation. */
  bestLengths: number[]
  meanLengths: number[]
  evaluationCount: number
}

/** A stage ends after so many generations without progress. */
const PATIENCE = 20

const least = (lengths: Float64Array): number => lengths.reduce((left, right) => Math.min(left, right))

/** Each island mates in a ring of random order. At a migration all mate in one ring, so that edges cross over. */
export function drawMates({seed, population, islands, migrationInterval}: TourSetup, generation: number): Int32Array {
  const ringCount = generation % migrationInterval === 0 ? 1 : islands
  const rings = Array.from({length: ringCount}, (): number[] => [])
  for (let individual = 0; individual < population; individual++) {
    const ring = rings[individual % ringCount]
    const place = hashKeys(seed, generation, individual, 2) % (ring.length + 1)
    ring.push(ring[place])
    ring[place] = individual
  }
  const mates = new Int32Array(population)
  for (const ring of rings) for (const [at, one] of ring.entries()) mates[one] = ring[(at + 1) % ring.length]
  return mates
}

export class TourSearch implements Search {
  private readonly setup: TourSetup
  private readonly cities: MappedCities
  private readonly atlas: Broadcast<Atlas>
  private readonly placement: Placement
  private readonly state: TourState
  private sent?: Pick<BreedShared, 'base' | 'changes'>
  private lastGain: number

  constructor(setup: TourSetup, cities: MappedCities, placement: Placement, saved?: TourState) {
    this.setup = setup
    this.cities = cities
    this.atlas = broadcast(cities.atlas)
    this.placement = placement
    this.state = saved ?? {
      stage: 'start',
      survivor: -1,
      progressLength: Infinity,
      lastProgress: 0,
      links: new Int32Array(2 * setup.population * cities.atlas.count),
      lengths: new Float64Array(setup.population).fill(Infinity),
      bestLengths: [],
      meanLengths: [],
      evaluationCount: 0,
    }
    const {bestLengths} = this.state
    this.lastGain = Math.max(0, bestLengths.indexOf(bestLengths[bestLengths.length - 1]))
  }

  standing(): Standing {
    const {stage, bestLengths, evaluationCount} = this.state
    const {stopFitness = -Infinity, isWhole} = this.setup
    const rounded = isWhole ? Number : Math.fround
    return {
      next: bestLengths.length,
      lastGain: this.lastGain,
      bestFitness: this.bestLength < Infinity ? this.fitnessOf(this.bestLength) : undefined,
      hasReachedGoal: rounded(this.fitnessOf(bestLengths.at(-1) ?? Infinity)) <= rounded(stopFitness),
      hasConverged: stage === 'converged',
      evaluationCount,
      invalidCount: 0,
    }
  }

  advance(): Promise<void> {
    const {state} = this
    if (state.stage === 'converged') {
      state.survivor = state.lengths.indexOf(this.bestLength)
      state.lengths = state.lengths.map((length, individual) => (individual === state.survivor ? length : Infinity))
      state.stage = 'start'
    }
    return state.stage === 'start' ? this.start() : this.breed()
  }

  async snapshot(): Promise<TourState> {
    return this.state
  }

  bestGenes(): number[] {
    const links = this.linksOf(this.state.lengths.indexOf(this.bestLength))
    const tour = [0, links[0]]
    for (let at = 1; 2 * tour.length < links.length; at++) {
      tour.push(links[2 * tour[at]] ^ links[2 * tour[at] + 1] ^ tour[at - 1])
    }
    return tour.flatMap((place) => this.cities.citiesAt(place))
  }

  history(): History {
    const {bestLengths, meanLengths} = this.state
    // A run that is cut short may have made only a part of generation 0.
    const [best, mean] = bestLengths.length > 0 ? [bestLengths, meanLengths] : [[this.bestLength], [this.meanLength]]
    const fitnessOf = (length: number): number => this.fitnessOf(length)
    return {best: best.map(fitnessOf), mean: mean.map(fitnessOf)}
  }

  private get bestLength(): number {
    return least(this.state.lengths)
  }

  private get meanLength(): number {
    const made = this.state.lengths.filter(Number.isFinite)
    const {bestLength} = this
    return bestLength + made.reduce((sum, length) => sum + (length - bestLength), 0) / made.length
  }

  private get shared(): Pick<BreedShared, 'atlas' | 'population' | 'seed' | 'generation' | 'unitCount'> {
    const {population, seed, unitCount} = this.setup
    return {atlas: this.atlas, population, seed, unitCount, generation: this.state.bestLengths.length}
  }

  private fitnessOf(length: number): number {
    const fitness = length / this.cities.atlas.scale + this.cities.twinLength
    return this.setup.isWhole ? Number(fitness.toFixed(2)) : shortestF32(Math.fround(fitness))
  }

  private linksOf(individual: number): Int32Array {
    const width = 2 * this.cities.atlas.count
    return this.state.links.subarray(individual * width, (individual + 1) * width)
  }

  private async start(): Promise<void> {
    const {state} = this
    const isMissing = Uint8Array.from(state.lengths, (length) => Number(length === Infinity))
    const tours = await this.placement.pass(startPass, {...this.shared, isMissing}, () => undefined)
    for (const {individual, length, links} of tours) {
      this.linksOf(individual).set(links)
      state.lengths[individual] = length
    }
    state.evaluationCount += tours.length
    this.sent = undefined
    if (!state.lengths.includes(Infinity)) this.closeGeneration()
  }

  private async breed(): Promise<void> {
    const {state, shared} = this
    const sent = this.sent ?? {base: broadcast(state.links.slice()), changes: broadcast<Changes[]>([])}
    const pairing = {mates: drawMates(this.setup, shared.generation), takesBlocks: state.stage === 'blocks'}
    const offspring = await this.placement.pass(breedPass, {...shared, ...sent, ...pairing}, () => undefined)
    const changes = joinChanges(offspring.map((part) => part.changes))
    const gains = offspring.flatMap((part) => part.gains).reverse()
    forEachChild(changes, (individual, entries) => {
      const links = this.linksOf(individual)
      for (let at = 0; at < entries.length; at += 3) {
        links[2 * entries[at]] = entries[at + 1]
        links[2 * entries[at] + 1] = entries[at + 2]
      }
      state.lengths[individual] -= gains.pop() as number
    })
    for (const {childCount} of offspring) state.evaluationCount += childCount
    const log = [...sent.changes.value, changes]
    // Once the changes outweigh the population, that is sent afresh.
    const isHeavy = log.reduce((sum, {length}) => sum + length + 1000, 0) > state.links.length + 1e5
    this.sent = isHeavy ? undefined : {base: sent.base, changes: broadcast(log, sent.changes)}
    this.closeGeneration()
  }

  private closeGeneration(): void {
    const {state, bestLength, meanLength} = this
    const generation = state.bestLengths.length
    if (bestLength < (state.bestLengths.at(-1) ?? Infinity)) this.lastGain = generation
    const progressLength = least(state.lengths.filter((_, individual) => individual !== state.survivor))
    if (progressLength < state.progressLength) state.lastProgress = generation
    state.progressLength = progressLength
    state.bestLengths.push(bestLength)
    state.meanLengths.push(meanLength)
    const isOver = state.stage === 'start' || meanLength === bestLength || generation >= state.lastProgress + PATIENCE
    if (!isOver) return
    state.stage = state.stage === 'start' ? 'cycles' : state.stage === 'cycles' ? 'blocks' : 'converged'
    state.lastProgress = generation
  }
}
