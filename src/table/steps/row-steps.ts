// The steps that need only the row at hand. Each adds a layer to the open stage.
import type {Run} from '../../core/run.ts'
import type {SqlColumn} from '../../core/stages.ts'
import type {JoinStep} from '../../core/steps.ts'
import {isNumber, sqlName, sqlText, toText} from '../../formats/duckdb/sql.ts'
import {resolveColumns} from '../columns.ts'
import {distinctNames} from '../schema.ts'
import {type Draft, newId, type Scope} from './draft.ts'
import {IS_ALIVE, spelledColumn, unmatchedIn} from './layers.ts'
import {isLoose, madeColumn, type StepColumn, typeOf} from './shape.ts'
import {CLOCK, isRandom, type Node, nodesOf, readsClock, type Syntax, stepError} from './syntax.ts'
import {madeVector, withPlaces} from './vector.ts'

/** What adding one step takes. */
export interface Planning {
  /** The step, for messages. */
  text: string
  draft: Draft
  syntax: Syntax
  run: Run
}

/** The names of the columns that a step reads, and of those that it makes. */
export interface Effect {
  reads: string[]
  makes: string[]
}

export const nameOf = ({column}: StepColumn): string => column.name
export const readsOf = ({columns}: Scope): string[] => [...new Set(columns.values())].map(nameOf)
export const emptyScope = (): Scope => ({columns: new Map(), integers: new Set()})
export const whileAlive = (sql: string): string => `CASE WHEN ${IS_ALIVE} THEN ${sql} END`

export function listedColumns(
  list: string | readonly (string | number)[],
  columns: readonly StepColumn[],
  flag: string,
): StepColumn[] {
  const schema = {columns: columns.map(({column}) => column), hasHeader: true, headRowCount: 0, estimatedRowCount: 0}
  return resolveColumns(list, schema, flag).map((position) => columns[position])
}

/** Splits `NAME = EXPR`. The name may be in double quotes, and is otherwise all that comes before the first `=`. */
export function definitionOf(step: string, text: string): {name: string; expression: string} {
  const [, quoted, bare, expression] = /^\s*(?:"((?:[^"]|"")+)"\s*|([^=]*[^=<>!]))=(?!=)(.*\S.*)$/s.exec(text) ?? []
  const name = (quoted?.replaceAll('""', '"') ?? bare ?? '').trim().normalize()
  if (name !== '') return {name, expression}
  const example = step.startsWith('--aggregate') ? 'total = sum(price)' : 'total = price * quantity'
  throw stepError(step, 'the result needs a name.', `Write it as 'NAME = EXPR', such as '${example}'.`)
}

/** The table is read more than once, and by any worker, so a row must always give the same. */
export function checkRepeatable({text, run}: Planning, tree: Node, scope: Scope): void {
  if (isRandom(tree))
    throw stepError(
      text,
      'a random value would differ each time that the rows are read.',
      'Use --sample, or hash() of a key.',
    )
  const names = nodesOf(tree).flatMap(({column_names: names}) => names?.[0].toLowerCase() ?? [])
  if (readsClock(tree) || names.some((name) => CLOCK.test(name) && !scope.columns.has(name))) run.isReproducible = false
}

async function bound(
  planning: Planning,
  expression: string,
): Promise<{tree: Node; scope: Scope; sql: string; type: string}> {
  const {text, draft, syntax} = planning
  const tree = await syntax.expression(text, expression, draft.names)
  const scope = draft.scope(text, [tree])
  checkRepeatable(planning, tree, scope)
  const sql = await syntax.sql(tree)
  const [type] = await draft.bind(text, scope, [sql])
  await draft.tryOut(text, scope, tree, {sql, type})
  return {tree, scope, sql, type}
}

/** To SQL, 2017 is a number, even where a column has that name. */
function warnOfDigitNames({text, draft, run}: Planning, tree: Node, scope: Scope): void {
  if (scope.columns.size > 0) return
  const name = nodesOf(tree).find(({literal}) => literal && draft.names.includes(literal.text))?.literal?.text
  if (name !== undefined)
    run.warn(
      'constant-step',
      `${text} names no column, so it is the same for every row. For the column, write "${name}".`,
    )
}

export async function addWhere(planning: Planning, condition: string): Promise<Effect> {
  const {tree, scope, sql, type} = await bound(planning, condition)
  if (type !== 'BOOLEAN')
    throw stepError(
      planning.text,
      `this gives ${type}, and not true or false.`,
      "Compare it with something, as in 'x > 0'.",
    )
  warnOfDigitNames(planning, tree, scope)
  planning.draft.addFilter(planning.text, scope, sql)
  return {reads: readsOf(scope), makes: []}
}

export async function addDerive(planning: Planning, definition: string): Promise<Effect> {
  const {text, draft, run} = planning
  const {name, expression} = definitionOf(text, definition)
  const {tree, scope, sql, type} = await bound(planning, expression)
  if (!tree.literal) warnOfDigitNames(planning, tree, scope)
  const [head] = await draft.headsOf(scope, [{sql, type}])
  const isFromLoose = tree.class !== 'CAST' && [...scope.columns.values()].some(isLoose)
  const id = newId()
  const layer = draft.layer(text, scope, [`${whileAlive(sql)}::${type} AS ${id}`])
  const vector = madeVector(name, {id, type}, head, run)
  draft.layers.push(vector ? withPlaces(layer, vector) : layer)
  const replaced = draft.columns.find((own) => nameOf(own) === name)
  draft.put(vector ?? [{...madeColumn(name, type, head, isFromLoose, run), id, vector: replaced?.vector}], replaced)
  return {reads: readsOf(scope), makes: vector?.map(nameOf) ?? [name]}
}

