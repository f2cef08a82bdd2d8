// Random draws that depend on the seed, the island, the generation and the individual alone.
// Shader: shaders/genetic/draws.wgsl.
import {hashKeys} from '../../core/random.ts'

/** A draw lies below this, so that a certain event has a threshold too. */
const DRAW_LIMIT = 2 ** 31

const STEP = 0x9e3779b9 | 0

/** The finaliser of MurmurHash3, with a second key let in halfway. */
function scramble(value: number, key: number): number {
  value = Math.imul(value ^ (value >>> 16), 0x85ebca6b) ^ key
  value = Math.imul(value ^ (value >>> 13), 0xc2b2ae35)
  return value ^ (value >>> 16)
}

export const islandKeys = (seed: number, island: number): [number, number] => [
  hashKeys(seed, island, 0) | 0,
  hashKeys(seed, island, 1) | 0,
]

/** A draw falls below this with the given probability. */
export const thresholdOf = (probability: number): number => Math.round(probability * DRAW_LIMIT)

/** Entry k is the threshold of "the next k + 1 genes all escape mutation", so that one draw finds the next that does not. */
export function gapThresholds(rate: number, geneCount: number): Uint32Array {
  let escape = 1
  return Uint32Array.from({length: geneCount}, () => {
    escape *= 1 - rate
    return thresholdOf(escape)
  })
}

export const GAP_STEP_COUNT = 256

/**
 * The gaps by the first byte of a draw's 32 bits: an entry less those bits has the gap as its own first byte. Undefined
 * where two thresholds share a first byte, or a gap may not fit one.
 */
export function gapSteps(rate: number, geneCount: number): Uint32Array | undefined {
  if (geneCount >= GAP_STEP_COUNT) return undefined
  const width = 2 ** 32 / GAP_STEP_COUNT
  const thresholds = Array.from(gapThresholds(rate, geneCount), (threshold) => 2 * threshold)
  const steps = new Uint32Array(GAP_STEP_COUNT)
  for (const step of steps.keys()) {
    const above = thresholds.filter((threshold) => threshold > step * width)
    const within = above.filter((threshold) => threshold < (step + 1) * width)
    if (within.length > 1) return undefined
    steps[step] = (above.length - within.length + 1) * width + (within[0] ?? step * width) - 1
  }
  return steps
}

/** One individual's draws. With 64 bits of state, ten million individuals do not walk over each other's numbers. */
export class Draws {
  private counter = 0
  private key = 0

  start(firstKey: number, secondKey: number, generation: number, individual: number): void {
    this.counter = scramble(individual ^ scramble(generation, firstKey), secondKey)
    this.key = scramble((individual + secondKey) | 0, generation ^ firstKey)
  }

  private bits(): number {
    this.counter = (this.counter + STEP) | 0
    return scramble(this.counter, this.key)
  }

  private draw(): number {
    return this.bits() >>> 1
  }

  /** From 0 to `limit` − 1. One redraw evens the chances to within a share of (limit ÷ 2^31)²: 2e-7 for a million. */
  below(limit: number): number {
    const drawn = this.draw()
    const rest = drawn % limit
    return drawn - rest <= DRAW_LIMIT - limit ? rest : this.draw() % limit
  }

  /** In [0, 1), and exact in f32. */
  fraction(): number {
    return (this.bits() >>> 8) / 2 ** 24
  }
}
