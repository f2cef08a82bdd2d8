// The kinds of value that the library's arguments and options take. Each also takes the text that its flag would.
import {parseBytes, parseMs, parseScaled, parseShares} from './quantities.ts'

export interface Kind {
  /** Completes "must be …". */
  expected: string
  /** The value as the job takes it, or undefined if it is of another kind. */
  read(value: unknown): unknown
  /** The option that gets the value, where that has another name than the flag. */
  becomes?: string
  /** Of an argument that may be undefined. */
  isOptional?: boolean
}

export type Kinds = Record<string, Kind>

const isText = (value: unknown): value is string => typeof value === 'string'
const isPosition = (value: unknown): boolean => isText(value) || typeof value === 'number'
const isRecord = (value: unknown): boolean => typeof value === 'object' && value !== null && !Array.isArray(value)
const isListOf = (value: unknown, fits: (item: unknown) => boolean): boolean =>
  Array.isArray(value) && value.every(fits)

export const kind = (expected: string, fits: (value: unknown) => boolean): Kind => ({
  expected,
  read: (value) => (fits(value) ? value : undefined),
})

/** `base`, with text parsed first. */
export const parsing = (base: Kind, parse: (text: string) => unknown): Kind => ({
  ...base,
  read: (value) => base.read(isText(value) ? parse(value) : value),
})

export const oneOf = (words: readonly string[]): Kind =>
  kind(`one of ${words.join(', ')}`, (value) => isText(value) && words.includes(value))

export const either = (first: Kind, second: Kind): Kind => ({
  expected: `${first.expected}, or ${second.expected}`,
  read: (value) => first.read(value) ?? second.read(value),
})

export const renamed = (becomes: string, base: Kind): Kind => ({...base, becomes})

const quantity = (expected: string, parse: (text: string) => number): Kind =>
  parsing(
    kind(expected, (value) => typeof value === 'number' && !Number.isNaN(value)),
    parse,
  )

export const NUMBER = quantity('a number', parseScaled)
export const SIZE = quantity("a number of bytes, or a size such as '512MB'", parseBytes)
export const TEXT = kind('a string', isText)
export const PATH = kind('a path', isText)
export const RECORD = kind('an object', isRecord)
export const CALLBACK = kind('a function', (value) => typeof value === 'function')
export const SWITCH = kind('true or false', (value) => typeof value === 'boolean' || value === 0 || value === 1)
export const COLUMN = kind("a column's name or position", isPosition)
export const TARGET = either(PATH, CALLBACK)
export const MODEL = kind('a model or its path', (value) => isText(value) || isRecord(value))
export const INPUT = kind('a path, a list of paths, or rows', (value) => isText(value) || typeof value === 'object')
export const STRINGS = kind('a list of strings', (value) => isListOf(value, isText))
export const TEXTS = parsing(STRINGS, (text) => text.split(',').map((item) => item.trim()))
export const SHARES = parsing(kind("an object of numbers, or text such as 'a=0.2,b=0.8'", isRecord), parseShares)

export const COLUMNS: Kind = {
  expected: "a list of columns, such as 'age,5-9' or ['age', 5]",
  read: (value) =>
    typeof value === 'number' ? [value] : isText(value) || isListOf(value, isPosition) ? value : undefined,
}

/** An option in milliseconds, and its flag, where a bare number is seconds. */
export function duration<Name extends string>(name: Name): Record<Name | `${Name}Ms`, Kind> {
  const time = quantity("a number of seconds, or a time such as '10m'", parseMs)
  const asFlag: Kind = {
    ...time,
    becomes: `${name}Ms`,
    read: (value) => time.read(typeof value === 'number' ? value * 1000 : value),
  }
  return {[name]: asFlag, [`${name}Ms`]: NUMBER} as Record<Name | `${Name}Ms`, Kind>
}

/** An object, or `NAME=VALUE` once or in a list. */
export const SETTINGS: Kind = {
  expected: "an object, or 'NAME=VALUE'",
  read(value) {
    if (isRecord(value)) return value
    const pairs = [value].flat().map((pair) => (isText(pair) ? /^([^=]+)=(.*)$/s.exec(pair) : null))
    return pairs.every((pair) => pair !== null) ? Object.fromEntries(pairs.map((pair) => pair.slice(1))) : undefined
  },
}
