// --group-by and --aggregate. Each aggregate call is taken out of its expression, and merged from parts where it can be.
import type {SpooledColumn, SqlColumn} from '../../core/stages.ts'
import type {GroupStep} from '../../core/steps.ts'
import type {Database} from '../../formats/duckdb/open.ts'
import {isFloat, sqlName} from '../../formats/duckdb/sql.ts'
import {listItems} from '../columns.ts'
import {newId, type Scope, scopeName} from './draft.ts'
import {mergingOf, type Part} from './exact-sums.ts'
import {type Gathering, ORDER_COLUMN, partsSql, restoring} from './gathering.ts'
import {DROPPED_BY, IS_ALIVE} from './layers.ts'
import {checkRepeatable, definitionOf, listedColumns, nameOf, type Planning, readsOf} from './row-steps.ts'
import {isLoose, type StepColumn, typeOf} from './shape.ts'
import {columnRef, functionOf, type Node, nodesOf, stepError} from './syntax.ts'

const COMMON_AGGREGATE = /^(count|count_star|count_if|sum|avg|mean|min|max)$/
/** Macros hide their aggregates, which then cannot be put in order. */
const AGGREGATE_MACRO = /^(geomean|geometric_mean|wavg|weighted_avg|json_group_\w+)$/

/** These keep a few numbers for a group, and not its values. */
const SMALL_AGGREGATE =
  /^(stddev\w*|var_\w+|variance|sem|corr|covar_\w+|regr_\w+|skewness|kurtosis\w*|product|fsum|favg|bool_\w+|bit_\w+|first|last|any_value|arbitrary|arg_?(min|max)|(min|max)_by|approx_quantile|approx_count_distinct|sum|avg|mean|min|max)$/

/** The catalogue takes as long to list as a block to read, so it is asked only about a call that could be one. */
export async function aggregatesAmong(database: Database, trees: readonly Node[]): Promise<(node: Node) => boolean> {
  const isCommon = (node: Node): boolean => COMMON_AGGREGATE.test(functionOf(node))
  const inside = new Set(nodesOf(nodesOf(trees).filter(isCommon)))
  const isOpen = nodesOf(trees).some(
    (node) => /^\w/.test(functionOf(node)) && !inside.has(node) && !nodesOf(node).some(isCommon),
  )
  const sql = "SELECT DISTINCT function_name AS name FROM duckdb_functions() WHERE function_type = 'aggregate'"
  const names = new Set(isOpen ? (await database.rows<{name: string}>(sql)).map(({name}) => name) : [])
  return (node) => isCommon(node) || names.has(functionOf(node)) || AGGREGATE_MACRO.test(functionOf(node))
}

/** −0 equals 0, so either could come out. */
const withOneZero = (sql: string, type: string): string => (isFloat(type) ? `(${sql} + 0)` : sql)

/** The columns and the aggregates that a step's calls need. */
class Calls {
  /** For each row. */
  readonly rowColumns: (SpooledColumn & {sql: string})[] = []
  /** A distinct count merges by making its values further keys. */
  readonly distinctIds: string[] = []
  readonly parts = new Map<string, Part & {id: string}>()
  /** Aggregates of the finishing query alone. */
  readonly finalSelect: string[] = []
  /** Each call's value, from the above. */
  readonly values: string[] = []
  needsRows = false
  holdingCount = 0
  isSerial = false
  private readonly planning: Planning
  private readonly scope: Scope

  constructor(planning: Planning, scope: Scope) {
    this.planning = planning
    this.scope = scope
  }

  rowColumn(sql: string, type: string, copies?: SpooledColumn['copies']): SqlColumn {
    let column = this.rowColumns.find((own) => own.sql === sql)
    if (!column) this.rowColumns.push((column = {id: newId(), type, sql, copies}))
    return column
  }

  /** Gives the id of the call's value. */
  async add(call: Node): Promise<string> {
    const {text, draft, syntax} = this.planning
    const [type] = await draft.bind(text, this.scope, [await syntax.sql(call)], true)
    const id = newId()
    this.values.push(`(${(await this.merged(call)) ?? (await this.ordered(call))})::${type} AS ${id}`)
    return id
  }

