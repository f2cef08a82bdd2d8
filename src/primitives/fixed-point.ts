// Exact sums. A value is scaled by a power of two and rounded to an integer; integers add up the same in any order.

/** A value keeps this many bits of its column's largest size, sign included. 24 change the answer on real data. */
export const VALUE_BITS = 48

/** Totals are 96-bit two's complement integers, three words each, low first: the form that shaders/shared/totals.wgsl keeps. */
export type Totals = Uint32Array
export const TOTAL_WORDS = 3
export const TOTAL_BYTES = 4 * TOTAL_WORDS

const WORD = 2 ** 32

export const createTotals = (count: number): Totals => new Uint32Array(count * TOTAL_WORDS)

/** The least e with `size` < 2^e. 0 for a size of 0. */
export function exponentAbove(size: number): number {
  if (size === 0) return 0
  const exponent = Math.floor(Math.log2(size))
  return size < 2 ** exponent ? exponent : exponent + 1
}

/** Rounds as WGSL and WebAssembly do: to the nearest integer, ties to even. */
export function roundToEven(value: number): number {
  const rounded = Math.round(value)
  return rounded - value === 0.5 && rounded % 2 !== 0 ? rounded - 1 : rounded
}

/** `value` is an integer below 2^64 in size. */
export function addToTotal(totals: Totals, index: number, value: number): void {
  const at = index * TOTAL_WORDS
  const upper = Math.floor(value / WORD)
  const low = totals[at] + (value - upper * WORD)
  const middle = totals[at + 1] + upper + Math.floor(low / WORD)
  totals[at] = low
  totals[at + 1] = middle
  totals[at + 2] += Math.floor(middle / WORD)
}

const asSigned = ({buffer, byteOffset, length}: Totals): Int32Array => new Int32Array(buffer, byteOffset, length)

/** The carry out of the top bit. A comparison would be a branch that goes either way at random. */
const carryOf = (left: number, right: number, sum: number): number => ((left & right) | ((left | right) & ~sum)) >>> 31

/** Adds `right` into `left`. */
export function addTotals(left: Totals, right: Totals): Totals {
  const [sums, added] = [asSigned(left), asSigned(right)]
  for (let at = 0; at < sums.length; at += TOTAL_WORDS) {
    const low = (sums[at] + added[at]) | 0
    const middle = (sums[at + 1] + added[at + 1] + carryOf(sums[at], added[at], low)) | 0
    sums[at + 2] = (sums[at + 2] + added[at + 2] + carryOf(sums[at + 1], added[at + 1], middle)) | 0
    sums[at] = low
    sums[at + 1] = middle
  }
  return left
}

export function exactTotal(totals: Totals, index: number): bigint {
  const at = index * TOTAL_WORDS
  return (BigInt(totals[at + 2] | 0) << 64n) + (BigInt(totals[at + 1]) << 32n) + BigInt(totals[at])
}

/** The total to within f64's rounding, without the cost of a BigInt. */
export function totalAsNumber(totals: Totals, index: number): number {
  const at = index * TOTAL_WORDS
  return ((totals[at + 2] | 0) * WORD + totals[at + 1]) * WORD + totals[at]
}
