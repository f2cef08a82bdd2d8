// A search as the combiner's loop sees it, whatever its operators.
import type {Placement} from '../../core/fleet.ts'

/** Fitness by generation, from the random generation 0. NaN where no individual had a valid one. */
export interface History {
  best: number[]
  mean: number[]
}

export interface Standing {
  /** The generation to make next. */
  next: number
  /** The generation in which the best individual so far was born. */
  lastGain: number
  /** Undefined before any individual is scored, and NaN while none is valid. */
  bestFitness?: number
  hasReachedGoal: boolean
  /** Whether the population has nothing more to give. A search that is advanced all the same starts afresh. */
  hasConverged: boolean
  evaluationCount: number
  invalidCount: number
}

export interface Search {
  standing(): Standing
  /** One pass, which makes generations up to `end` − 1, or fewer. Where it stops changes no result. */
  advance(end: number): Promise<void>
  /** Plain data, from which the search can go on. */
  snapshot(): Promise<unknown>
  bestGenes(): number[]
  history(): History
}

/** What a search needs of the fleet, and how it starts there. */
export interface SearchPlan {
  unitCount: number
  /** A guess at the whole run's work. */
  operationCount: number
  only?: 'cpu'
  open(placement: Placement, saved: unknown, machineCount: number): Search
}