  private async merged(call: Node): Promise<string | undefined> {
    const {text, draft, syntax} = this.planning
    const [name, {arguments: [argument, ...more] = [], filter, distinct}] = [functionOf(call), call]
    if (more.length > 0 || !COMMON_AGGREGATE.test(name) || (distinct && name !== 'count')) return undefined
    const value = argument ? await syntax.sql(argument.expression) : 'true'
    const [type] = await draft.bind(text, this.scope, [value])
    if (!mergingOf(name, value, type)) return undefined
    const condition = filter ? `${IS_ALIVE} AND ${await syntax.sql(filter)}` : IS_ALIVE
    const addsZero = /^m(in|ax)$/.test(name)
    const sql = `CASE WHEN ${condition} THEN ${addsZero ? withOneZero(value, type) : value} END`
    const [only, ...members] = argument?.expression.column_names ?? []
    const source = only && members.length === 0 && !filter && this.scope.columns.get(scopeName(only))
    const copies = source && type === 'DOUBLE' ? {id: draft.sqlOf(source).id, addsZero} : undefined
    const x = argument || filter ? this.rowColumn(sql, type, copies).id : '*'
    if (distinct) {
      if (!this.distinctIds.includes(x)) this.distinctIds.push(x)
      this.holdingCount++
      return this.final(`count(DISTINCT ${x})`)
    }
    const merging = mergingOf(name, x, type)
    return merging?.value(
      merging.parts.map((part) => {
        const known = this.parts.get(part.first) ?? {...part, id: newId()}
        this.parts.set(part.first, known)
        return known.id
      }),
    )
  }

  /** An aggregate that sees its rows in the input's order gives the same bits on any number of threads. */
  private async ordered(call: Node): Promise<string> {
    const {syntax, run} = this.planning
    this.needsRows = true
    const [name, given] = [functionOf(call), call.order_bys?.orders ?? []]
    const isPlain = !call.distinct && given.length === 0
    if (!isPlain || !SMALL_AGGREGATE.test(name)) this.holdingCount++
    // These take their values from an ORDER BY, and depend on no other.
    if (/^(percentile_|quantile|median$|mad$)/.test(name)) return this.final(await syntax.sql(call))
    if (AGGREGATE_MACRO.test(name) || name === 'reservoir_quantile') run.isReproducible = false
    else if (isPlain) this.isSerial = true
    else {
      const expression = call.distinct ? call.arguments?.[0].expression : columnRef(ORDER_COLUMN.slice(1, -1))
      const orders = [...given, {type: 'ASCENDING', null_order: 'NULLS LAST', expression: expression as Node}]
      return this.final(await syntax.sql({...call, order_bys: {...call.order_bys, orders}}))
    }
    return this.final(await syntax.sql(call))
  }

  private final(sql: string): string {
    const id = newId()
    this.finalSelect.push(`${sql} AS ${id}`)
    return id
  }
}

async function withoutCalls<Tree>(tree: Tree, isCall: (node: Node) => boolean, calls: Calls): Promise<Tree | Node> {
  if (typeof tree !== 'object' || tree === null) return tree
  if (isCall(tree)) return columnRef((await calls.add(tree)).slice(1, -1))
  const copy = Array.isArray(tree) ? [] : {}
  for (const [key, child] of Object.entries(tree))
    Object.assign(copy, {[key]: await withoutCalls(child, isCall, calls)})
  return copy
}

/** Outside its calls, an aggregate's expression can see only the keys. Gives the scope's names of those that it uses. */
function keysNamed(text: string, tree: Node, scope: Scope, keys: readonly StepColumn[]): string[] {
  const names = nodesOf(tree).flatMap(({column_names: names}) => (names ? scopeName(names[0]) : []))
  const used = names.filter((name) => scope.columns.has(name))
  const stray = used.map((name) => scope.columns.get(name) as StepColumn).find((own) => !keys.includes(own))
  if (!stray) return used
  const name = sqlName(nameOf(stray))
  throw stepError(
    text,
    `${name} is no key, so a group has many values of it.`,
    `Put it in an aggregate, such as sum(${name}) or any_value(${name}).`,
  )
}

