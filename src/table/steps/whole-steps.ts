// --sort, --limit and --sql: the steps that the combiner runs on whole rows.
import type {SqlColumn} from '../../core/stages.ts'
import type {Database} from '../../formats/duckdb/open.ts'
import {sqlName} from '../../formats/duckdb/sql.ts'
import {distinctNames} from '../schema.ts'
import {asInteger, bindingError, describe, mayBeInteger, newId, nullsSql, wantsIntegers} from './draft.ts'
import {type Gathering, ORDER_COLUMN, restoring} from './gathering.ts'
import {aggregatesAmong} from './groups.ts'
import {ROW} from './layers.ts'
import {checkRepeatable, emptyScope, listedColumns, nameOf, type Planning, readsOf, whileAlive} from './row-steps.ts'
import {isLoose, type StepColumn} from './shape.ts'
import {CLOCK, columnRef, isRandom, type Node, nodesOf, readsClock} from './syntax.ts'

const wholeOnes = (columns: readonly StepColumn[]): StepColumn[] => columns.filter(({vector}) => vector === undefined)

/** The rows as they are, or the first of them. `keys` are sorted by, and are ids with their directions. */
function gatherRows({draft}: Planning, limit?: number, keys: (SqlColumn & {direction: string})[] = []): Gathering {
  const wholes = wholeOnes(draft.columns)
  const columns = wholes.map((own) => draft.sqlOf(own))
  const spooled = [...columns, ...keys]
  const ordering = (ties: string[]): string =>
    `ORDER BY ${[...keys.map(({id, type, direction}) => `${id}::${type} ${direction}`), ...ties].join()}`
  const limiting = limit === undefined ? '' : `LIMIT ${limit}`
  return {
    spooling: {columns: spooled, tail: limiting && `${ordering([ROW])} ${limiting}`},
    finish: ({rows}) =>
      `SELECT ${restoring(columns)} FROM ${rows} ${keys.length > 0 ? ordering([ORDER_COLUMN]) : ''} ${limiting}`,
    columns: wholes.map((own) => ({name: nameOf(own), isLoose: isLoose(own)})),
    keepsColumns: true,
    reads: [],
    enoughRowCount: keys.length === 0 ? limit : undefined,
  }
}

export function planRows(planning: Planning, limit?: number): Gathering {
  planning.draft.layers.push(planning.draft.layer(planning.text, emptyScope(), []))
  return gatherRows(planning, limit)
}

