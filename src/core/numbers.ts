export const sumOf = (values: readonly number[]): number => values.reduce((sum, value) => sum + value, 0)

/** `value` with the fewest digits that are good enough. Trailing zeros fall away, so a caller may start above 1. */
export function shortestDecimal(value: number, isGoodEnough: (short: number) => boolean, fewestDigits = 1): number {
  for (let digits = fewestDigits; digits < 17; digits++) {
    const short = Number(value.toPrecision(digits))
    if (isGoodEnough(short)) return short
  }
  return value
}
