// Shader: shaders/genetic/problems/text.wgsl.
import type {Scorer} from '../scorer.ts'

export interface TextObjective {
  kind: 'text'
  /** The wanted symbol at each position. */
  target: Int32Array
}

export function textScorer({target}: TextObjective): Scorer {
  return {
    fitness(codes: Int32Array): number {
      let matchCount = 0
      for (let position = 0; position < codes.length; position++) matchCount += +(codes[position] === target[position])
      return matchCount
    },
  }
}
