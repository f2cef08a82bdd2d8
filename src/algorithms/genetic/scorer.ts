/** A problem's functions over one genome's codes. */
export interface Scorer {
  /** Repair or local search. It changes the codes, and children inherit the change. `isRandom` marks generation 0. */
  improve?(codes: Int32Array, isRandom: boolean): void
  fitness(codes: Int32Array): number
}
