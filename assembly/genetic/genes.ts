// A child's genes, read and changed in its packed words. Shaders: shaders/genetic/{child,genes}.wgsl.
import {allocateInts, intAt, setInt} from './arrays'
import {drawEvenly, drawFraction} from './draws'

// The host's, because these two may round otherwise than AssemblyScript's.
// @external("env", "log")
declare function log(value: f64): f64
// @external("env", "cos")
declare function cos(value: f64): f64

export let geneCount = 0
export let wordCount = 0
export let codeMask = 0
/** i32[position], and one past the last: 32 × its word, plus its shift. */
export let firstBits: usize = 0
/** i32[position] */
export let codeCounts: usize = 0
/** f32[position][least, most], for reals. */
export let bounds: usize = 0
let isReal = false

export function openGenes(count: i32, geneBits: i32, areReals: bool): void {
  const genesPerWord = 32 / geneBits
  geneCount = count
  wordCount = (count + genesPerWord - 1) / genesPerWord
  codeMask = -1 >>> (32 - geneBits)
  isReal = areReals
  codeCounts = allocateInts(count)
  bounds = allocateInts(2 * count)
  firstBits = allocateInts(count + 1)
  for (let at = 0; at <= count; at++) setInt(firstBits, at, 32 * (at / genesPerWord) + (at % genesPerWord) * geneBits)
}

// @inline
export function code(words: usize, position: i32): i32 {
  const bit = intAt(firstBits, position)
  return (intAt(words, bit >> 5) >> bit) & codeMask
}

// @inline
export function setCode(words: usize, position: i32, value: i32): void {
  const bit = intAt(firstBits, position)
  setInt(words, bit >> 5, (intAt(words, bit >> 5) & ~(codeMask << bit)) | (value << bit))
}

export function swap(words: usize, one: i32, other: i32): void {
  const kept = code(words, one)
  setCode(words, one, code(words, other))
  setCode(words, other, kept)
}

// @inline
export function real(words: usize, position: i32): f64 {
  return load<f32>(words + ((<usize>position) << 2))
}

// @inline
export function setReal(words: usize, position: i32, value: f64): void {
  const bounded = max(real(bounds, 2 * position), min(real(bounds, 2 * position + 1), value))
  store<f32>(words + ((<usize>position) << 2), <f32>bounded)
}

// @inline
function widthAt(position: i32): f64 {
  return real(bounds, 2 * position + 1) - real(bounds, 2 * position)
}

// @inline
export function redraw(words: usize, position: i32): void {
  if (isReal) setReal(words, position, real(bounds, 2 * position) + drawFraction() * widthAt(position))
  else setCode(words, position, drawEvenly(intAt(codeCounts, position)))
}

/** Takes a normal step (Box–Muller), whose deviation is `scale` times the gene's range. */
export function nudge(words: usize, position: i32, scale: f64): void {
  const radius = sqrt(-2 * log(1 - drawFraction()))
  const step = radius * cos(2 * Math.PI * (drawFraction() - 0.5)) * scale
  if (isReal) {
    setReal(words, position, real(words, position) + step * widthAt(position))
    return
  }
  // Away from zero, so that a narrow range moves at all.
  const largest = <f64>(intAt(codeCounts, position) - 1)
  const moved = <f64>code(words, position) + copysign(ceil(abs(step) * largest), step)
  setCode(words, position, <i32>max(0, min(largest, moved)))
}
