// Takes a chain through relational steps, one after another.
import {Run} from '../../core/run.ts'
import {type JoinStep, type OneHotStep, type RelationalStep, type SqlStep, stepText} from '../../core/steps.ts'
import {countOf} from '../../core/terminal-text.ts'
import type {Database} from '../../formats/duckdb/open.ts'
import {type Chain, chainOf, newReport, schemaOf} from './chain.ts'
import {Draft} from './draft.ts'
import {type Finishing, finish, foresee, withGathered} from './finish.ts'
import {type Gathering, storing} from './gathering.ts'
import {planGroups} from './groups.ts'
import {sourceOrigin} from './origin.ts'
import * as rowSteps from './row-steps.ts'
import {copySql, filesSql, newFileName} from './sandbox.ts'
import {type StepColumn, typeOf} from './shape.ts'
import {Syntax, stepError} from './syntax.ts'
import {planQuery, planRows, planSort} from './whole-steps.ts'

const {nameOf, valueText} = rowSteps

/** Each value is an expression in every block's query. */
const MOST_ONE_HOT_VALUES = 2000

export const needsAllRows = (step: RelationalStep): boolean =>
  !('where' in step || 'derive' in step || 'sample' in step || 'join' in step || 'oneHot' in step)

class Builder {
  private chain: Chain
  private draft: Draft
  private readonly database: Database
  private readonly isRehearsal: boolean
  private readonly run: Run
  private readonly steps: readonly RelationalStep[]

  constructor(chain: Chain, steps: readonly RelationalStep[], database: Database) {
    this.chain = chain
    this.steps = steps
    this.draft = new Draft(chain.columns, database)
    this.database = database
    this.isRehearsal = chain.rehearsal !== undefined
    this.run = chain.rehearsal ?? chain.session.run
  }

  async build(): Promise<Chain> {
    for (const [at, given] of this.steps.entries()) {
      const before = schemaOf(this.chain, this.draft.columns)
      const types = this.draft.columns.map(typeOf)
      const {step = given, ...effect} = await this.add(given, at)
      this.chain = {...this.chain, done: [...this.chain.done, {step, before, types, ...effect}]}
    }
    const {chain, draft} = this
    return draft.layers.length === 0
      ? chain
      : {...chain, stages: [...chain.stages, draft.stage()], columns: draft.columns}
  }

  private planning(text: string, draft = this.draft): rowSteps.Planning {
    return {text, draft, syntax: new Syntax(this.database), run: this.run}
  }

  private async add(step: RelationalStep, at: number): Promise<rowSteps.Effect & {step?: RelationalStep}> {
    const {chain, run, steps} = this
    const planning = this.planning(stepText(step))
    const earlier = steps[at - 1]
    if ('limit' in step && earlier && 'sort' in earlier) {
      // The sort has kept no more than these.
      const sorting = run.steps[run.steps.length - 1]
      Object.assign(newReport(run, planning.text, 'combiner'), {rowsIn: sorting.rowsIn, rowsOut: sorting.rowsOut})
      sorting.rowsOut = sorting.rowsIn
      return {reads: [], makes: []}
    }
    const effect = needsAllRows(step) ? undefined : await this.addToStage(step, planning)
    const gathering = effect ? undefined : await this.plan(step, planning, steps[at + 1])
    const {ranOn} = chain.origin
    const place =
      !gathering || ranOn === 'combiner' ? ranOn : gathering.spooling.groups ? 'workers, then combiner' : 'combiner'
    this.chain = {...this.chain, reports: [...chain.reports, newReport(run, planning.text, place)]}
    if (!gathering) return effect as rowSteps.Effect
    this.chain = await (this.isRehearsal ? foresee : finish)({chain: this.chain, draft: this.draft, gathering})
    this.draft = new Draft(this.chain.columns, this.database)
    return {
      reads: gathering.reads,
      makes: gathering.keepsColumns ? [] : gathering.columns.map(({name}) => name),
    }
  }

  private async addToStage(
    step: RelationalStep,
    planning: rowSteps.Planning,
  ): Promise<rowSteps.Effect & {step?: RelationalStep}> {
    if ('where' in step) return rowSteps.addWhere(planning, step.where)
    if ('derive' in step) return rowSteps.addDerive(planning, step.derive)
    if ('join' in step) return this.addJoin(step, planning)
    if (!('sample' in step)) return this.addOneHot(step as OneHotStep, planning)
    const {session, done} = this.chain
    const round = done.filter(({step}) => 'sample' in step).length
    return rowSteps.addSample(planning, step.sample, session.options.seed ?? 0, round)
  }

  private async plan(step: RelationalStep, planning: rowSteps.Planning, next?: RelationalStep): Promise<Gathering> {
    if ('sort' in step) return planSort(planning, step.sort, next && 'limit' in next ? next.limit : undefined)
    if ('limit' in step) return planRows(planning, step.limit)
    if ('sql' in step) return this.planQuery(step, planning)
    return planGroups(planning, step as Parameters<typeof planGroups>[1], this.database)
  }

  /** A gathering on the side, which has no line in the report. */
  private aside(chain: Chain, draft: Draft, gathering: Gathering, step: string): Finishing {
    return {chain: {...chain, reports: [...chain.reports, newReport(new Run(), step, '')]}, draft, gathering}
  }

