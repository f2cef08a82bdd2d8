// Exact integers wider than 53 bits, held as digits in doubles. A BigInt for each would cost more than the kernel does.

const DIGIT_BITS = 45
const BASE = 2 ** DIGIT_BITS
const POWERS = Float64Array.from({length: DIGIT_BITS}, (_, power) => 2 ** power)

/** Lowest digit first. Every digit but the top one lies in [0, 2^45), so equal totals have equal digits. */
export interface Totals {
  digitCount: number
  digits: Float64Array
}

export function emptyTotals(count: number, digitCount: number): Totals {
  return {digitCount, digits: new Float64Array(count * digitCount)}
}

/** Adds `value` × 2^`shift` to one total. `value` is a whole number of either sign, below 2^52 in size. */
export function addToTotal({digitCount, digits}: Totals, index: number, value: number, shift = 0): void {
  const top = (index + 1) * digitCount - 1
  let at = index * digitCount
  for (; shift >= DIGIT_BITS; shift -= DIGIT_BITS) at++
  let carry = value * POWERS[shift]
  for (; at < top && carry !== 0; at++) {
    const high = Math.floor(carry / BASE)
    const digit = digits[at] + (carry - high * BASE)
    digits[at] = digit < BASE ? digit : digit - BASE
    carry = digit < BASE ? high : high + 1
  }
  digits[at] += carry
}

/** Reuses `left`. */
export function addTotals(left: Totals, right: Totals): Totals {
  const {digitCount, digits} = left
  for (let at = 0; at < digits.length; at++) {
    let carry = 0
    for (const top = at + digitCount - 1; at < top; at++) {
      const digit = digits[at] + right.digits[at] + carry
      carry = digit < BASE ? 0 : 1
      digits[at] = digit - carry * BASE
    }
    digits[at] += right.digits[at] + carry
  }
  return left
}

export function totalAsNumber({digitCount, digits}: Totals, index: number): number {
  let value = 0
  for (let at = (index + 1) * digitCount - 1; at >= index * digitCount; at--) value = value * BASE + digits[at]
  return value
}

export function totalAsBigInt({digitCount, digits}: Totals, index: number): bigint {
  let value = 0n
  for (let at = (index + 1) * digitCount - 1; at >= index * digitCount; at--) {
    value = (value << BigInt(DIGIT_BITS)) + BigInt(digits[at])
  }
  return value
}

export function totalsOf(values: readonly bigint[], digitCount: number): Totals {
  const totals = emptyTotals(values.length, digitCount)
  totals.digits.forEach((_, at) => {
    const digit = at % digitCount
    const shifted = values[(at - digit) / digitCount] >> BigInt(digit * DIGIT_BITS)
    totals.digits[at] = Number(digit === digitCount - 1 ? shifted : BigInt.asUintN(DIGIT_BITS, shifted))
  })
  return totals
}
