// Exact integers of any fixed width. Three words are the totals of ../fixed-point.ts; weighted squares need seven.

const WORD = 2 ** 32
const POWERS = Float64Array.from({length: 32}, (_, power) => 2 ** power)

/** Two's complement integers of `wordCount` words each, low word first. */
export interface Totals {
  wordCount: number
  words: Uint32Array
}

export function emptyTotals(count: number, wordCount: number): Totals {
  return {wordCount, words: new Uint32Array(count * wordCount)}
}

/** Adds `value` × 2^`shift` to one total. `value` is a whole number of either sign, below 2^52 in size. */
export function addToTotal({wordCount, words}: Totals, index: number, value: number, shift = 0): void {
  const end = (index + 1) * wordCount
  let carry = value * POWERS[shift & 31]
  for (let at = index * wordCount + (shift >> 5); at < end && carry !== 0; at++) {
    const high = Math.floor(carry / WORD)
    const sum = words[at] + (carry - high * WORD)
    words[at] = sum
    carry = sum < WORD ? high : high + 1
  }
}

/** Reuses `left`. */
export function addTotals(left: Totals, right: Totals): Totals {
  const {wordCount, words} = left
  for (let at = 0; at < words.length; ) {
    for (let carry = 0, end = at + wordCount; at < end; at++) {
      const sum = words[at] + right.words[at] + carry
      words[at] = sum
      carry = Number(sum >= WORD)
    }
  }
  return left
}

export function totalAsNumber({wordCount, words}: Totals, index: number): number {
  let at = (index + 1) * wordCount - 1
  let value = words[at] | 0
  while (at > index * wordCount) value = value * WORD + words[--at]
  return value
}

export function totalAsBigInt({wordCount, words}: Totals, index: number): bigint {
  let at = (index + 1) * wordCount - 1
  let value = BigInt(words[at] | 0)
  while (at > index * wordCount) value = (value << 32n) + BigInt(words[--at])
  return value
}

export function totalsOf(values: readonly bigint[], wordCount: number): Totals {
  const wordAt = (at: number): bigint => values[Math.floor(at / wordCount)] >> BigInt(32 * (at % wordCount))
  return {
    wordCount,
    words: new Uint32Array(values.length * wordCount).map((_, at) => Number(BigInt.asUintN(32, wordAt(at)))),
  }
}
