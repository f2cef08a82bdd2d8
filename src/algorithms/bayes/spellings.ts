import type {Run} from '../../core/run.ts'
import {quotedNames} from '../../table/columns.ts'
import type {BayesModel} from './model.ts'

/** What is left of a name without case, width, padding, quotes and a final full stop or `.0`. */
export const foldedName = (text: string): string =>
  text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/^[\s"']+|(?<![\s"'])[\s"']+$/g, '')
    .replace(/\.0*$/, '')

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

export function warnOfSpellings({label, classes, features}: BayesModel, run: Run): void {
  const categorical = features.filter((feature) => feature.kind === 'categorical')
  const findings = [{name: label, values: classes}, ...categorical].flatMap(({name, values}) => {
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