/** A bare name is a name, whatever blanks or digits it has. */
function withQuotedNames(list: string, names: readonly string[]): string {
  const quoted = (item: string): string | undefined => {
    const [, name, direction = ''] = /^\s*(.*?)(\s+(?:asc|desc))?\s*$/is.exec(item) ?? []
    return names.includes(item.trim())
      ? sqlName(item.trim())
      : names.includes(name)
        ? sqlName(name) + direction
        : undefined
  }
  return quoted(list) ?? (/['"(]/.test(list) ? list : list.replace(/[^,]+/g, (item) => quoted(item) ?? item))
}

/** With `limit`, the step after it keeps only so many rows. */
export async function planSort(planning: Planning, list: string, limit?: number): Promise<Gathering> {
  const {text, draft, syntax} = planning
  const orders = await syntax.orders(text, withQuotedNames(list, draft.names), draft.names)
  const trees = orders.map(({expression}) => {
    if (!expression.literal) return expression
    return columnRef(nameOf(listedColumns([expression.literal.text], draft.columns, '--sort')[0]))
  })
  const scope = draft.scope(text, trees)
  for (const tree of trees) checkRepeatable(planning, tree, scope)
  const expressions = await Promise.all(trees.map((tree) => syntax.sql(tree)))
  const types = await draft.bind(text, scope, expressions)
  const keys = orders.map(({type, null_order: nulls}, at) => ({
    id: newId(),
    type: types[at],
    direction: `${type === 'DESCENDING' ? 'DESC' : 'ASC'} ${nulls === 'NULLS FIRST' ? nulls : 'NULLS LAST'}`,
  }))
  draft.layers.push(
    draft.layer(
      text,
      scope,
      keys.map(({id}, at) => `${whileAlive(expressions[at])} AS ${id}`),
    ),
  )
  return {...gatherRows(planning, limit, keys), reads: readsOf(scope)}
}

export interface NamedTable {
  name: string
  /** With their ids and types. */
  columns: StepColumn[]
  /** Absent for the input, and where nothing is to be run. */
  from?: string
}

const MIXES_ROWS = /^(WINDOW|SUBQUERY|JOIN|PIVOT|DISTINCT_MODIFIER|SET_OPERATION_NODE)$/

/** Only a query that takes each row by itself is sure to give the same rows in the same order. */
async function isReproducible(database: Database, tree: Node): Promise<boolean> {
  const isCall = await aggregatesAmong(database, [tree])
  const mixesRows = (node: Node): boolean =>
    MIXES_ROWS.test(node.class ?? node.type ?? '') ||
    CLOCK.test(node.column_names?.[0].toLowerCase() ?? '') ||
    isCall(node) ||
    !!(node.sample ?? node.modifiers?.some(({orders}) => orders)) ||
    !!node.group_expressions?.length
  return !isRandom(tree) && !readsClock(tree) && !nodesOf(tree).some(mixesRows)
}

export async function planQuery(
  planning: Planning,
  query: string,
  tables: readonly NamedTable[],
  database: Database,
): Promise<Gathering> {
  const {text, draft, syntax, run} = planning
  const tree = await syntax.query(text, query, draft.names, ['input', ...tables.map(({name}) => name)])
  const sql = await syntax.querySql(tree)
  const nodes = nodesOf(tree)
  const mentions = (name: string): boolean => sql.toLowerCase().includes(name.toLowerCase().replaceAll('"', '""'))
  const takesAll = /NATURAL|PIVOT|input\)|#\d|AS \w+\(/i.test(sql) || nodes.some((node) => node.class === 'STAR')
  const wholes = wholeOnes(draft.columns)
  const used = wholes.filter((own, at) => takesAll || at === 0 || mentions(nameOf(own)))
  const spooled = used.map((own) => draft.sqlOf(own))
  const all: NamedTable[] = [{name: 'input', columns: used.map((own, at) => ({...own, ...spooled[at]}))}, ...tables]
  const withTables = (hasIntegers: boolean, inputFrom?: string): string => {
    const views = all.map(({name, columns, from}, at) => {
      const own = wholeOnes(columns)
      const select = own.map((column) => {
        const value = `${column.id}::${column.type}`
        const isInteger = hasIntegers && mayBeInteger(column) && mentions(nameOf(column))
        return `${isInteger ? asInteger(value, nameOf(column)) : value} AS ${sqlName(nameOf(column))}`
      })
      const source = inputFrom && (at === 0 ? inputFrom : from)
      return `${sqlName(name)} AS (SELECT ${select.join()} FROM ${source ?? nullsSql(own as SqlColumn[])})`
    })
    return `WITH ${views.join()} FROM (${sql})`
  }
  let hasIntegers = wantsIntegers(tree)
  const found = await describe(database, withTables(hasIntegers)).catch((error: unknown) =>
    describe(database, withTables((hasIntegers = true))).catch(() => {
      const unknown = /Referenced column "(.*)" not found/.exec(String(error))?.[1]
      throw unknown === undefined ? bindingError(text, error, used) : draft.unknown(text, unknown)
    }),
  )
  if (!(await isReproducible(database, tree))) run.isReproducible = false
  draft.layers.push(draft.layer(text, emptyScope(), []))
  const names = distinctNames(
    found.map(({column_name: name}) => name.replace(/_1$/, (ending) => (mentions(name) ? ending : ''))),
  )
  const hasLoose = all.some(({columns}) => columns.some(isLoose))
  return {
    spooling: {columns: spooled, tail: ''},
    finish: ({rows}) => withTables(hasIntegers, rows),
    columns: names.map((name) => ({name, isLoose: hasLoose})),
    reads: used.map(nameOf),
  }
}
