import type {PackedGenome} from './genome.ts'

/** A problem's functions over one genome. */
export interface Scorer {
  /** Repair or local search. It changes the genome, and children inherit the change. `isRandom` marks generation 0. */
  improve?(child: PackedGenome, isRandom: boolean): void
  fitness(child: PackedGenome): number
}
