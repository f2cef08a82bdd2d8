// The kinds of genome, and how genes are packed into 32-bit words.
import {headOf, meritOfKey, restOf, shortestF32} from './ranking.ts'

export type Genome =
  | {type: 'symbols'; length: number; alphabet: string[]}
  | {type: 'bits'; length: number}
  | {type: 'integers'; length: number; min: Int32Array; max: Int32Array}
  | {type: 'reals'; length: number; min: Float32Array; max: Float32Array}
  | {type: 'permutation'; length: number}

/**
 * A gene is held as a code: a symbol's index, a bit, an integer less its minimum, a real's f32 bits, or an element of a
 * permutation. No code straddles two words. An individual's record is its key's head, its genome's words, and where
 * keys are wide the key's rest.
 */
export interface Layout {
  geneCount: number
  geneBits: number
  genesPerWord: number
  wordCount: number
  recordWordCount: number
  isWide: boolean
}

/** How many codes a position can hold. Not for reals. */
export function codeCount(genome: Genome, position: number): number {
  if (genome.type === 'symbols') return genome.alphabet.length
  if (genome.type === 'integers') return genome.max[position] - genome.min[position] + 1
  return genome.type === 'bits' ? 2 : genome.length
}

export function layoutOf(genome: Genome, isWide = false): Layout {
  let largestCode = 1
  for (let position = 0; position < genome.length; position++) {
    largestCode = Math.max(largestCode, codeCount(genome, position) - 1)
  }
  const geneBits = genome.type === 'reals' ? 32 : 32 - Math.clz32(largestCode)
  const genesPerWord = Math.floor(32 / geneBits)
  const wordCount = Math.ceil(genome.length / genesPerWord)
  return {
    geneCount: genome.length,
    geneBits,
    genesPerWord,
    wordCount,
    recordWordCount: wordCount + (isWide ? 2 : 1),
    isWide,
  }
}

export function readMerit({recordWordCount, isWide}: Layout, records: Int32Array, start = 0): number {
  return meritOfKey(records[start], isWide ? records[start + recordWordCount - 1] : 0)
}

export function writeMerit({recordWordCount, isWide}: Layout, records: Int32Array, start: number, merit: number): void {
  records[start] = headOf(merit)
  if (isWide) records[start + recordWordCount - 1] = restOf(merit)
}

/** The lowest bit of each code in a word. */
export function lowestBitsOf({geneBits, genesPerWord}: Layout): number {
  let bits = 0
  for (let slot = 0; slot < genesPerWord; slot++) bits |= 1 << (slot * geneBits)
  return bits
}

/** Whether a gene stays in range when it moves to another position. */
export function hasOneRange(genome: Genome): boolean {
  if (genome.type !== 'integers' && genome.type !== 'reals') return true
  return [genome.min, genome.max].every((bounds) => bounds.every((bound) => bound === bounds[0]))
}

/** One genome's words, read and changed where they lie. Bits past the last gene stay 0. */
export class PackedGenome {
  readonly words: Int32Array
  /** The same memory, for a genome of reals. */
  readonly reals: Float32Array
  private readonly codeMask: number
  private readonly layout: Layout

  constructor(layout: Layout) {
    this.layout = layout
    this.words = new Int32Array(layout.wordCount)
    this.reals = new Float32Array(this.words.buffer)
    this.codeMask = (-1 >>> (32 - layout.geneBits)) | 0
  }

  /** Becomes a copy of the record at `start`. */
  load(records: Int32Array, start: number): void {
    const {words} = this
    for (let at = 0; at < words.length; at++) words[at] = records[start + 1 + at]
  }

  save(records: Int32Array, start: number): void {
    const {words} = this
    for (let at = 0; at < words.length; at++) records[start + 1 + at] = words[at]
  }

  unpack(codes: Int32Array | Float64Array): void {
    const {words, codeMask} = this
    const {geneCount, geneBits, genesPerWord} = this.layout
    for (let position = 0, at = 0; position < geneCount; at++) {
      const end = Math.min(geneCount, position + genesPerWord)
      for (let word = words[at]; position < end; position++, word >>= geneBits) codes[position] = word & codeMask
    }
  }

  pack(codes: Int32Array): void {
    const {geneCount, geneBits, genesPerWord} = this.layout
    for (let position = 0, at = 0; position < geneCount; at++) {
      let word = 0
      const end = Math.min(geneCount, position + genesPerWord)
      for (let shift = 0; position < end; position++, shift += geneBits) word |= codes[position] << shift
      this.words[at] = word
    }
  }
}

/** The bits of word `at` that lie before the genome's bit `end`. It has no branch, as `end` is random. */
export function bitsBefore(end: number, at: number): number {
  const count = end - 32 * at
  return (~(-1 << count) | ((31 - count) >> 31)) & ~(count >> 31)
}

/** Fills `genes` with the numbers that the codes stand for. */
export function decodeGenes(genome: Genome, packed: PackedGenome, genes: Float64Array): void {
  if (genome.type === 'reals') {
    for (let position = 0; position < genes.length; position++) genes[position] = packed.reals[position]
    return
  }
  packed.unpack(genes)
  if (genome.type !== 'integers') return
  for (let position = 0; position < genes.length; position++) genes[position] += genome.min[position]
}

export function genesOf(genome: Genome, record: Int32Array): number[] {
  const packed = new PackedGenome(layoutOf(genome))
  const genes = new Float64Array(genome.length)
  packed.load(record, 0)
  decodeGenes(genome, packed, genes)
  return Array.from(genes)
}

/** A text for a genome of symbols. Reals have the digits of their f32. */
export function inUserTerms(genome: Genome, genes: number[]): string | number[] {
  if (genome.type === 'symbols') return genes.map((gene) => genome.alphabet[gene]).join('')
  return genome.type === 'reals' ? genes.map(shortestF32) : genes
}
