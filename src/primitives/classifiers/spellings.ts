import type {Run} from '../../core/run.ts'
import {quotedNames} from '../../table/columns.ts'

/** Longer numbers would lose digits in f64. */
const SHORT_NUMBER = /^[-+]?(?=[\d.]{1,15}(?:e|$))(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d\d?)?$/

/** What is left of a name without case, width, padding, quotes and a final full stop or `.0`. A number gets one form. */
export function foldedName(text: string): string {
  const folded = text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/^[\s"']+|(?<![\s"'])[\s"']+$/g, '')
    .replace(/\s+/g, ' ')
    .replace(/\.0*$|(?<=^-?\d+),00?$/, '')
  return SHORT_NUMBER.test(folded) ? String(Number(folded)) : folded
}

/** A cell that was taken for a category of another spelling. */
export interface Respelling {
  column: string
  found: string
  known: string
}

/** Finds a text among `values`, or else the one value that is another spelling of it. −1 if there is none. */
export function placeFinder(values: readonly string[]): (text: string) => number {
  const exact = new Map(values.map((value, place) => [value, place]))
  let alike: Map<string, number> | undefined
  return (text) => {
    const place = exact.get(text)
    if (place !== undefined) return place
    if (!alike) {
      alike = new Map()
      for (const [at, name] of values.map(foldedName).entries()) alike.set(name, alike.has(name) ? -1 : at)
    }
    return alike.get(foldedName(text)) ?? -1
  }
}

export function noteRespelling({column, found, known}: Respelling, run: Run): void {
  if (run.notes.some(({code}) => code === 'other-spelling')) return
  run.note(
    'other-spelling',
    `Some categories are spelled otherwise than in training: ${quotedNames([found])} in column "${column}" counts as ${quotedNames([known])}.`,
  )
}

function alikePair(texts: string[]): string[] | undefined {
  const seen = new Map<string, string>()
  for (const text of texts) {
    const folded = foldedName(text)
    const earlier = seen.get(folded)
    if (earlier !== undefined) return [earlier, text]
    // Single letters are codes, whose case matters.
    if (!/^[a-z]?$/.test(folded)) seen.set(folded, text)
  }
  return undefined
}

export function warnOfSpellings(columns: readonly {name: string; values: string[]}[], run: Run): void {
  const findings = columns.flatMap(({name, values}) => {
    const pair = alikePair(values)
    return pair ? [`${quotedNames(pair)} in column "${name}"`] : []
  })
  if (findings.length === 0) return
  const more = findings.length > 3 ? ` and in ${findings.length - 3} more` : ''
  run.warn(
    'alike-texts',
    `These count as different values, though they look alike: ${findings.slice(0, 3).join('; ')}${more}.`,
  )
}
