// An island on the CPU: what the shaders are held against, and what runs where there is no WebGPU.
import {EventLoopTurns} from '../../core/event-loop-turns.ts'
import {awaitedLater} from '../../core/waiting.ts'
import {Breeder, type Brood} from './breeder.ts'
import {islandKeys} from './draws.ts'
import {type Layout, PackedGenome, readMerit, writeMerit} from './genome.ts'
import type {IslandGroup, Newcomer} from './held-islands.ts'
import {type IslandOutcome, islandSize, type Setup, type Snapshot, STATISTIC_COUNT} from './kernel.ts'
import {headOf, INVALID_HEAD, restOf, roundMerit, signOf} from './ranking.ts'
import type {Scorer} from './scorer.ts'
import {Standings} from './standings.ts'

const MAX_BUSY_MS = 50

/** What the islands of a group share. */
interface Workshop {
  setup: Setup
  breeder: Breeder
  scorer: Scorer
  child: PackedGenome
}

class Island {
  champion: Int32Array
  /** Absent before generation 0. */
  private parents?: Brood & {standings: Standings}
  private children: Brood
  private readonly spare: Brood
  private readonly randomKeys: [number, number]
  private readonly workshop: Workshop

  constructor(workshop: Workshop, {island, snapshot}: Newcomer) {
    const {setup, breeder} = workshop
    const {recordWordCount} = breeder.layout
    this.workshop = workshop
    this.randomKeys = islandKeys(setup.seed, island)
    this.children = breeder.takeBrood(islandSize(setup, island))
    this.spare = breeder.takeBrood(islandSize(setup, island))
    this.champion = snapshot?.champion ?? new Int32Array(recordWordCount).fill(INVALID_HEAD, 0, 1)
    if (!snapshot) return
    const {records, merits} = this.children
    records.set(snapshot.records)
    for (const index of merits.keys()) merits[index] = readMerit(breeder.layout, records, index * recordWordCount)
    this.close()
  }

  /**
   * The elite keep their places, a migrant takes the first other one, and children fill the rest. Returns the scores
   * that are still to come.
   */
  breed(generation: number, migrant?: Int32Array): Promise<void>[] {
    const {breeder, scorer, child} = this.workshop
    const {parents} = this
    const {records, merits} = this.children
    const {recordWordCount} = breeder.layout
    breeder.breed(this.children, this.randomKeys, generation, parents)
    const taken = parents?.standings.eliteIndices() ?? []
    for (const index of taken) {
      child.load((parents as Brood).records, index * recordWordCount)
      child.save(records, index * recordWordCount)
      merits[index] = (parents as Brood).merits[index]
    }
    if (migrant) {
      let index = 0
      while (taken[index] === index) index++
      records.set(migrant, index * recordWordCount)
      merits[index] = readMerit(breeder.layout, migrant)
      taken.splice(index, 0, index)
    }
    const forEachStretch = (visit: (first: number, end: number) => void): void => {
      for (let at = 0; at <= taken.length; at++)
        visit(at > 0 ? taken[at - 1] + 1 : 0, at < taken.length ? taken[at] : merits.length)
    }
    if (scorer.improve) forEachStretch((first, end) => this.improve(first, end))
    const scores = scorer.scoreRecords?.(records)
    const awaited: Promise<void>[] = []
    forEachStretch((first, end) => this.score(first, end, awaited, scores))
    return awaited
  }

  /** The children become the parents. */
  close(): Standings {
    const {setup, breeder} = this.workshop
    const {records, merits} = this.children
    const standings = new Standings(merits, setup)
    this.children = this.parents ?? this.spare
    this.parents = {records, merits, standings}
    const championMerit = readMerit(breeder.layout, this.champion)
    if (standings.bestMerit > championMerit && championMerit < setup.stopMerit) {
      this.champion = this.copyRecords(standings.bestIndex, standings.bestIndex + 1)
    }
    return standings
  }

  copyRecords(first = 0, end = this.spare.merits.length): Int32Array {
    const {layout} = this.workshop.breeder
    const {records, merits} = this.parents ?? this.spare
    const copy = records.slice(first * layout.recordWordCount, end * layout.recordWordCount)
    for (let at = 0; at < end - first; at++) writeMerit(layout, copy, at * layout.recordWordCount, merits[first + at])
    return copy
  }

  private improve(first: number, end: number): void {
    const {breeder, scorer, child} = this.workshop
    for (let index = first; index < end; index++) {
      child.load(this.children.records, index * breeder.layout.recordWordCount)
      scorer.improve?.(child, !this.parents)
      child.save(this.children.records, index * breeder.layout.recordWordCount)
    }
  }

  private score(first: number, end: number, awaited: Promise<void>[], scores?: ArrayLike<number>): void {
    const {setup, breeder, scorer, child} = this.workshop
    const {records, merits} = this.children
    const {recordWordCount, isWide} = breeder.layout
    const sign = signOf(setup.direction)
    for (let index = first; index < end; index++) {
      child.load(records, index * recordWordCount)
      const fitness = scores ? scores[index] : scorer.fitness(child)
      if (typeof fitness === 'number') merits[index] = roundMerit(sign * fitness, isWide)
      else awaited.push(this.scoreLater(index, fitness))
    }
  }

  private async scoreLater(index: number, fitness: Promise<number>): Promise<void> {
    const {direction, isWide} = this.workshop.setup
    this.children.merits[index] = roundMerit(signOf(direction) * (await fitness), isWide)
  }
}

export class ReferenceGroup implements IslandGroup {
  readonly islands: number[]
  readonly layout: Layout
  private readonly members: Island[]
  private readonly turns = new EventLoopTurns(MAX_BUSY_MS)

  constructor(setup: Setup, newcomers: Newcomer[], scorer: Scorer) {
    const breeder = new Breeder(setup, 2 * newcomers.length)
    const workshop = {setup, breeder, scorer, child: new PackedGenome(breeder.layout)}
    this.layout = breeder.layout
    this.islands = newcomers.map(({island}) => island)
    this.members = newcomers.map((newcomer) => new Island(workshop, newcomer))
  }

  /** An island that waits for scores lets the next one start. */
  async advance(from: number, to: number, migrants: (Int32Array | undefined)[]): Promise<IslandOutcome[]> {
    const outcomes: Promise<IslandOutcome>[] = []
    for (const [at, island] of this.members.entries()) {
      outcomes.push(awaitedLater(advanceIsland(island, from, to, migrants[at])))
      await this.turns.takeIfDue()
    }
    return Promise.all(outcomes)
  }

  async snapshot(): Promise<Snapshot[]> {
    return this.members.map((island) => ({records: island.copyRecords(), champion: island.champion.slice()}))
  }
}

async function advanceIsland(island: Island, from: number, to: number, migrant?: Int32Array): Promise<IslandOutcome> {
  const statistics = new Int32Array((to - from) * STATISTIC_COUNT)
  const means = new Float32Array(statistics.buffer)
  for (let generation = from, start = 0; generation < to; generation++, start += STATISTIC_COUNT) {
    const awaited = island.breed(generation, generation === from ? migrant : undefined)
    if (awaited.length > 0) await Promise.all(awaited)
    const {bestMerit, meanMerit, invalidCount} = island.close()
    statistics[start] = headOf(bestMerit)
    means[start + 1] = meanMerit
    statistics[start + 2] = invalidCount
    statistics[start + 3] = restOf(bestMerit)
  }
  return {statistics, champion: island.champion.slice()}
}
