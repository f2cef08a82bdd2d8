// Users' SQL as DuckDB's own syntax tree: what it names, and whether it stays within the rows.
import {UserError} from '../../core/errors.ts'
import {didYouMean} from '../../core/suggest.ts'
import {printableLine} from '../../core/terminal-text.ts'
import type {Database} from '../../formats/duckdb/open.ts'
import {sqlText} from '../../formats/duckdb/sql.ts'

/** The members that are looked at here. */
export interface Node {
  class?: string
  type?: string
  alias?: string
  function_name?: string
  column_names?: string[]
  table_name?: string
  schema_name?: string
  arguments?: {expression: Node}[]
  expression?: Node
  function?: Node
  filter?: Node | null
  lhs?: Node
  distinct?: boolean
  type_name?: string
  literal?: {kind: string; text: string}
  order_bys?: {orders: Order[]}
  select_list?: Node[]
  modifiers?: {type: string; orders?: Order[]}[]
  from_table?: Node
  group_expressions?: Node[]
  sample?: Node | null
  cte_map?: {map: {key: string}[]}
}

export interface Order {
  type: string
  null_order: string
  expression: Node
}

export function stepError(step: string, text: string, cure: string, code = 'bad-step', column?: string): UserError {
  const short = step.length > 200 ? `${step.slice(0, 197)}...` : step
  return new UserError(`${printableLine(short)}: ${printableLine(text)}`, {code, cure, column})
}

export function nodesOf(tree: unknown, found: Node[] = []): Node[] {
  if (typeof tree !== 'object' || tree === null) return found
  if (!Array.isArray(tree)) found.push(tree)
  for (const child of Object.values(tree)) nodesOf(child, found)
  return found
}

export const functionOf = (node: Node): string => node.function_name?.toLowerCase() ?? ''
export const columnRef = (name: string): Node => ({class: 'COLUMN_REF', type: 'COLUMN_REF', column_names: [name]})

const REACHES_OUT =
  /^(getenv|getvariable|current_setting|setseed|nextval|currval|sleep_ms|pg_sleep|write_log|json_serialize_plan|read_.*)$/
const MAKES_ROWS = /^(unnest|unlist|generate_subscripts|regexp_split_to_table)$/
const HARMLESS_TABLES = /^(range|generate_series|unnest)$/
const RANDOM = /^(random|uuid|gen_random_uuid|uuidv[47])$/
export const CLOCK = /^(now|today|ago|(get_)?current_\w+|local(time|timestamp)|transaction_timestamp)$/

export const isRandom = (tree: unknown): boolean => nodesOf(tree).some((node) => RANDOM.test(functionOf(node)))
export const readsClock = (tree: unknown): boolean => nodesOf(tree).some((node) => CLOCK.test(functionOf(node)))

function refuseReach(step: string, what: string, suggestion = ''): never {
  const cure = 'Bring in another table with --join FILE, or with --sql and --table NAME=FILE.'
  throw stepError(step, `${what} is refused, as a step may see only its rows.${suggestion}`, cure, 'step-refused')
}

/** `tableNames` are those that a query may read. */
function checkReach(step: string, tree: Node, tableNames: readonly string[] = []): void {
  const nodes = nodesOf(tree)
  const known = [...tableNames, ...nodes.flatMap(({cte_map}) => cte_map?.map.map(({key}) => key) ?? [])]
  for (const node of nodes) {
    const {type, table_name: table = '', schema_name: schema} = node
    if (REACHES_OUT.test(functionOf(node))) refuseReach(step, `${functionOf(node)}()`)
    if (type === 'TABLE_FUNCTION' && !HARMLESS_TABLES.test(functionOf(node.function ?? {})))
      refuseReach(step, `${functionOf(node.function ?? {})}()`)
    if (type === 'SHOW_REF' && table) refuseReach(step, 'SHOW')
    if (type === 'BASE_TABLE' && (schema || !known.some((name) => name.toLowerCase() === table.toLowerCase())))
      refuseReach(step, `reading "${table}"`, didYouMean(table, known))
  }
}

