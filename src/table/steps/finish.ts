// Runs a step that needs all the rows, and opens its result as a table.
import {messageOf} from '../../core/errors.ts'
import {Run} from '../../core/run.ts'
import type {Staging} from '../../core/stages.ts'
import type {StepReport} from '../../core/steps.ts'
import {awaitedLater} from '../../core/waiting.ts'
import type {Database} from '../../formats/duckdb/open.ts'
import {numberItemOf} from '../../formats/duckdb/sql.ts'
import {type Chain, chainOf, relabelled, stagingOf} from './chain.ts'
import {bindingError, type Draft, describe, nullsSql} from './draft.ts'
import {type Gathering, ORDER_COLUMN} from './gathering.ts'
import {spelledColumn, storedType} from './layers.ts'
import {sourceOrigin} from './origin.ts'
import {newTableName, Pile} from './pile.ts'
import {limitsOf, shortageOf} from './session.ts'
import {declaredType, isWhole, madeColumn, stepColumns} from './shape.ts'
import {sliced} from './slices.ts'
import {stepError} from './syntax.ts'
import {noRowsLeft, Tally} from './tally.ts'
import {resetTuning, tuned} from './tuning.ts'

/** `draft` ends with the gathering's layer, and `chain.reports` with its report. */
export interface Finishing {
  chain: Chain
  draft: Draft
  gathering: Gathering
}

type Use<Result> = (database: Database, select: string) => Promise<Result>

const lastReport = ({chain}: Finishing): StepReport => chain.reports[chain.reports.length - 1]

async function finishingQuery({chain, gathering}: Finishing, database: Database, pile: Pile): Promise<string> {
  const {finish, slicing, spooling} = gathering
  const [limits, gathered] = [limitsOf(chain.session.options), await pile.gathered()]
  if (slicing) return sliced(database, limits, pile, gathered, gathering, slicing)
  return spooling.groups ? tuned(database, limits, finish(gathered), gathered, spooling.groups) : finish(gathered)
}

async function runFinishing<Result>(finishing: Finishing, pile: Pile, use: Use<Result>): Promise<Result> {
  const {session} = finishing.chain
  const [report, startedMs, database] = [lastReport(finishing), performance.now(), await session.finisher()]
  session.run.progress({stage: 'finishing steps', done: report.rowsIn, unit: 'rows'})
  try {
    const result = await use(database, await finishingQuery(finishing, database, pile))
    await resetTuning(database, limitsOf(session.options))
    return result
  } catch (error) {
    const [, reason] = /^[\w ]+ Error: (.*)/.exec(messageOf(error)) ?? []
    const cure = 'Drop the rows that cause this with an earlier --where, or write try(EXPR).'
    throw shortageOf(error) ?? (reason === undefined ? error : stepError(report.step, reason, cure, 'step-failed'))
  } finally {
    report.ms = Math.round(1000 * (report.ms + performance.now() - startedMs)) / 1000
  }
}

/** Reads the rows, and lends the query of the result to `use`. */
export async function withGathered<Result>(finishing: Finishing, use: Use<Result>): Promise<Result> {
  const {chain, draft, gathering} = finishing
  const {session, origin, reports} = chain
  const opening = awaitedLater(session.finisher())
  const tally = new Tally(reports)
  const staging = stagingOf({
    ...chain,
    stages: [...chain.stages, draft.stage(gathering.spooling)],
    columns: draft.columns,
  }) as Staging
  let pile = new Pile(opening, gathering.spooling)
  const newPile = (): Pile => {
    session.awaitAtClose(pile.close())
    return (pile = new Pile(opening, gathering.spooling))
  }
  try {
    await origin.gather(staging, tally, newPile, gathering.enoughRowCount).catch((error: unknown) => {
      throw shortageOf(error) ?? relabelled(error, chain)
    })
    tally.settle(session.run)
    return await runFinishing(finishing, pile, use)
  } finally {
    session.awaitAtClose(pile.close())
  }
}

async function resultTypes(finishing: Finishing): Promise<string[]> {
  const {chain, gathering} = finishing
  const rows = nullsSql([...gathering.spooling.columns, {id: ORDER_COLUMN, type: 'BIGINT'}])
  const found = await describe(await chain.session.planner(), gathering.finish({rows})).catch((error: unknown) => {
    throw bindingError(lastReport(finishing).step, error, [])
  })
  return found.map(({column_type: type}) => type)
}

/** The chain that `finish` would give, but with no rows. */
export async function foresee(finishing: Finishing): Promise<Chain> {
  const {chain, draft, gathering} = finishing
  const {session, done, rehearsal, isGuessed} = chain
  const types = await resultTypes(finishing)
  const made = gathering.columns.map(({name, isLoose}, at) => {
    const {column} = madeColumn(name, types[at], [], isLoose, new Run())
    return types[at].endsWith('HUGEINT') ? {...column, type: undefined} : column
  })
  const columns = gathering.keepsColumns ? draft.columns.map(({column}) => column) : made
  const heads = gathering.keepsColumns ? draft.columns.map(({head}) => head) : []
  const origin = {...chain.origin, ranOn: 'combiner' as const, schema: {...chain.origin.schema, columns}, heads}
  const mayMakeVectors = !gathering.keepsColumns && types.some(numberItemOf)
  return {...chainOf(session, origin), done, rehearsal, isGuessed: isGuessed || mayMakeVectors}
}

export async function finish(finishing: Finishing): Promise<Chain> {
  const {chain, gathering} = finishing
  const {session} = chain
  const [types, report, table] = [await resultTypes(finishing), lastReport(finishing), newTableName()]
  const ids = types.map((_, at) => `c${at}`)
  const stored = types.map(
    (type, at) => `${spelledColumn(`${ids[at]}::${storedType(type)}`, type).value} AS ${ids[at]}`,
  )
  await withGathered(finishing, (database, select) =>
    database.run(`CREATE TABLE ${table} AS SELECT ${stored.join()} FROM (${select}) AS result(${ids.join()})`),
  )
  const names = gathering.columns.map(({name}) => name)
  const source = await session.openResult(table, names).catch((error: unknown) => {
    throw (error as {code?: string}).code === 'no-rows' ? noRowsLeft(report.step, report.rowsIn) : error
  })
  report.rowsOut = source.schema.estimatedRowCount
  const origin = sourceOrigin(source, session.run)
  const own = stepColumns(source.schema.columns, origin.heads)
  for (const [at, type] of types.entries()) {
    const {column} = own[at]
    column.type = declaredType(type, gathering.columns[at].isLoose && isWhole(own[at]))
    if (type === 'TIMESTAMP') column.kind = 'date'
  }
  const {hasHeader} = chain.origin.schema
  source.schema.hasHeader = hasHeader || names.some((name, at) => name !== String(at + 1))
  return {...chainOf(session, origin), result: {source, step: report.step}, done: chain.done}
}
