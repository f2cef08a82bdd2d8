// The operators by name, and the genomes that each fits.
import {type Genome, hasOneRange} from './genome.ts'

export const SELECTIONS = ['tournament', 'roulette', 'truncation'] as const
export const ISLAND_CROSSOVERS = ['one-point', 'two-point', 'uniform', 'order', 'blend'] as const
/** Edge assembly is a search of its own, for tours. */
export const CROSSOVERS = [...ISLAND_CROSSOVERS, 'eax'] as const
export const MUTATIONS = ['redraw', 'swap', 'flip', 'gaussian', 'inversion'] as const

export type Selection = (typeof SELECTIONS)[number]
export type Crossover = (typeof ISLAND_CROSSOVERS)[number]
export type Mutation = (typeof MUTATIONS)[number]

/** The default comes first. */
export function fittingCrossovers({type}: Genome): Crossover[] {
  if (type === 'permutation') return ['order']
  const splicing: Crossover[] = ['uniform', 'one-point', 'two-point']
  return type === 'reals' ? ['blend', ...splicing] : splicing
}

const IN_PLACE_MUTATIONS: Record<Genome['type'], Mutation[]> = {
  symbols: ['redraw'],
  bits: ['flip', 'redraw'],
  integers: ['redraw', 'gaussian'],
  reals: ['gaussian', 'redraw'],
  permutation: [],
}

/** The default comes first. */
export function fittingMutations(genome: Genome): Mutation[] {
  const moving: Mutation[] = hasOneRange(genome) ? ['inversion', 'swap'] : []
  return [...IN_PLACE_MUTATIONS[genome.type], ...moving]
}

/** Such a mutation's rate is for each child. The others' is for each gene. */
export const movesGenes = (mutation: Mutation): boolean => mutation === 'swap' || mutation === 'inversion'

/** On the roulette wheel, the worst individual's weight as a share of the distance from the worst to the best. */
export const ROULETTE_FLOOR = 1 / 64

/** Roulette and truncation draw individuals until one is accepted. After so many refusals they take the best. */
export const MOST_SELECTION_TRIES = 2048
