// A stage of SQL while its steps are added. Each step is bound by the types alone, before any row is read.
import {messageOf} from '../../core/errors.ts'
import type {Layer, Spooling, SqlColumn, SqlInput, SqlStage} from '../../core/stages.ts'
import {didYouMean} from '../../core/suggest.ts'
import type {Database} from '../../formats/duckdb/open.ts'
import {asNumber, asText} from '../../formats/duckdb/selection.ts'
import {isNumber, sqlName, sqlText} from '../../formats/duckdb/sql.ts'
import type {HeadCell} from '../../formats/head.ts'
import {type Numbers, type Texts, textAt, textsOf} from '../../formats/typed-columns.ts'
import {quotedNames} from '../columns.ts'
import {DROPPED_BY, IS_ALIVE, layersSql, positionColumn, slateColumns, spelledColumn} from './layers.ts'
import {isLoose, isWhole, positioned, readingOf, type StepColumn, typeOf} from './shape.ts'
import {selectColumns} from './sql-stage.ts'
import {CLOCK, functionOf, type Node, nodesOf, stepError} from './syntax.ts'

/** The columns that a step's expressions name, by the names that they use. */
export interface Scope {
  columns: Map<string, StepColumn>
  /** Loose columns that the step sees as integers. */
  integers: Set<StepColumn>
}

/** DuckDB ignores the case of ASCII letters only. */
export const scopeName = (name: string): string => name.replace(/[A-Z]/g, (letter) => letter.toLowerCase())

let idCount = 0
export const newId = (): string => `"#${++idCount}"`

/** These give another result for 5.0 than for 5. */
const FOR_INTEGERS = /^(\/\/|\|\||concat|concat_ws|format|printf|hash|divide|string_agg|typeof|to_json)$/

export function wantsIntegers(tree: Node): boolean {
  const nodes = nodesOf(tree)
  const hasType = (pattern: RegExp): boolean => nodes.some(({type_name: name}) => name && pattern.test(name))
  if (hasType(/^(DOUBLE|FLOAT|REAL)$/i)) return false
  return hasType(/^(VARCHAR|TEXT|STRING)$/i) || nodes.some((node) => FOR_INTEGERS.test(functionOf(node)))
}

export const mayBeInteger = (own: StepColumn): boolean => isLoose(own) && isWhole(own)

export function asInteger(value: string, name: string): string {
  const message = sqlText(`column "${name}" is used as a whole number, but holds `)
  return `CASE WHEN ${value} = trunc(${value}) THEN ${value}::BIGINT WHEN ${value} IS NOT NULL THEN error(${message} || ${value}) END`
}

export const nullsSql = (columns: readonly SqlColumn[]): string =>
  `(SELECT ${[`0 AS ${DROPPED_BY}`, ...columns.map(({id, type}) => `NULL::${type} AS ${id}`)].join()})`

export const describe = (database: Database, sql: string): Promise<{column_name: string; column_type: string}[]> =>
  database.rows(`DESCRIBE ${sql}`)

/** What DuckDB's binder found, with the types that it had. */
export function bindingError(step: string, error: unknown, columns: Iterable<StepColumn>): unknown {
  const [, reason] = /^[\w ]+ Error: (.*)/.exec(messageOf(error)) ?? []
  if (reason === undefined) return error
  const suggestion = /Did you mean "\w+"\?|Candidate bindings: .*/.exec(messageOf(error).slice(reason.length))?.[0]
  const types = [...new Set(columns)].slice(0, 12).map((own) => `"${own.column.name}" is ${typeOf(own)}`)
  const cure = `${types.length > 0 ? `Here ${types.join(', ')}. ` : ''}Convert with a cast such as x::DOUBLE, or with strptime(x, '%d/%m/%Y').`
  const text = reason.replace(/\.? You might need to add explicit type casts\.?|[.!]$/, '')
  return stepError(step, `${text}.`, suggestion ?? cure)
}

export class Draft {
  columns: StepColumn[]
  layers: Layer[] = []
  draws: SqlStage['draws'] = []
  tables: string[] = []
  private inputs: SqlInput[] = []
  private readonly before: readonly StepColumn[]
  private readonly database: Database

  constructor(columns: readonly StepColumn[], database: Database) {
    this.before = columns
    this.columns = columns.map(({column, head, vector}, position) => ({column, head, vector, position}))
    this.database = database
  }

  get names(): string[] {
    return this.columns.map(({column}) => column.name)
  }

  copy(): Draft {
    const {layers, draws, tables, inputs, columns} = this
    const lists = {
      layers: [...layers],
      draws: [...draws],
      tables: [...tables],
      inputs: [...inputs],
      columns: [...columns],
    }
    return Object.assign(new Draft(this.before, this.database), lists)
  }

