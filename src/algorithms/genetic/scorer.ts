import type {PackedGenome} from './genome.ts'

/** A problem's functions over one genome. */
export interface Scorer {
  /** Repair or local search. It changes the genome, and children inherit the change. `isRandom` marks generation 0. */
  improve?(child: PackedGenome, isRandom: boolean): void
  /** A promise lets the next children be made and scored meanwhile. It must have read the genome already. */
  fitness(child: PackedGenome): number | Promise<number>
  /** Takes the place of `fitness` in a backend that scores a whole generation at once. */
  scoreRecords?(records: Int32Array): ArrayLike<number>
}
