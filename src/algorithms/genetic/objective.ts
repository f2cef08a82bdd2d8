// What a problem asks of an individual, as plain data that travels to the workers, and its meaning on the CPU.
import type {Genome} from './genome.ts'
import {type KnapsackObjective, knapsackScorer} from './problems/knapsack-fitness.ts'
import {type TextObjective, textScorer} from './problems/text-fitness.ts'
import {type TourObjective, tourScorer} from './problems/tour-fitness.ts'
import {type UserObjective, userScorer} from './problems/user-fitness.ts'
import type {Scorer} from './scorer.ts'

export type Objective = TextObjective | TourObjective | KnapsackObjective | UserObjective

export function scorerOf(objective: Objective, genome: Genome): Scorer {
  switch (objective.kind) {
    case 'text':
      return textScorer(objective, genome)
    case 'tour':
      return tourScorer(objective)
    case 'knapsack':
      return knapsackScorer(objective)
    case 'user':
      return userScorer(objective, genome)
  }
}
