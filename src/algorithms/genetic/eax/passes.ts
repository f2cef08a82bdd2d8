// What the combiner and the workers say to each other. Every thread holds the whole population, and breeds the pairs
// that its units name. So the one population spreads over any fleet, and a lost host takes nothing with it.
// A tour is its links, i32[city][2]: the two cities beside each.
import type {Broadcast} from '../../../core/broadcast.ts'
import type {Pass, UnitParameters} from '../../../core/pass.ts'
import type {Atlas} from './atlas.ts'

interface Shared {
  atlas: Broadcast<Atlas>
  population: number
  seed: number
  generation: number
  /** Unit u has the individuals u, u + unitCount, and so on. */
  unitCount: number
}

export interface StartShared extends Shared {
  /** By individual: 1 where it is still to be made. A thread makes as many as it has time for. */
  isMissing: Uint8Array
}

export interface StartedTour {
  individual: number
  length: number
  links: Int32Array
}

export const startPass: Pass<UnitParameters<StartShared, undefined>, StartedTour[]> = {
  name: 'genetic.startTours',
  combine: (left, right) => left.concat(right),
}

/** For one individual after another: its number, a count, and so many times a city and its two new links. */
export type Changes = Int32Array

export function forEachChild(changes: Changes, visit: (individual: number, entries: Int32Array) => void): void {
  for (let at = 0; at < changes.length; at += 2 + 3 * changes[at + 1]) {
    visit(changes[at], changes.subarray(at + 2, at + 2 + 3 * changes[at + 1]))
  }
}

export function joinChanges(parts: ArrayLike<number>[]): Changes {
  const joined = new Int32Array(parts.reduce((sum, {length}) => sum + length, 0))
  let end = 0
  for (const part of parts) {
    joined.set(part, end)
    end += part.length
  }
  return joined
}

export interface BreedShared extends Shared {
  /** Every individual's links at some time, and each generation's changes since. */
  base: Broadcast<Int32Array>
  changes: Broadcast<Changes[]>
  /** By individual. */
  mates: Int32Array
  /** Whether children take blocks of AB-cycles, or one each. */
  takesBlocks: boolean
}

export interface Offspring {
  /** The children that replace their first parents, and by how much each is shorter. */
  changes: Changes
  gains: number[]
  childCount: number
}

export const breedPass: Pass<UnitParameters<BreedShared, undefined>, Offspring[]> = {
  name: 'genetic.breedTours',
  combine: (left, right) => left.concat(right),
}
