// What the combiner and the workers say to each other. A record is described in genome.ts, a key in ranking.ts.
import type {Pass, UnitParameters} from '../../core/pass.ts'
import type {Genome} from './genome.ts'
import type {Objective} from './objective.ts'
import type {Crossover, Mutation, Selection} from './operators.ts'
import type {Direction} from './ranking.ts'

/** With the problem, these decide the course of every island. */
export interface Breeding {
  seed: number
  population: number
  islands: number
  selection: Selection
  tournamentSize: number
  truncationShare: number
  elite: number
  crossover: Crossover
  crossoverRate: number
  mutation: Mutation
  mutationRate: number
  mutationScale: number
  migrationInterval: number
}

export interface Setup extends Breeding {
  genome: Genome
  direction: Direction
  objective: Objective
  isWide: boolean
  /** A champion that reaches this stays, so that the answer is the same however far the pass runs on. */
  stopMerit: number
  /** How many machines share the islands. It serves the check of memory, and changes no result. */
  machineCount: number
}

export const islandSize = ({population, islands}: Pick<Breeding, 'population' | 'islands'>, island: number): number =>
  Math.floor(population / islands) + (island < population % islands ? 1 : 0)

/**
 * So many consecutive children share their tournaments' draws, each moved on by its place among them. Every child still
 * has independent, evenly drawn entrants, and memory is read in stretches. A small island fits a cache, and is better
 * served by more draws.
 */
export function runLengthOf(breeding: Pick<Breeding, 'population' | 'islands'> & {selection: string}): number {
  const size = islandSize(breeding, 0)
  if (breeding.selection !== 'tournament' || size < 4096) return 1
  // A power of two that leaves an island at least 64 runs.
  return Math.min(2048, 1 << (31 - Math.clz32(Math.min(size, 2 ** 30) / 64)))
}

/** How many of an island's best may breed under truncation. */
export const parentCount = ({truncationShare}: Pick<Breeding, 'truncationShare'>, size: number): number =>
  Math.min(size, Math.max(1, Math.round(size * truncationShare)))

/** An island between two generations. */
export interface Snapshot {
  records: Int32Array
  /** The record of the best individual that the island ever held. */
  champion: Int32Array
}

export interface Migration {
  generation: number
  record: Int32Array
}

/** What rebuilds an island on a worker that does not hold it. */
export interface Arrival {
  /** Absent when the pass carries it for all. */
  setup?: Setup
  /** The generation that comes next after the snapshot, or 0 without one. The same for all islands. */
  generation: number
  snapshot?: Snapshot
  /** Those that the island has taken in since. */
  migrations: Migration[]
}

/** The most generations in one pass. */
export const LONGEST_PASS = 256

/** Lets a device that holds every island go on past `to` and migrate by itself, which saves a round trip each time. */
export interface Ring {
  /** It makes generations up to this one − 1, or fewer. */
  end: number
  /** As in `CourseState`. */
  sentMerits: number[]
}

/** Makes generations `from` to `to` − 1. Generation 0 is drawn at random. */
export interface EvolveShared {
  from: number
  to: number
  ring?: Ring
  setup?: Setup
  wantsSnapshots?: boolean
}

export interface EvolveOwn {
  arrival?: Arrival
  /** Joins the island in generation `from`. */
  migrant?: Int32Array
  /** The merit of the champion that the combiner already has. */
  knownMerit?: number
}

export const STATISTIC_COUNT = 4

export interface IslandOutcome {
  /** For each generation: the best key's head, the f32 bits of the valid merits' mean, the count of invalid ones, and the rest. */
  statistics: Int32Array
  champion: Int32Array
  /** The champion at each migration that a `Ring` went past. */
  earlierChampions?: Int32Array[]
}

export interface IslandReport extends Omit<IslandOutcome, 'champion'> {
  island: number
  /** Only when it is new. */
  champion?: Int32Array
  snapshot?: Snapshot
}

export type EvolveParameters = UnitParameters<EvolveShared, EvolveOwn>

export const evolvePass: Pass<EvolveParameters, IslandReport[]> = {
  name: 'genetic.evolve',
  combine: (left, right) => left.concat(right),
}