export async function planGroups(planning: Planning, step: GroupStep, database: Database): Promise<Gathering> {
  const {text, draft, syntax} = planning
  if (
    typeof step.groupBy === 'string' &&
    listItems(step.groupBy, draft.names).some((item) => /\w\(/.test(item) && !draft.names.includes(item))
  )
    throw stepError(
      `--group-by ${step.groupBy}`,
      'a key must be a column.',
      "Make one first, with --derive 'NAME = EXPR'.",
    )
  const keys = step.groupBy === undefined ? [] : listedColumns(step.groupBy, draft.columns, '--group-by')
  const aggregates: {text: string; name: string; tree: Node; scope: Scope}[] = []
  const scope: Scope = {columns: new Map(), integers: new Set()}
  for (const definition of [step.aggregate ?? []].flat()) {
    const own = `--aggregate ${definition}`
    const {name, expression} = definitionOf(own, definition)
    if ([...keys.map(nameOf), ...aggregates.map((other) => other.name)].includes(name))
      throw stepError(own, `the groups have a column "${name}" already.`, 'Give this one another name.')
    const tree = await syntax.expression(own, expression, draft.names)
    aggregates.push({text: own, name, tree, scope: draft.scope(own, [tree])})
  }
  const trees = aggregates.map(({tree}) => tree)
  scope.columns = draft.scope(text, trees).columns
  const isCall = await aggregatesAmong(database, trees)
  for (const own of aggregates) {
    checkRepeatable({...planning, text: own.text}, own.tree, own.scope)
    const outer = nodesOf(own.tree).filter(isCall)
    if (outer.length === 0)
      throw stepError(
        own.text,
        'this has no aggregate.',
        'Use one such as count(*), sum(x), avg(x) or max(x), or else --derive.',
      )
    await draft.bind(own.text, own.scope, await Promise.all(outer.map((call) => syntax.sql(call))), true)
    for (const column of own.scope.integers) scope.integers.add(column)
  }

  const calls = new Calls(planning, scope)
  const keyColumns = keys.map((own) => {
    const {id, type} = draft.sqlOf(own)
    return calls.rowColumn(withOneZero(id, type), type, {id, addsZero: true})
  })
  const [results, keyNames] = [[] as string[], new Set<string>()]
  for (const own of aggregates) {
    const outer = await withoutCalls(own.tree, isCall, calls)
    for (const name of keysNamed(own.text, outer, scope, keys)) keyNames.add(name)
    results.push(await syntax.sql(outer))
  }
  const {rowColumns, needsRows, holdingCount, isSerial} = calls
  draft.layers.push(
    draft.layer(
      text,
      scope,
      rowColumns.map(({sql, id}) => `${sql} AS ${id}`),
      true,
    ),
  )

  const typeIn = (own: StepColumn): string => (scope.integers.has(own) ? 'BIGINT' : typeOf(own))
  const named = Array.from(needsRows ? scope.columns : [], ([name, own]) => ({id: sqlName(name), type: typeIn(own)}))
  // A table needs a column, also for count(*) alone.
  const spooled = [...rowColumns, ...named, ...(rowColumns.length === 0 ? [{id: DROPPED_BY, type: 'INTEGER'}] : [])]
  const parts = [...calls.parts.values()]
  const keyIds = keyColumns.map(({id}) => id)
  const partKeys = rowColumns.filter(({id}) => keyIds.includes(id) || calls.distinctIds.includes(id))
  const [firsts, merges] = [
    parts.map(({first, id}) => `${first} AS ${id}`),
    parts.map((part) => `${part.merge(part.id)} AS ${part.id}`),
  ]
  const selecting = (aggregates: string[]): string => [...partKeys.map(({id}) => id), ...aggregates].join()
  const groups = {
    keys: partKeys.map(({id}) => id),
    columns: [...partKeys, ...parts].map(({id, type}) => ({id, type})),
    select: selecting(firsts),
    merge: selecting(merges),
    shortcuts: parts.flatMap(({first, shortcuts = []}) => shortcuts.map((shortcut) => ({...shortcut, slow: first}))),
  }
  // A key that the pile holds as an INTEGER is grouped as one.
  const held = spooled.map((own) => (keyIds.includes(own.id) ? own.id : restoring([own])))

  const finish: Gathering['finish'] = (gathered) => {
    const rows = gathered.rows && `(SELECT ${held.join()}, ${ORDER_COLUMN} FROM ${gathered.rows})`
    const from = gathered.merged ? partsSql(groups, {...gathered, rows}) : rows
    const select = [...keyIds, ...(gathered.merged ? merges : firsts), ...calls.finalSelect]
    const aliases = Array.from(keyNames, (name) => {
      const own = scope.columns.get(name) as StepColumn
      return `${keyIds[keys.indexOf(own)]}::${typeIn(own)} AS ${sqlName(name)}`
    })
    const values = `SELECT ${[...keyIds, ...aliases, ...calls.values].join()} FROM (SELECT ${select.join()} FROM ${from} GROUP BY ALL)`
    const sorting = keyIds.length > 0 ? `ORDER BY ${keyIds.map((id) => `${id} NULLS LAST`).join()}` : ''
    return `SELECT ${[...keyColumns.map(({id, type}) => `${id}::${type}`), ...results].join()} FROM (${values}) ${sorting}`
  }
  return {
    spooling: {columns: spooled, tail: '', groups: needsRows ? undefined : groups},
    slicing: needsRows ? {keys: keyIds, callCount: calls.values.length, holdingCount, isSerial} : undefined,
    finish,
    columns: [
      ...keys.map((own) => ({name: nameOf(own), isLoose: isLoose(own)})),
      ...aggregates.map(({name, tree, scope}) => ({
        name,
        isLoose: tree.class !== 'CAST' && [...scope.columns.values()].some(isLoose),
      })),
    ],
    reads: [...new Set([...keys.map(nameOf), ...readsOf(scope)])],
  }
}
