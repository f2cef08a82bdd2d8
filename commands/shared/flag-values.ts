// Parsers for the kinds of value that flags take.
import {Errors, Flags} from '@oclif/core'

function refuse(expected: string, text: string): never {
  throw new Errors.CLIError(`Expected ${expected}, but got "${text}".`)
}

const toNumber = (text: string): number => (text.trim() === '' ? Number.NaN : Number(text))

export const numberFlag = Flags.custom<number, {min?: number; max?: number}>({
  parse: async (text, _, {min = -Infinity, max = Infinity}) => {
    const value = toNumber(text)
    if (Number.isFinite(value) && value >= min && value <= max) return value
    const bounds = [min > -Infinity && `at least ${min}`, max < Infinity && `at most ${max}`].filter(Boolean)
    return refuse(bounds.length > 0 ? `a number of ${bounds.join(' and ')}` : 'a number', text)
  },
})

/** Takes 1e6, 10M and 20k too. */
export function parseCount(
  text: string,
  {min = 0, max = Number.MAX_SAFE_INTEGER}: {min?: number; max?: number},
): number {
  const value = toNumber(text.replace(/k$/i, 'e3').replace(/M$/, 'e6'))
  if (Number.isInteger(value) && value >= min && value <= max) return value
  return refuse(
    `a whole number ${max < Number.MAX_SAFE_INTEGER ? `from ${min} to ${max}` : `of at least ${min}`}`,
    text,
  )
}

export const countFlag = Flags.custom<number, {min?: number; max?: number}>({
  helpValue: 'N',
  parse: async (text, _, bounds) => parseCount(text, bounds),
})

/** In bytes. MB is 10^6 and MiB is 2^20. */
export const sizeFlag = Flags.custom<number>({
  helpValue: 'SIZE',
  parse: async (text) => {
    const [, amount, prefix = '', binary] = /^([\d.]+)\s*(?:([kmgt])(i)?)?b?$/i.exec(text) ?? []
    const bytes = Number(amount) * (binary ? 1024 : 1000) ** ['', 'k', 'm', 'g', 't'].indexOf(prefix.toLowerCase())
    return bytes >= 1 ? Math.round(bytes) : refuse('a size such as 512MB or 2GiB', text)
  },
})

const UNIT_MS: Record<string, number> = {ms: 1, s: 1000, m: 60_000, h: 3_600_000}

/** In milliseconds. A bare number is seconds. */
export const durationFlag = Flags.custom<number>({
  helpValue: 'TIME',
  parse: async (text) => {
    const [, amount, unit = 's'] = /^([\d.]+)\s*(ms|s|m|h)?$/.exec(text) ?? []
    const ms = Number(amount) * UNIT_MS[unit]
    return ms > 0 ? ms : refuse('a time such as 30, 500ms, 10m or 2h', text)
  },
})
