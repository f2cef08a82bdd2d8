// Exact sums. A value is scaled by a power of two and rounded to an integer; integers add up the same in any order.

/** A value keeps this many bits of its column's largest size, sign included. 24 change the answer on real data. */
export const VALUE_BITS = 48

/**
 * Two's complement integers, end to end, low word first. Each has TOTAL_WORDS words, the form that
 * shaders/shared/totals.wgsl keeps, unless a `wordCount` says otherwise.
 */
export type Totals = Uint32Array
export const TOTAL_WORDS = 3
export const TOTAL_BYTES = 4 * TOTAL_WORDS

const WORD = 2 ** 32
const POWERS = Float64Array.from({length: 32}, (_, power) => 2 ** power)

export const createTotals = (count: number, wordCount = TOTAL_WORDS): Totals => new Uint32Array(count * wordCount)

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

/** Adds `value` × 2^`shift`. `value` is an integer below 2^64 in size, or with a shift below 2^52. */
export function addToTotal(totals: Totals, index: number, value: number, shift = 0, wordCount = TOTAL_WORDS): void {
  const end = (index + 1) * wordCount
  let carry = value * POWERS[shift & 31]
  for (let at = index * wordCount + (shift >> 5); at < end && carry !== 0; at++) {
    const high = Math.floor(carry / WORD)
    const sum = totals[at] + (carry - high * WORD)
    totals[at] = sum
    carry = sum < WORD ? high : high + 1
  }
}

const asSigned = ({buffer, byteOffset, length}: Totals): Int32Array => new Int32Array(buffer, byteOffset, length)

/** The carry out of the top bit. A comparison would be a branch that goes either way at random. */
const carryOf = (left: number, right: number, sum: number): number => ((left & right) | ((left | right) & ~sum)) >>> 31

/** Adds `right` into `left`. */
export function addTotals(left: Totals, right: Totals, wordCount = TOTAL_WORDS): Totals {
  const [sums, added] = [asSigned(left), asSigned(right)]
  for (let at = 0; at < sums.length; ) {
    for (let carry = 0, end = at + wordCount; at < end; at++) {
      const sum = (sums[at] + added[at] + carry) | 0
      carry = carryOf(sums[at], added[at], sum)
      sums[at] = sum
    }
  }
  return left
}

/** `left` − `right`, in the memory of `right`. */
export function subtractTotals(left: Totals, right: Totals, wordCount = TOTAL_WORDS): Totals {
  for (let at = 0; at < right.length; at++) right[at] = ~right[at]
  for (let index = 0; index < right.length / wordCount; index++) addToTotal(right, index, 1, 0, wordCount)
  return addTotals(right, left, wordCount)
}

export function exactTotal(totals: Totals, index: number, wordCount = TOTAL_WORDS): bigint {
  let at = (index + 1) * wordCount - 1
  let value = BigInt(totals[at] | 0)
  while (at > index * wordCount) value = (value << 32n) + BigInt(totals[--at])
  return value
}

/** The total to within f64's rounding, without the cost of a BigInt. */
export function totalAsNumber(totals: Totals, index: number, wordCount = TOTAL_WORDS): number {
  let at = (index + 1) * wordCount - 1
  let value = totals[at] | 0
  while (at > index * wordCount) value = value * WORD + totals[--at]
  return value
}
