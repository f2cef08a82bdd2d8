// Shader: shaders/genetic/problems/text.wgsl.
import {type Genome, layoutOf, lowestBitsOf, PackedGenome} from '../genome.ts'
import type {Scorer} from '../scorer.ts'

export interface TextObjective {
  kind: 'text'
  /** The wanted symbol at each position. */
  target: Int32Array
}

function bitCount(word: number): number {
  const pairs = word - ((word >>> 1) & 0x55555555)
  const nibbles = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333)
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24
}

export function packedTarget({target}: TextObjective, genome: Genome): Int32Array {
  const packed = new PackedGenome(layoutOf(genome))
  packed.pack(target)
  return packed.words
}

/** Compares a word at a time: adding ones below a code's top bit carries into it unless the rest is 0. */
export function textScorer(objective: TextObjective, genome: Genome): Scorer {
  const layout = layoutOf(genome)
  const wanted = packedTarget(objective, genome)
  const lowestBits = lowestBitsOf(layout)
  const topBits = lowestBits << (layout.geneBits - 1)
  const lowerBits = (topBits - lowestBits) | 0
  return {
    fitness({words}): number {
      let matchCount = layout.geneCount
      for (let at = 0; at < words.length; at++) {
        const difference = words[at] ^ wanted[at]
        matchCount -= bitCount((((difference & lowerBits) + lowerBits) | difference) & topBits)
      }
      return matchCount
    },
  }
}
