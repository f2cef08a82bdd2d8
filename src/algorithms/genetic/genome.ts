// The kinds of genome, and how genes are packed into 32-bit words.

export type Genome =
  | {type: 'symbols'; length: number; alphabet: string[]}
  | {type: 'bits'; length: number}
  | {type: 'integers'; length: number; min: Int32Array; max: Int32Array}
  | {type: 'reals'; length: number; min: Float32Array; max: Float32Array}
  | {type: 'permutation'; length: number}

/**
 * A gene is held as a code: a symbol's index, a bit, an integer less its minimum, a real's f32 bits, or an element of a
 * permutation. No code straddles two words. An individual's record is its rank key, then its genome's words.
 */
export interface Layout {
  geneCount: number
  geneBits: number
  genesPerWord: number
  wordCount: number
  recordWordCount: number
}

/** How many codes a position can hold. Not for reals. */
export function codeCount(genome: Genome, position: number): number {
  if (genome.type === 'symbols') return genome.alphabet.length
  if (genome.type === 'integers') return genome.max[position] - genome.min[position] + 1
  return genome.type === 'bits' ? 2 : genome.length
}

export function layoutOf(genome: Genome): Layout {
  let largestCode = 1
  for (let position = 0; position < genome.length; position++) {
    largestCode = Math.max(largestCode, codeCount(genome, position) - 1)
  }
  const geneBits = genome.type === 'reals' ? 32 : 32 - Math.clz32(largestCode)
  const genesPerWord = Math.floor(32 / geneBits)
  const wordCount = Math.ceil(genome.length / genesPerWord)
  return {geneCount: genome.length, geneBits, genesPerWord, wordCount, recordWordCount: wordCount + 1}
}

/** Whether a gene stays in range when it moves to another position. */
export function hasOneRange(genome: Genome): boolean {
  if (genome.type !== 'integers' && genome.type !== 'reals') return true
  return [genome.min, genome.max].every((bounds) => bounds.every((bound) => bound === bounds[0]))
}

/** Reads positions `from` to `to` − 1 of the record that starts at `start`. */
export function unpackCodes(
  {geneBits, genesPerWord}: Layout,
  records: Int32Array,
  start: number,
  codes: Int32Array,
  from: number,
  to: number,
): void {
  const mask = -1 >>> (32 - geneBits)
  let at = start + 1 + Math.floor(from / genesPerWord)
  for (let position = from, slot = from % genesPerWord; position < to; slot = 0) {
    let word = records[at++] >>> (slot * geneBits)
    const end = Math.min(to, position + genesPerWord - slot)
    for (; position < end; position++, word >>>= geneBits) codes[position] = word & mask
  }
}

export function packCodes(
  {geneBits, genesPerWord}: Layout,
  codes: Int32Array,
  records: Int32Array,
  start: number,
): void {
  for (let position = 0, at = start + 1; position < codes.length; at++) {
    let word = 0
    const end = Math.min(codes.length, position + genesPerWord)
    for (let shift = 0; position < end; position++, shift += geneBits) word |= codes[position] << shift
    records[at] = word
  }
}

const realBits = new Int32Array(1)
const realValue = new Float32Array(realBits.buffer)

/** Fills `genes` with the numbers that the codes stand for. */
export function decodeGenes(genome: Genome, codes: Int32Array, genes: Float64Array): void {
  for (let position = 0; position < codes.length; position++) {
    if (genome.type === 'reals') {
      realBits[0] = codes[position]
      genes[position] = realValue[0]
    } else genes[position] = codes[position] + (genome.type === 'integers' ? genome.min[position] : 0)
  }
}

export function genesOf(genome: Genome, record: Int32Array): number[] {
  const codes = new Int32Array(genome.length)
  const genes = new Float64Array(genome.length)
  unpackCodes(layoutOf(genome), record, 0, codes, 0, genome.length)
  decodeGenes(genome, codes, genes)
  return Array.from(genes)
}
