// An island in plain TypeScript: what the shaders are held against, and what runs where there is no WebGPU.
import {EventLoopTurns} from '../../core/event-loop-turns.ts'
import {Breeder} from './breeder.ts'
import {Draws, islandKeys, thresholdOf} from './draws.ts'
import {type Layout, readMerit, writeMerit} from './genome.ts'
import {type IslandOutcome, islandSize, runLengthOf, type Setup, type Snapshot, STATISTIC_COUNT} from './kernel.ts'
import {headOf, INVALID_HEAD, restOf, roundMerit, signOf} from './ranking.ts'
import type {Scorer} from './scorer.ts'
import {Standings} from './standings.ts'
import type {IslandGroup, Newcomer} from './held-islands.ts'

/** The fitness of every record of a generation, from a backend that scores them all at once. */
export type ScoreRecords = (records: Int32Array) => ArrayLike<number>

const MAX_BUSY_MS = 50

/** What the islands of a group share. */
interface Workshop {
  setup: Setup
  draws: Draws
  breeder: Breeder
  scorer: Scorer
  scoreRecords?: ScoreRecords
}

class Island {
  records: Int32Array
  champion: Int32Array
  private children: Int32Array
  private merits: Float64Array
  private childMerits: Float64Array
  private standings?: Standings
  private readonly randomKeys: [number, number]
  private readonly workshop: Workshop

  constructor(workshop: Workshop, {island, snapshot}: Newcomer) {
    const {setup, breeder} = workshop
    const {recordWordCount} = breeder.layout
    const size = islandSize(setup, island)
    this.workshop = workshop
    this.randomKeys = islandKeys(setup.seed, island)
    this.records = new Int32Array(size * recordWordCount)
    this.children = new Int32Array(size * recordWordCount)
    this.merits = new Float64Array(size)
    this.childMerits = new Float64Array(size)
    this.champion = snapshot?.champion ?? new Int32Array(recordWordCount).fill(INVALID_HEAD, 0, 1)
    if (!snapshot) return
    this.records.set(snapshot.records)
    for (let index = 0; index < size; index++)
      this.merits[index] = readMerit(breeder.layout, this.records, index * recordWordCount)
    this.standings = new Standings(this.merits, setup)
  }

  /** Replaces the population with its children. */
  step(generation: number, migrant?: Int32Array): Standings {
    const {setup, breeder} = this.workshop
    const {recordWordCount} = breeder.layout
    const {records, children, merits, childMerits} = this
    this.breed(generation, migrant)
    for (let index = 0; index < merits.length; index++)
      childMerits[index] = readMerit(breeder.layout, children, index * recordWordCount)
    Object.assign(this, {records: children, children: records, merits: childMerits, childMerits: merits})
    const standings = new Standings(childMerits, setup)
    const record = readMerit(breeder.layout, this.champion)
    if (standings.bestMerit > record && record < setup.stopMerit) {
      const start = standings.bestIndex * recordWordCount
      this.champion = children.slice(start, start + recordWordCount)
    }
    this.standings = standings
    return standings
  }

  /** The elite keep their places, a migrant takes the first other one, and children fill the rest. */
  private breed(generation: number, migrant?: Int32Array): void {
    const {setup, draws, breeder, scorer, scoreRecords} = this.workshop
    const {records, children, standings} = this
    const {child, layout} = breeder
    const {recordWordCount} = layout
    const [firstKey, secondKey] = this.randomKeys
    const crossoverThreshold = thresholdOf(setup.crossoverRate)
    const runLength = runLengthOf(setup)
    const sign = signOf(setup.direction)
    const unscored: number[] = []
    for (let index = 0, start = 0; start < children.length; index++, start += recordWordCount) {
      const placeInRun = index & (runLength - 1)
      if (standings && placeInRun === 0) {
        draws.start(firstKey, secondKey, generation, ~(index / runLength))
        standings.drawRun(draws)
      }
      if (standings?.isElite(index)) {
        children.set(records.subarray(start, start + recordWordCount), start)
        continue
      }
      if (migrant) {
        children.set(migrant, start)
        migrant = undefined
        continue
      }
      draws.start(firstKey, secondKey, generation, index)
      if (standings) {
        child.load(records, standings.parent(0, placeInRun) * recordWordCount)
        if (draws.draw() < crossoverThreshold) breeder.cross(records, standings.parent(1, placeInRun) * recordWordCount)
        breeder.mutate()
      } else breeder.randomize()
      scorer.improve?.(child, !standings)
      child.save(children, start)
      if (scoreRecords) unscored.push(index)
      else writeMerit(layout, children, start, roundMerit(sign * scorer.fitness(child), layout.isWide))
    }
    const scores = scoreRecords?.(children) ?? []
    for (const index of unscored)
      writeMerit(layout, children, index * recordWordCount, roundMerit(sign * scores[index], false))
  }
}

export class ReferenceGroup implements IslandGroup {
  readonly islands: number[]
  readonly layout: Layout
  private readonly members: Island[]
  private readonly turns = new EventLoopTurns(MAX_BUSY_MS)

  constructor(setup: Setup, newcomers: Newcomer[], scorer: Scorer, scoreRecords?: ScoreRecords) {
    const draws = new Draws()
    const workshop = {setup, draws, breeder: new Breeder(setup.genome, setup, draws), scorer, scoreRecords}
    this.layout = workshop.breeder.layout
    this.islands = newcomers.map(({island}) => island)
    this.members = newcomers.map((newcomer) => new Island(workshop, newcomer))
  }

  async advance(from: number, to: number, migrants: (Int32Array | undefined)[]): Promise<IslandOutcome[]> {
    const outcomes: IslandOutcome[] = []
    for (const [at, island] of this.members.entries()) {
      const statistics = new Int32Array((to - from) * STATISTIC_COUNT)
      const means = new Float32Array(statistics.buffer)
      for (let generation = from, start = 0; generation < to; generation++, start += STATISTIC_COUNT) {
        const standings = island.step(generation, generation === from ? migrants[at] : undefined)
        statistics[start] = headOf(standings.bestMerit)
        means[start + 1] = standings.meanMerit
        statistics[start + 2] = standings.invalidCount
        statistics[start + 3] = restOf(standings.bestMerit)
      }
      outcomes.push({statistics, champion: island.champion.slice()})
      await this.turns.takeIfDue()
    }
    return outcomes
  }

  async snapshot(): Promise<Snapshot[]> {
    return this.members.map(({records, champion}) => ({records: records.slice(), champion: champion.slice()}))
  }
}