  private async addOneHot(
    step: OneHotStep,
    planning: rowSteps.Planning,
  ): Promise<rowSteps.Effect & {step: OneHotStep}> {
    const columns = rowSteps.listedColumns(step.oneHot, this.draft.columns, '--one-hot')
    const values: (readonly string[])[] = []
    for (const [at, own] of columns.entries())
      values.push(step.values?.[at] ?? (await this.valuesOf(own, planning.text)))
    return {
      ...(await rowSteps.addOneHot(planning, columns, values, step.values !== undefined)),
      step: {oneHot: columns.map(nameOf), values},
    }
  }

  private async valuesOf(own: StepColumn, text: string): Promise<string[]> {
    const name = nameOf(own)
    if (this.isRehearsal) {
      this.chain = {...this.chain, isGuessed: true}
      // Whichever of its columns the steps name may be there.
      const texts = this.steps.flatMap((step) => Object.values(step).flat()).join(',')
      const endings = texts.split(`${name}=`).slice(1)
      return [...new Set(['…', ...endings.flatMap((ending) => [ending.split('"')[0], ending.split(',')[0]])])]
    }
    const draft = this.draft.copy()
    const gathering = await planGroups(this.planning(text, draft), {groupBy: [name]}, this.database)
    const value = valueText({id: 'value', type: draft.sqlOf(own).type})
    const found = await withGathered(this.aside(this.chain, draft, gathering, text), (database, select) =>
      database.rows<{text: string}>(
        `SELECT ${value} AS text FROM (${select}) AS groups(value) WHERE value IS NOT NULL ORDER BY value LIMIT ${MOST_ONE_HOT_VALUES + 1}`,
      ),
    )
    if (found.length === 0) throw stepError(text, `column "${name}" has no value.`, 'Leave it out of the list.')
    if (found.length <= MOST_ONE_HOT_VALUES) return found.map((row) => row.text)
    const limit = `column "${name}" has more than the limit of ${countOf(MOST_ONE_HOT_VALUES, 'value')}.`
    throw stepError(text, limit, 'Put its values into fewer classes first, with --derive.', 'limit')
  }

  /** Opens another table. `store` then reads it into its file. */
  private async openSide(path: string): Promise<rowSteps.SideTable & {store(): Promise<void>}> {
    const {session} = this.chain
    const chain = chainOf(session, sourceOrigin(await session.openSide(path), session.run))
    const draft = new Draft(chain.columns, this.database)
    const gathering = planRows(this.planning(path, draft))
    const placeCounts = new Map<string, number>()
    const columns = draft.columns.map((own): StepColumn => {
      if (own.vector === undefined) return {...own, ...draft.sqlOf(own), position: undefined}
      const {id, type} = draft.sqlOf(draft.columns[own.column.placeOf as number])
      placeCounts.set(id, (placeCounts.get(id) ?? 0) + 1)
      return {...own, id: `${id}[${placeCounts.get(id)}]`, type: type.replace(/\[\d*\]$/, ''), position: undefined}
    })
    const fileName = newFileName()
    const store = async (): Promise<void> => {
      if (this.isRehearsal) return
      const whole: Gathering = {
        ...gathering,
        finish: ({rows}) => `SELECT ${storing(gathering.spooling.columns)} FROM ${rows}`,
      }
      await withGathered(this.aside(chain, draft, whole, path), (database, select) =>
        database.run(copySql(select, session.folder, fileName)),
      )
    }
    return {fileName, columns, store}
  }

  private async addJoin(step: JoinStep, planning: rowSteps.Planning): Promise<rowSteps.Effect> {
    const side = await this.openSide(step.join)
    const keys = rowSteps.joinKeys(planning, step, side.columns)
    await side.store()
    if (!this.isRehearsal)
      await this.refuseRepeats(
        step,
        side.fileName,
        keys.map(([, right]) => right),
      )
    return rowSteps.addJoin(planning, side, keys)
  }

  private async refuseRepeats(step: JoinStep, fileName: string, keys: readonly StepColumn[]): Promise<void> {
    const {session} = this.chain
    const ids = keys.map(({id}) => id).join()
    const texts = keys.map(({id = '', type = ''}) => valueText({id, type}))
    const present = keys.map(({id}) => `${id} IS NOT NULL`).join(' AND ')
    const [repeat] = await (await session.finisher()).rows<{key: string; count: number}>(
      `SELECT concat_ws(', ', ${texts.join()}) AS key, count(*) AS count FROM ${filesSql(session.folder, [fileName])} WHERE ${present} GROUP BY ${ids} HAVING count(*) > 1 ORDER BY ${ids} LIMIT 1`,
    )
    if (!repeat) return
    const text = `the key "${repeat.key}" comes ${repeat.count} times in ${step.join}, so a row would have several matches.`
    throw stepError(
      stepText(step),
      text,
      'Name more keys in --on, or group that table first. To keep every match, use --sql with --table.',
      'repeated-key',
    )
  }

  private async planQuery({sql, tables = {}}: SqlStep, planning: rowSteps.Planning): Promise<Gathering> {
    const {folder} = this.chain.session
    const sides = []
    for (const [name, path] of Object.entries(tables)) {
      const side = await this.openSide(path)
      sides.push({...side, name, from: this.isRehearsal ? undefined : filesSql(folder, [side.fileName])})
    }
    const gathering = await planQuery(planning, sql, sides, this.database)
    for (const side of sides) await side.store()
    return gathering
  }
}

export async function runRelational(chain: Chain, steps: readonly RelationalStep[]): Promise<Chain> {
  return new Builder(chain, steps, await chain.session.planner()).build()
}
