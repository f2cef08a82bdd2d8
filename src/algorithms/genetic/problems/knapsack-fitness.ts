// Shader: shaders/genetic/problems/knapsack.wgsl.
import {bitsBefore} from '../genome.ts'
import type {Scorer} from '../scorer.ts'

/** Items come in falling order of value for weight. All numbers are whole, so that every backend packs alike. */
export interface KnapsackObjective {
  kind: 'knapsack'
  /** In multiples of `unit`, a power of two. No packing's total reaches 2^31, or with wide keys 2^53. */
  values: Float64Array
  unit: number
  /** Below 2^53. */
  weights: Float64Array
  capacity: number
  /** Generation 0 takes this many of the first items, and draws only the rest. */
  headCount: number
}

const lowestBit = (word: number): number => 31 - Math.clz32(word & -word)

export function knapsackScorer({values, unit, weights, capacity, headCount}: KnapsackObjective): Scorer {
  const lightestByWord = Float64Array.from({length: Math.ceil(weights.length / 32)}, (_, at) =>
    Math.min(...weights.subarray(32 * at, 32 * at + 32)),
  )
  return {
    /** Keeps the chosen items while they fit, then fills what room is left. */
    improve({words}, isRandom): void {
      let room = capacity
      for (let sweep = 0; sweep < 2; sweep++) {
        for (let at = 0; at < words.length; at++) {
          let offered = ~words[at] & bitsBefore(weights.length, at)
          if (sweep === 0) {
            offered = words[at] | (isRandom ? bitsBefore(headCount, at) : 0)
            words[at] = 0
          }
          for (; offered !== 0 && lightestByWord[at] <= room; offered &= offered - 1) {
            const weight = weights[32 * at + lowestBit(offered)]
            if (weight > room) continue
            room -= weight
            words[at] |= offered & -offered
          }
        }
      }
    },
    fitness({words}): number {
      let total = 0
      for (let at = 0; at < words.length; at++) {
        for (let chosen = words[at]; chosen !== 0; chosen &= chosen - 1) total += values[32 * at + lowestBit(chosen)]
      }
      return total * unit
    },
  }
}