  /** The column in this stage's queries. From now on DuckDB is given it. */
  sqlOf(own: StepColumn): SqlColumn {
    if (own.position === undefined) return {id: own.id as string, type: own.type as string}
    let input = this.inputs.find(({column}) => column === own.position)
    if (!input)
      this.inputs.push((input = {id: newId(), column: own.position, ...readingOf(own), isWhole: isWhole(own)}))
    return {id: input.id, type: input.type}
  }

  scope(step: string, trees: readonly Node[]): Scope {
    const scope: Scope = {columns: new Map(), integers: new Set()}
    for (const tree of trees) {
      const nodes = nodesOf(tree)
      const parameters = nodesOf(nodes.map(({lhs}) => lhs)).flatMap(({column_names: names}) => names ?? [])
      for (const [name] of nodes.flatMap(({column_names: names}) => (names ? [names] : []))) {
        const own = this.find(name)
        if (!own && (parameters.includes(name) || CLOCK.test(name.toLowerCase()))) continue
        if (!own) throw this.unknown(step, name)
        const key = scopeName(name)
        if ((scope.columns.get(key) ?? own) !== own)
          throw stepError(
            step,
            `SQL cannot tell "${name}" from its twin in other letter case.`,
            'Copy one first, with --derive.',
          )
        scope.columns.set(key, own)
        if (mayBeInteger(own) && wantsIntegers(tree)) scope.integers.add(own)
      }
    }
    return scope
  }

  /** The types of the expressions. Where doubles will not do, whole numbers become integers in `scope`. */
  async bind(step: string, scope: Scope, expressions: readonly string[], isAggregate = false): Promise<string[]> {
    const columns = [...new Set(scope.columns.values())]
    const attempt = async (): Promise<string[]> => {
      const from = `(SELECT ${[DROPPED_BY, ...this.aliases(scope)].join()} FROM ${nullsSql(columns.map((own) => this.sqlOf(own)))})`
      const found = await describe(
        this.database,
        `SELECT ${expressions.join()}, ${isAggregate ? 0 : DROPPED_BY} FROM ${from}`,
      )
      return found.slice(0, -1).map(({column_type: type}) => (type.includes('NULL') ? 'INTEGER' : type))
    }
    try {
      return await attempt()
    } catch (error) {
      if (!isAggregate && /GROUP BY/.test(messageOf(error)))
        throw stepError(step, 'an aggregate needs other rows.', "Use --aggregate, or --sql with 'OVER ()'.")
      const [given, candidates] = [scope.integers, columns.filter(mayBeInteger)]
      for (const more of candidates.length > 1 ? [...candidates.map((own) => [own]), candidates] : [candidates]) {
        scope.integers = new Set([...given, ...more])
        const types = await attempt().catch(() => undefined)
        if (types) return types
      }
      throw bindingError(step, error, columns)
    }
  }

  aliases({columns, integers}: Scope): string[] {
    return Array.from(columns, ([name, own]) => {
      const {id} = this.sqlOf(own)
      const value = integers.has(own) ? `CASE WHEN ${IS_ALIVE} THEN ${asInteger(id, own.column.name)} END` : id
      return `${value} AS ${sqlName(name)}`
    })
  }

  /** Selects `select` besides the columns so far. The scope's names are in sight of it, and with `keepsNames` stay. */
  layer(text: string, scope: Scope, select: readonly string[], keepsNames = false): Layer {
    const names = keepsNames ? [] : [...scope.columns.keys()].map(sqlName)
    const star = names.length > 0 ? `* EXCLUDE (${names.join()})` : '*'
    const before = `SELECT ${[star, ...select].join()} FROM (SELECT ${['*', ...this.aliases(scope)].join()} FROM `
    return {text, does: 'make', before, after: ')'}
  }

  addFilter(text: string, scope: Scope, condition: string): void {
    const {before, after} = this.layer(text, scope, [])
    const verdict = `CASE WHEN NOT ${IS_ALIVE} THEN ${DROPPED_BY} WHEN ${condition} THEN 0 ELSE ${this.layers.length + 1} END`
    const replacing = before.replace(' FROM (SELECT *', () => ` REPLACE (${verdict} AS ${DROPPED_BY}) FROM (SELECT *`)
    this.layers.push({text, does: 'filter', before: replacing, after})
  }

  /** The expressions' values for the first rows. One that fails there is left to fail where its row is known. */
  async headsOf(scope: Scope, made: readonly {sql: string; type: string}[]): Promise<HeadCell[][]> {
    const [{head}] = this.columns
    const lenient = made.map(({sql, type}) => ({sql: `try(${sql})`, type}))
    const found = await this.evaluate(scope, lenient, head.length).catch(() => [])
    return made.map((_, at) => {
      const column = found.at(at)
      const cellAt = (row: number): HeadCell | undefined =>
        column?.kind === 'texts' ? textAt(column, row) : column?.values[row]
      return head.map((_, row) => cellAt(row) ?? Number.NaN)
    })
  }

