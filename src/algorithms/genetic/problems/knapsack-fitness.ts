// Shader: shaders/genetic/problems/knapsack.wgsl.
import type {Scorer} from '../scorer.ts'

/** Items come in falling order of value for weight. All numbers are whole, so that every backend packs alike. */
export interface KnapsackObjective {
  kind: 'knapsack'
  /** In multiples of `unit`, which is a power of two. Their total is below 2^31. */
  values: Int32Array
  unit: number
  /** Below 2^53. */
  weights: Float64Array
  capacity: number
}

export function knapsackScorer({values, unit, weights, capacity}: KnapsackObjective): Scorer {
  return {
    /** Keeps the chosen items while they fit, then fills what room is left. */
    improve(codes: Int32Array): void {
      let room = capacity
      for (let item = 0; item < codes.length; item++) {
        if (codes[item] === 0) continue
        if (weights[item] <= room) room -= weights[item]
        else codes[item] = 0
      }
      for (let item = 0; item < codes.length; item++) {
        if (weights[item] > room || codes[item] === 1) continue
        room -= weights[item]
        codes[item] = 1
      }
    },
    fitness(codes: Int32Array): number {
      let total = 0
      for (let item = 0; item < codes.length; item++) total += values[item] & -codes[item]
      return total * unit
    },
  }
}
