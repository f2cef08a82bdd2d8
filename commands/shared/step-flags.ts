// The flags that are steps. Unlike all others, they count in the order written.
import {Flags} from '@oclif/core'
import {refuseFlag} from '../../src/core/errors.ts'
import {parseNumber, parseScaled} from '../../src/core/quantities.ts'
import type {GroupStep, JoinStep, SqlStep, Step} from '../../src/core/steps.ts'
import {sizeFlag} from './flag-values.ts'

const helpGroup = 'STEP'

const stepFlag = (helpValue: string, summary: string) =>
  Flags.string({helpGroup, helpValue, summary, multiple: true, multipleNonGreedy: true})

export const stepFlags = {
  where: stepFlag('EXPR', 'Keep the rows where this SQL is true. Steps run in the order written.'),
  derive: stepFlag("'NAME = EXPR'", 'Add a column, or replace one.'),
  join: stepFlag('FILE', "Add the columns of this table's matching row."),
  on: stepFlag('LIST', 'The keys of the --join before: names, or a=b where they differ.'),
  sample: stepFlag('FRACTION', 'Keep about this share of the rows.'),
  'one-hot': stepFlag('LIST', 'Replace these columns by a 0/1 column for each value.'),
  pca: stepFlag('N', 'Replace the features by their first N principal components.'),
  apply: stepFlag('MODEL', "Add a saved model's cluster or prediction."),
  'group-by': stepFlag('LIST', 'Make one row for each group.'),
  aggregate: stepFlag("'NAME = EXPR'", 'A column of the groups, such as total = sum(price).'),
  sort: stepFlag("'EXPR [desc], …'", 'Put the rows in order.'),
  limit: stepFlag('N', 'Keep the first rows.'),
  sql: stepFlag('QUERY', 'Run one SELECT over the table input.'),
  table: stepFlag('NAME=FILE', 'A further table for --sql.'),
  'step-memory': sizeFlag({
    helpGroup,
    summary: 'Memory for grouping, sorting and --sql, past which they spill to disk.',
  }),
  explain: Flags.boolean({helpGroup, summary: 'Print the steps and where each would run, and run nothing.'}),
}

function countOf(flag: string, text: string): number {
  const count = parseScaled(text)
  if (Number.isSafeInteger(count) && count >= 1) return count
  return refuseFlag(`--${flag} takes a whole number of at least 1, but got "${text}".`, `Write it as --${flag} 10.`)
}

function fractionOf(text: string): number {
  const fraction = text.endsWith('%') ? parseNumber(text.slice(0, -1)) / 100 : parseNumber(text)
  if (fraction > 0 && fraction <= 1) return fraction
  return refuseFlag(`--sample takes a fraction above 0 and at most 1, but got "${text}".`, 'Write it as 0.1 or 10%.')
}

const ALONE: Record<string, (text: string) => Step> = {
  where: (where) => ({where}),
  derive: (derive) => ({derive}),
  sample: (text) => ({sample: fractionOf(text)}),
  'one-hot': (oneHot) => ({oneHot}),
  pca: (text) => ({pca: countOf('pca', text)}),
  apply: (apply) => ({apply}),
  sort: (sort) => ({sort}),
  limit: (text) => ({limit: countOf('limit', text)}),
  sql: (sql) => ({sql}),
}

/** `tokens` are oclif's, in the order of the command line. The two flags of one step may come in either order. */
export function stepsOf(tokens: readonly {flag?: string; input: string}[]): Step[] {
  const steps: Step[] = []
  const tables: Record<string, string> = {}
  for (const {flag = '', input} of tokens) {
    const last = (steps.at(-1) ?? {}) as Partial<JoinStep & GroupStep>
    if (Object.hasOwn(ALONE, flag)) steps.push(ALONE[flag](input))
    else if (flag === 'join' && last.on && !last.join) last.join = input
    else if (flag === 'on' && last.join) last.on = last.on ? `${String(last.on)},${input}` : input
    else if (flag === 'group-by' && last.aggregate && !last.groupBy) last.groupBy = input
    else if (flag === 'group-by' && last.groupBy && !last.aggregate) last.groupBy = `${String(last.groupBy)},${input}`
    else if (flag === 'aggregate' && (last.groupBy ?? last.aggregate))
      last.aggregate = [last.aggregate ?? [], input].flat()
    else if (flag === 'join' || flag === 'on') steps.push({[flag]: input} as Partial<JoinStep> as JoinStep)
    else if (flag === 'group-by') steps.push({groupBy: input})
    else if (flag === 'aggregate') steps.push({aggregate: [input]})
    else if (flag === 'table') {
      const [, name, path] =
        /^([^=]+)=(.+)$/s.exec(input) ?? refuseFlag(`--table ${input} has no name.`, 'Write it as --table NAME=FILE.')
      tables[name.trim()] = path
    }
  }
  for (const {join, on} of steps as Partial<JoinStep>[]) {
    if (join !== undefined && !on) refuseFlag(`--join ${join} has no keys.`, 'Name them next, as in --on customer_id.')
    if (on !== undefined && !join) refuseFlag('--on follows no --join.', 'Write it as --join FILE --on LIST.')
  }
  if (Object.keys(tables).length === 0) return steps
  if (!steps.some((step) => 'sql' in step))
    refuseFlag('--table is for --sql, which is not given.', 'Use --join FILE --on LIST, or add --sql.')
  return steps.map((step) => ('sql' in step ? ({...step, tables} satisfies SqlStep) : step))
}
