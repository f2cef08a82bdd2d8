// What the combiner knows of a run: its history, each island's champion, and what would rebuild a lost island.
import {type Layout, layoutOf, readMerit} from './genome.ts'
import {
  type Arrival,
  type EvolveOwn,
  type IslandReport,
  islandSize,
  type Migration,
  type Setup,
  type Snapshot,
  STATISTIC_COUNT,
} from './kernel.ts'
import {INVALID_MERIT, meritOfKey} from './ranking.ts'

/** Plain data, as a checkpoint holds it. Lists are by generation or by island. */
export interface CourseState {
  bestMerits: number[]
  /** NaN where no individual was valid. */
  meanMerits: number[]
  evaluationCount: number
  invalidCount: number
  /** The merit of the last champion that each island sent on. */
  sentMerits: number[]
  snapshots: Snapshot[]
}

export class Course {
  readonly state: CourseState
  /** The generation in which the best individual so far was born. */
  lastGain = 0
  private finalChampion?: Int32Array
  private readonly setup: Setup
  private readonly layout: Layout
  private readonly champions: Int32Array[]
  private snapshotGeneration: number
  private migrations: Migration[][]

  constructor(setup: Setup, saved?: CourseState) {
    this.setup = setup
    this.layout = layoutOf(setup.genome, setup.isWide)
    const sentMerits = Array.from({length: setup.islands}, () => INVALID_MERIT)
    this.state = saved ?? {
      bestMerits: [],
      meanMerits: [],
      evaluationCount: 0,
      invalidCount: 0,
      sentMerits,
      snapshots: [],
    }
    this.champions = this.state.snapshots.map(({champion}) => champion)
    this.snapshotGeneration = this.next
    this.migrations = sentMerits.map(() => [])
    for (const [generation, merit] of this.state.bestMerits.entries()) {
      if (merit > this.state.bestMerits[this.lastGain]) this.lastGain = generation
    }
  }

  /** The generation to make next. */
  get next(): number {
    return this.state.bestMerits.length
  }

  get bestMerit(): number {
    return this.state.bestMerits[this.lastGain] ?? INVALID_MERIT
  }

  /** The best individual ever seen. Ties go to the first island. */
  get best(): Int32Array {
    return (
      this.finalChampion ??
      this.champions.reduce((best, other) => (this.meritOf(other) > this.meritOf(best) ? other : best))
    )
  }

  /** For a pass that starts at `next`. */
  ownParameters(island: number, isArriving: boolean, needsSetup: boolean): EvolveOwn {
    const own: EvolveOwn = {}
    const migrant = this.migrantTo(island)
    if (migrant) own.migrant = migrant
    if (this.champions[island]) own.knownMerit = this.meritOf(this.champions[island])
    if (isArriving) own.arrival = this.arrival(island, needsSetup)
    return own
  }

  /** Takes in a pass, up to the generation that reaches the stopping fitness. */
  record(unordered: IslandReport[]): void {
    const {state, setup} = this
    const reports = unordered.toSorted((left, right) => left.island - right.island)
    const generationCount = reports[0].statistics.length / STATISTIC_COUNT
    let migrationCount = 0
    for (let step = 0; step < generationCount && !this.finalChampion; step++) {
      if (step === 0 || this.next % setup.migrationInterval === 0) {
        this.recordMigrations()
        for (const {island, champion = this.champions[island], earlierChampions} of reports) {
          this.champions[island] = earlierChampions?.[migrationCount] ?? champion
        }
        migrationCount++
      }
      const bestIsland = this.recordGeneration(reports, step * STATISTIC_COUNT)
      if (this.bestMerit >= setup.stopMerit) this.finalChampion = this.champions[bestIsland]
    }
    if (!reports[0].snapshot) return
    state.snapshots = reports.map(({snapshot}) => snapshot as Snapshot)
    this.snapshotGeneration = this.next
    this.migrations = reports.map(() => [])
  }

  private arrival(island: number, needsSetup: boolean): Arrival {
    const arrival: Arrival = {generation: this.snapshotGeneration, migrations: this.migrations[island]}
    if (needsSetup) arrival.setup = this.setup
    if (this.state.snapshots[island]) arrival.snapshot = this.state.snapshots[island]
    return arrival
  }

  private meritOf(record: Int32Array): number {
    return readMerit(this.layout, record)
  }

  private senderTo(island: number): number {
    return (island + this.setup.islands - 1) % this.setup.islands
  }

  /** At each interval an island's champion moves one step round the ring, unless it has done so before. */
  private migrantTo(island: number): Int32Array | undefined {
    const sender = this.senderTo(island)
    if (this.next === 0 || this.next % this.setup.migrationInterval !== 0 || sender === island) return undefined
    return this.meritOf(this.champions[sender]) > this.state.sentMerits[sender] ? this.champions[sender] : undefined
  }

  private recordMigrations(): void {
    for (const [island, migrations] of this.migrations.entries()) {
      const record = this.migrantTo(island)
      if (!record) continue
      migrations.push({generation: this.next, record})
      this.state.sentMerits[this.senderTo(island)] = this.meritOf(record)
      // It came with its fitness.
      this.state.evaluationCount--
    }
  }

  /** Returns the island with the generation's best individual. Sums run in island order, wherever the islands lie. */
  private recordGeneration(reports: IslandReport[], start: number): number {
    const {state, setup} = this
    let [bestIsland, bestMerit, meritSum, validCount] = [0, INVALID_MERIT, 0, 0]
    for (const {island, statistics} of reports) {
      const [mean] = new Float32Array(statistics.buffer, statistics.byteOffset + 4 * (start + 1), 1)
      const count = islandSize(setup, island) - statistics[start + 2]
      meritSum += mean * count
      validCount += count
      const merit = meritOfKey(statistics[start], statistics[start + 3])
      if (merit > bestMerit) [bestIsland, bestMerit] = [island, merit]
    }
    if (bestMerit > this.bestMerit) this.lastGain = this.next
    state.evaluationCount += setup.population - (this.next > 0 ? setup.elite * setup.islands : 0)
    state.invalidCount += setup.population - validCount
    state.bestMerits.push(bestMerit)
    state.meanMerits.push(meritSum / validCount)
    return bestIsland
  }
}
