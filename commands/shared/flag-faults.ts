import {stripVTControlCharacters} from 'node:util'
import {didYouMean} from '../../src/core/suggest.ts'

/** What oclif's parser attaches to its errors. */
interface ParserFault extends Error {
  flags?: unknown
  parse?: {input?: {flags?: Record<string, {allowNo?: boolean; char?: string}>}}
}

/** The parser's errors give a flag's long name alone, and the manual knows this one by its letter. */
const asTyped = (name: string): string => (name === 'clusters' ? '-k' : `--${name}`)

/** One line for a fault that the parser found, with a suggestion where a flag or its value looks mistyped. */
export function explainFlagFault({message, flags, parse}: ParserFault): string {
  if (message.startsWith('Nonexistent flag') && Array.isArray(flags)) {
    const known = Object.entries(parse?.input?.flags ?? {}).flatMap(([name, {allowNo}]) =>
      allowNo ? [`--${name}`, `--no-${name}`] : [`--${name}`],
    )
    const [typed] = String(flags[0]).split('=')
    const isLetter = Object.values(parse?.input?.flags ?? {}).some(({char}) => char && typed === `--${char}`)
    const suggestion = isLetter ? ` Did you mean "${typed.slice(1)}"?` : didYouMean(typed.replace(/^-+/, '--'), known)
    return `This command has no flag ${typed}.${suggestion}`
  }
  const line = stripVTControlCharacters(message)
    .replace(/\s*See more help with --help/, '')
    .replace(/\s*\n\s*/g, ' ')
    .trim()
    .replace(/^The following errors? occurred: /, '')
    .replace(/^Parsing --([\w-]+) Expected/, (_, name) => `${asTyped(name)} expects`)
    .replace(/^Flag --([\w-]+)/, (_, name) => asTyped(name))
    .replace(/^Missing 1 required arg: (\w+) +/, (_, name) => `${name.toUpperCase()} is missing. `)
  const [, flag, typed, options] = /^Expected (--[\w-]+)=(.*) to be one of: (.*)$/.exec(line) ?? []
  return flag ? `${flag} takes one of ${options}, not "${typed}".${didYouMean(typed, options.split(', '))}` : line
}
