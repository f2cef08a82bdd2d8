import {printableLine} from '../../core/terminal-text.ts'

/** For reading, not for computing: four digits, but every digit of a whole number up to 10^12. */
export function number(value: number | null): string {
  if (value === null || Number.isNaN(value)) return '–'
  const size = Math.abs(value)
  if (size >= 1e12 || (size > 0 && size < 1e-4)) return value.toExponential(3)
  return value.toLocaleString('en-US', size >= 1000 ? {maximumFractionDigits: 0} : {maximumSignificantDigits: 4})
}

/** At most six letters, for a crowded chart. */
export function compact(value: number): string {
  const size = Math.abs(value)
  if (size >= 1e15 || (size > 0 && size < 1e-3)) return value.toExponential(0)
  return value.toLocaleString('en-US', {notation: 'compact', maximumSignificantDigits: size < 0.1 ? 2 : 3})
}

export const percent = (share: number): string => `${Number((100 * share).toPrecision(3))}%`

export const duration = (ms: number): string =>
  ms < 1000 ? `${Number(ms.toPrecision(3))} ms` : `${Number((ms / 1000).toPrecision(3))} s`

/** A user's text on one line, cut to fit beside an axis. */
export function label(text: string, most = 28): string {
  const letters = Array.from(printableLine(text))
  return letters.length > most ? `${letters.slice(0, most - 1).join('')}…` : letters.join('')
}

/** The positions of the `most` largest values, in their original order. */
export function largestPlaces(values: readonly number[], most: number): number[] {
  const places = values.map((_, place) => place).sort((left, right) => values[right] - values[left])
  return places.slice(0, most).sort((left, right) => left - right)
}