function checkRowWise(step: string, tree: Node): void {
  checkReach(step, tree)
  for (const node of nodesOf(tree)) {
    const kinds: Record<string, string> = {SUBQUERY: 'a subquery', WINDOW: 'a window function', STAR: '*'}
    const what = MAKES_ROWS.test(functionOf(node)) ? `${functionOf(node)}()` : kinds[node.class ?? '']
    if (what) throw stepError(step, `${what} cannot stand in this step.`, 'Write it as a query, with --sql.')
  }
}

type Serialized = {statements?: {node: Node}[]; error_type?: string; error_message?: string}

export class Syntax {
  private readonly database: Database

  constructor(database: Database) {
    this.database = database
  }

  /** `names` are the columns at hand, for the cure of a syntax error. */
  async expression(step: string, text: string, names: readonly string[]): Promise<Node> {
    const {select_list: [tree, ...more] = [], ...rest} = await this.statement(step, `SELECT ${text}`, names)
    if (!tree || more.length > 0 || tree.alias || !isBare(rest) || rest.modifiers?.length)
      throw stepError(step, 'this is not one expression.', syntaxCure(text, names))
    checkRowWise(step, tree)
    return tree
  }

  async orders(step: string, text: string, names: readonly string[]): Promise<Order[]> {
    const {select_list: _, ...rest} = await this.statement(step, `SELECT 1 ORDER BY ${text}`, names)
    const [{orders} = {orders: undefined}, ...more] = rest.modifiers ?? []
    if (!orders || more.length > 0 || !isBare(rest))
      throw stepError(step, 'this is not a list of expressions.', "Write it as 'EXPR [desc], EXPR [desc]'.")
    for (const {expression} of orders) checkRowWise(step, expression)
    return orders
  }

  async query(step: string, text: string, names: readonly string[], tableNames: readonly string[]): Promise<Node> {
    const tree = await this.statement(step, text, names)
    checkReach(step, tree, tableNames)
    return tree
  }

  /** Only what was parsed and checked is ever run, and never the text as it was typed. */
  async querySql(node: Node): Promise<string> {
    const json = JSON.stringify({statements: [{node, named_param_map: []}]}, (key, value) =>
      key.startsWith('query_location') ? undefined : value,
    )
    const [{sql}] = await this.database.rows<{sql: string}>(`SELECT json_deserialize_sql(${sqlText(json)}) AS sql`)
    return sql
  }

  async sql(expression: Node): Promise<string> {
    const query = {...BARE_SELECT, select_list: [expression]}
    return `(${(await this.querySql(query)).slice('SELECT '.length)})`
  }

  private async statement(step: string, sql: string, names: readonly string[]): Promise<Node> {
    const [{tree}] = await this.database.rows<{tree: Serialized}>(
      `SELECT json_serialize_sql(${sqlText(sql.normalize())}) AS tree`,
    )
    const {statements, error_type: errorType, error_message: message = ''} = tree
    if (errorType === 'parser') throw stepError(step, `${message.split('\n')[0]}.`, syntaxCure(sql, names))
    if (statements?.length !== 1) refuseReach(step, 'anything but one SELECT')
    return statements[0].node
  }
}

const BARE_SELECT = {
  type: 'SELECT_NODE',
  modifiers: [],
  cte_map: {map: []},
  from_table: {type: 'EMPTY'},
  aggregate_handling: 'STANDARD_HANDLING',
}

const CLAUSES = ['where_clause', 'group_expressions', 'having', 'sample', 'qualify']

const isBare = (select: Node): boolean =>
  select.from_table?.type === 'EMPTY' &&
  Object.entries(select).every(([key, value]) => !CLAUSES.includes(key) || [value ?? []].flat().length === 0)

function syntaxCure(text: string, names: readonly string[]): string {
  const odd = names.find((name) => /\W/.test(name) && text.includes(name) && !text.includes(`"${name}"`))
  if (odd !== undefined) return `Put a name like this in double quotes: "${odd.replaceAll('"', '""')}".`
  return "Expressions are DuckDB's SQL: text goes in 'single quotes', and a name that is no plain word in \"double\" ones."
}