  /** A vector's first rows lie in its places. */
  private headOf(own: StepColumn): HeadCell[] {
    if (own.column.kind !== 'vector') return own.head
    const places = this.columns.filter(({vector}) => vector === own.column.name)
    return own.head.map((cell, row) => (Number.isNaN(cell) ? cell : JSON.stringify(places.map(({head}) => head[row]))))
  }

  /** DuckDB finds some wrong types only in a row, such as text that is compared with a number. So it is given one. */
  async tryOut(step: string, scope: Scope, tree: Node, made: {sql: string; type: string}): Promise<void> {
    const nodes = nodesOf(tree)
    const hasCast = nodes.some((node) => node.class === 'CAST')
    const hasText = [...scope.columns.values()].some((own) => typeOf(own) === 'VARCHAR')
    const texts = nodes.flatMap(({literal}) => (literal?.kind === 'STRING' ? literal.text : []))
    if (!hasCast && !hasText && texts.length === 0) return
    await this.evaluate(scope, [made], 1).catch((error: unknown) => {
      const message = messageOf(error)
      const isAlwaysWrong = /source column/.test(message)
        ? /Unimplemented type for cast/.test(message) || (!hasCast && /Could not convert string/.test(message))
        : message.startsWith('Conversion') &&
          texts.some((text) => message.includes(`'${text}'`) || message.includes(`"${text}"`))
      if (isAlwaysWrong) throw bindingError(step, error, scope.columns.values())
    })
  }

  private async evaluate(
    scope: Scope,
    made: readonly {sql: string; type: string}[],
    rowCount: number,
  ): Promise<(Numbers | Texts)[]> {
    const columns = [...new Set(scope.columns.values())]
    const inputs = columns.map((own): SqlInput => {
      const {id, type} = this.sqlOf(own)
      return {id, type, column: 0, isNumber: isNumber(type), needsEveryDigit: false}
    })
    const cellsOf = (own: StepColumn, at: number): Numbers | Texts => {
      const head = this.headOf(own)
      const cells = Array.from({length: rowCount}, (_, row) => head[row] ?? Number.NaN)
      if (inputs[at].isNumber) return {kind: 'numbers', values: Float64Array.from(cells, Number), start: 0, step: 1}
      return textsOf(
        cells.map((cell) => (typeof cell === 'string' || Number.isFinite(cell) ? String(cell) : undefined)),
      )
    }
    const ids = made.map(newId)
    const select = made.map(({sql}, at) => `${sql} AS ${ids[at]}`)
    const query = {inputs, draws: [], layers: [this.layer('', scope, select)]}
    const expressions = made.map(({type}, at) => {
      const column = spelledColumn(ids[at], type)
      return (isNumber(type) && asNumber(column)) || asText(column)
    })
    const slate = await this.database.slate(slateColumns(query))
    try {
      await slate.fill([positionColumn(rowCount), ...columns.map(cellsOf)], rowCount)
      return await selectColumns(slate, expressions, `(${layersSql(query, true)})`)
    } finally {
      slate.close()
    }
  }

  /** Puts `made` in the place of a column, or at the end. */
  put(made: readonly StepColumn[], replaced?: StepColumn): void {
    const at = replaced ? this.columns.indexOf(replaced) : this.columns.length
    const others = this.columns.toSpliced(at, 1, ...made)
    const isOldPlace = (own: StepColumn): boolean =>
      !!replaced && own.vector === replaced.column.name && !made.includes(own)
    this.columns = positioned(others.filter((own) => !isOldPlace(own)))
  }

  stage(spooling?: Spooling): SqlStage {
    const {inputs, draws, tables, layers} = this
    const made: SqlColumn[] = []
    const origins = this.columns.map((own) => own.position ?? ~(made.push(this.sqlOf(own)) - 1))
    const columns = this.before.map(({column: {name, kind}}) => ({name, kind}))
    return {kind: 'sql', columns, origins, inputs, draws, tables, layers, made, spooling}
  }

  private find(name: string): StepColumn | undefined {
    const wanted = name.normalize()
    const exact = this.columns.find(({column}) => column.name === wanted)
    const alike = exact
      ? [exact]
      : this.columns.filter(({column}) => column.name.toLowerCase() === wanted.toLowerCase())
    return alike.length === 1 ? alike[0] : undefined
  }

  unknown(step: string, name: string): Error {
    const text = `there is no column "${name}".${didYouMean(name, this.names)}`
    const cure = `The columns at this step are ${quotedNames(this.names)}. Text goes in 'single quotes'.`
    return stepError(step, text, cure, 'unknown-column', name)
  }
}
