// Parsers for the kinds of value that flags take.

import {Errors, Flags} from '@oclif/core'
import {parseBytes, parseMs, parseNumber, parseScaled} from '../../src/core/quantities.ts'

function refuse(expected: string, text: string): never {
  throw new Errors.CLIError(`Expected ${expected}, but got "${text}".`)
}

export const numberFlag = Flags.custom<number, {min?: number; max?: number}>({
  parse: async (text, _, {min = -Infinity, max = Infinity}) => {
    const value = parseNumber(text)
    if (Number.isFinite(value) && value >= min && value <= max) return value
    const bounds = [min > -Infinity && `at least ${min}`, max < Infinity && `at most ${max}`].filter(Boolean)
    return refuse(bounds.length > 0 ? `a number of ${bounds.join(' and ')}` : 'a number', text)
  },
})

export function parseCount(
  text: string,
  {min = 0, max = Number.MAX_SAFE_INTEGER}: {min?: number; max?: number},
): number {
  const value = parseScaled(text)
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

/** In bytes. */
export const sizeFlag = Flags.custom<number>({
  helpValue: 'SIZE',
  parse: async (text) => {
    const bytes = parseBytes(text)
    return bytes >= 1 ? bytes : refuse('a size such as 512MB or 2GiB', text)
  },
})

/** In milliseconds. */
export const durationFlag = Flags.custom<number>({
  helpValue: 'TIME',
  parse: async (text) => {
    const ms = parseMs(text)
    return ms > 0 ? ms : refuse('a time such as 30, 500ms, 10m or 2h', text)
  },
})