/** `round` tells one sample of a job from the next. */
export function addSample({text, draft}: Planning, fraction: number, seed: number, round: number): Effect {
  const id = newId()
  draft.draws.push({id, seed, round})
  draft.addFilter(text, emptyScope(), `${id} < ${fraction}::DOUBLE`)
  return {reads: [], makes: []}
}

/** A value as the name of its column spells it. */
export function valueText({id, type}: SqlColumn): string {
  const column = spelledColumn(id, type)
  return toText(column.value, column.type)
}

export async function addOneHot(
  {text, draft, run}: Planning,
  columns: readonly StepColumn[],
  values: readonly (readonly string[])[],
  mayLackValues: boolean,
): Promise<Effect> {
  const scope: Scope = {columns: new Map(columns.map((own, at) => [`value ${at}`, own])), integers: new Set()}
  const [texts, select, makes, unseen]: string[][] = [[], [], [], []]
  for (const [at, own] of columns.entries()) {
    const [textId, ids] = [newId(), values[at].map(newId)]
    const [head] = await draft.headsOf(scope, [
      {sql: valueText({id: `"value ${at}"`, type: typeOf(own)}), type: 'VARCHAR'},
    ])
    texts.push(`${valueText(draft.sqlOf(own))} AS ${textId}`)
    unseen.push(values[at].length > 0 ? `${textId} NOT IN (${values[at].map(sqlText).join()})` : 'true')
    select.push(
      ...values[at].map(
        (value, index) => `(${textId} IS NOT DISTINCT FROM ${sqlText(value)})::INTEGER AS ${ids[index]}`,
      ),
    )
    const names = distinctNames([...draft.names, ...values[at].map((value) => `${nameOf(own)}=${value}`)]).slice(
      draft.columns.length,
    )
    const made = values[at].map((value, index): StepColumn => {
      const hot = madeColumn(
        names[index],
        'INTEGER',
        head.map((cell) => Number(cell === value)),
        false,
        run,
      )
      return {...hot, column: {...hot.column, isIdentifier: false, narrowing: {offset: 0, scale: 1}}, id: ids[index]}
    })
    draft.put(
      made,
      draft.columns.find((other) => nameOf(other) === nameOf(own)),
    )
    makes.push(...names)
  }
  select.push(`${IS_ALIVE} AND (${unseen.join(' OR ')}) AS ${unmatchedIn(draft.layers.length)}`)
  const before = `SELECT ${['*', ...select].join()} FROM (SELECT *, ${texts.join()} FROM `
  draft.layers.push({text, does: mayLackValues ? 'lookup' : 'make', before, after: ')'})
  return {reads: columns.map(nameOf), makes}
}

/** A table that lies whole in a file of the scratch folder. Its columns have the ids and types that they have there. */
export interface SideTable {
  fileName: string
  columns: StepColumn[]
}

const familyOf = (type: string): string =>
  isNumber(type) ? 'numbers' : /^(DATE|TIMESTAMP)/.test(type) ? 'times' : type === 'VARCHAR' ? 'text' : type

/** Pairs of columns: the rows', and the joined table's. */
export function joinKeys({text, draft}: Planning, {join, on}: JoinStep, side: readonly StepColumn[]): StepColumn[][] {
  const items = typeof on !== 'string' ? on : draft.names.includes(on) ? [on] : on.split(',')
  return items.map((item) => {
    const [leftName, rightName = leftName] = draft.names.includes(item)
      ? [item]
      : item.split(/=(.*)/s).map((name) => name.trim())
    const [left] = listedColumns([leftName], draft.columns, '--on')
    const [right] = listedColumns([rightName], side, `--on, for ${join},`)
    const [leftFamily, rightFamily] = [left, right].map((own) => familyOf(typeOf(own)))
    if (leftFamily === rightFamily) return [left, right]
    const name = sqlName(nameOf(left))
    const cast = rightFamily === 'text' ? 'VARCHAR' : typeOf(right)
    throw stepError(
      text,
      `${name} holds ${leftFamily}, but "${nameOf(right)}" of ${join} holds ${rightFamily}.`,
      `Convert the key first, as with --derive '${name} = ${name}::${cast}'.`,
    )
  })
}

export function addJoin(
  {text, draft}: Planning,
  {fileName, columns}: SideTable,
  keys: readonly StepColumn[][],
): Effect {
  const added = columns.filter((own) => keys.every(([, right]) => right !== own))
  const names = distinctNames([...draft.names, ...added.map(nameOf)]).slice(draft.columns.length)
  const renamed = new Map(added.map((own, at) => [nameOf(own), names[at]]))
  const rowCount = draft.columns[0].head.length
  const made = added.map(
    ({column, head, vector, id, type}, at): StepColumn => ({
      column: {...column, name: names[at], isInPath: undefined},
      head: Array.from({length: rowCount}, (_, row) => head[row % head.length] ?? Number.NaN),
      vector: vector && renamed.get(vector),
      id: vector === undefined ? id : newId(),
      type,
    }),
  )
  const places = made.flatMap(({id}, at) => (id === added[at].id ? [] : `${added[at].id} AS ${id}`))
  const condition = keys.map(([left, right]) => `${draft.sqlOf(left).id} = ${right.id}`).join(' AND ')
  const unmatched = `${IS_ALIVE} AND ${keys[0][1].id} IS NULL AS ${unmatchedIn(draft.layers.length)}`
  const after = ` LEFT JOIN ${sqlName(fileName)} ON ${condition}`
  draft.layers.push({text, does: 'join', before: `SELECT ${['*', ...places, unmatched].join()} FROM `, after})
  draft.tables.push(fileName)
  draft.put(made)
  return {reads: keys.map(([left]) => nameOf(left)), makes: names}
}
