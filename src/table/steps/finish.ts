// Runs a step that needs all the rows, and opens its result as a table.
import {messageOf} from '../../core/errors.ts'
import type {Staging} from '../../core/stages.ts'
import type {StepReport} from '../../core/steps.ts'
import {awaitedLater} from '../../core/waiting.ts'
import type {Database} from '../../formats/duckdb/open.ts'
import {readingDatabase} from '../../formats/duckdb/reader.ts'
import {type Chain, chainOf, relabelled, stagingOf} from './chain.ts'
import {bindingError, type Draft, describe, nullsSql} from './draft.ts'
import {type Gathering, gatheredIn, ORDER_COLUMNS, withShortcuts} from './gathering.ts'
import {spelledColumn, storedType} from './layers.ts'
import {sourceOrigin} from './origin.ts'
import {copySql, newFileName} from './sandbox.ts'
import {removeFiles, shortageOf} from './session.ts'
import {declaredType, isWhole, madeColumn, stepColumns} from './shape.ts'
import {stepError} from './syntax.ts'
import {noRowsLeft, Tally} from './tally.ts'

/** `draft` ends with the gathering's layer, and `chain.reports` with its report. */
export interface Finishing {
  chain: Chain
  draft: Draft
  gathering: Gathering
}

const lastReport = ({chain}: Finishing): StepReport => chain.reports[chain.reports.length - 1]

/** Reads the rows, and lends the query of the result to `use`. */
export async function withGathered<Result>(
  finishing: Finishing,
  use: (database: Database, select: string) => Promise<Result>,
): Promise<Result> {
  const {chain, draft, gathering} = finishing
  const {session, origin, reports} = chain
  const opening = awaitedLater(session.finisher())
  const tally = new Tally(reports)
  const staging = stagingOf({
    ...chain,
    stages: [...chain.stages, draft.stage(gathering.spooling)],
    columns: draft.columns,
  }) as Staging
  const files = await origin.gather(staging, tally, gathering.enoughRowCount).catch((error: unknown) => {
    throw shortageOf(error) ?? relabelled(error, chain)
  })
  tally.settle(session.run)
  const [report, startedMs] = [lastReport(finishing), performance.now()]
  session.run.progress({stage: 'finishing steps', done: report.rowsIn, unit: 'rows'})
  try {
    const [database, gathered] = [await opening, gatheredIn(session.folder, files)]
    const {shortcuts} = gathering.spooling.groups ?? {}
    return await use(database, await withShortcuts(database, gathering.finish(gathered), gathered, shortcuts))
  } catch (error) {
    const [, reason] = /^[\w ]+ Error: (.*)/.exec(messageOf(error)) ?? []
    const cure = 'Drop the rows that cause this with an earlier --where, or write try(EXPR).'
    throw shortageOf(error) ?? (reason === undefined ? error : stepError(report.step, reason, cure, 'step-failed'))
  } finally {
    report.ms = Math.round(1000 * (report.ms + performance.now() - startedMs)) / 1000
    // The job need not wait for this.
    removeFiles(session.folder, files).catch(() => {})
  }
}

async function resultTypes(finishing: Finishing): Promise<string[]> {
  const {chain, gathering} = finishing
  const spooled = gathering.spooled.map(({id, type}) => ({id, type: storedType(type)}))
  const rows = nullsSql([...spooled, ...ORDER_COLUMNS.map((id) => ({id, type: 'BIGINT'}))])
  const found = await describe(await chain.session.planner(), gathering.finish({rows})).catch((error: unknown) => {
    throw bindingError(lastReport(finishing).step, error, [])
  })
  return found.map(({column_type: type}) => type)
}

/** The chain that `finish` would give, but with no rows. */
export async function foresee(finishing: Finishing): Promise<Chain> {
  const {chain, gathering} = finishing
  const types = await resultTypes(finishing)
  const columns = gathering.columns.map(({name, isLoose}, at) => {
    const {column} = madeColumn(name, types[at], [], isLoose, chain.session.run)
    return types[at].endsWith('HUGEINT') ? {...column, type: undefined} : column
  })
  const origin = {...chain.origin, ranOn: 'combiner' as const, schema: {...chain.origin.schema, columns}, heads: []}
  return {...chainOf(chain.session, origin), done: chain.done}
}

export async function finish(finishing: Finishing): Promise<Chain> {
  const {chain, gathering} = finishing
  const {session} = chain
  const [types, report, fileName] = [await resultTypes(finishing), lastReport(finishing), newFileName()]
  const readerOpening = readingDatabase().catch(() => {})
  const ids = types.map((_, at) => `c${at}`)
  const stored = types.map(
    (type, at) => `${spelledColumn(`${ids[at]}::${storedType(type)}`, type).value} AS ${ids[at]}`,
  )
  await withGathered(finishing, (database, select) =>
    database.run(
      copySql(`SELECT ${stored.join()} FROM (${select}) AS result(${ids.join()})`, session.folder, fileName),
    ),
  ).finally(() => readerOpening)
  const names = gathering.columns.map(({name}) => name)
  const source = await session.openResult(fileName, names).catch((error: unknown) => {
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
