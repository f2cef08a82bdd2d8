// What a query must select for a plan, and how its result becomes that plan's typed columns.
import {countOf} from '../../core/terminal-text.ts'
import type {Place, TypedJob, TypedRows} from '../columnar.ts'
import {type Complaint, shown} from '../faults.ts'
import {MissingCells} from '../missing.ts'
import type {Floats, Lists, Numbers, Texts} from '../typed-columns.ts'
import type {Query} from './open.ts'
import {isFloat, isNumber, numberItemOf, sqlText, toText} from './sql.ts'
import type {Batch, VectorType} from './vectors.ts'

export interface Expression {
  sql: string
  type: VectorType
}

export const queryOf = (expressions: readonly Expression[], from: string): Query => ({
  sql: `SELECT ${expressions.map(({sql}) => sql).join()} FROM ${from}`,
  types: expressions.map(({type}) => type),
})

/** How a query reaches one column of a file. */
export interface ColumnSql {
  value: string
  /** DuckDB's name for the type of `value`. */
  type: string
  /** `value` is text that may stand for a number, so output with types must not take it for a string. */
  isLoose?: boolean
  /** For a field of numbers, and for the places of a vector, where `type` does not say how. */
  number?(): Expression
  list?(): Expression
}

/** Plain data. */
export interface Selection {
  expressions: Expression[]
  /** By slot: an index into `expressions`. */
  fields: number[]
  carried?: number
}

const floatTypeFor = (type: string): 'FLOAT' | 'DOUBLE' =>
  /^(FLOAT|BOOLEAN|U?(TINY|SMALL)INT)$/.test(type) ? 'FLOAT' : 'DOUBLE'

export function asNumber({value, type}: ColumnSql): Expression | undefined {
  if (!isNumber(type) && type !== 'BOOLEAN') return undefined
  // DuckDB's own cast of a long decimal rounds twice, and so can differ from the same digits in a CSV.
  const isLongDecimal = Number(/^DECIMAL\((\d+)/.exec(type)?.[1]) > 15
  return {sql: `${value}${isLongDecimal ? '::VARCHAR' : ''}::${floatTypeFor(type)}`, type: floatTypeFor(type)}
}

export function asList({value, type}: ColumnSql): Expression | undefined {
  const item = numberItemOf(type)
  if (!item) return undefined
  const listType = `${floatTypeFor(item)}[]` as const
  return {sql: `${value}::${listType}`, type: listType}
}

export const asText = ({value, type}: ColumnSql): Expression => ({sql: toText(value, type), type: 'VARCHAR'})

/** As `csvCell` quotes. An empty string must not read back as a null where types are kept. */
export function carriedCell(column: ColumnSql, {plan, na}: TypedJob): string {
  const {value, type, isLoose} = column
  const text = toText(value, type)
  const quoted = `'"' || replace(${text}, '"', '""') || '"'`
  let cell = text
  if (isFloat(type) && !plan.carriesTypes) cell = `CASE WHEN NOT isnan(${value}) THEN ${text} END`
  else if (!isNumber(type)) {
    const needsQuotes = plan.carriesTypes && !isLoose ? 'true' : `regexp_matches(${text}, '[",;|\\t\\r\\n]|^\\s|\\s$')`
    cell = `CASE WHEN ${needsQuotes} THEN ${quoted} ELSE ${text} END`
  }
  if (!plan.respells || !na) return cell
  const numbers = new MissingCells(na).numbers.map((number) => ` OR TRY_CAST(${text} AS DOUBLE) = '${number}'::DOUBLE`)
  return `CASE WHEN ${text} IN (${na.map(sqlText).join()})${numbers.join('')} THEN NULL ELSE ${cell} END`
}

/** `own` gives the file's columns by position, and `columnCount` is how many it has. */
export function selectionFor(job: TypedJob, columnCount: number, own: (position: number) => ColumnSql): Selection {
  const {plan, positions, places, constants} = job
  const expressions: Expression[] = []
  const indices = new Map<string, number>()
  const select = (expression: Expression): number => {
    if (!indices.has(expression.sql)) indices.set(expression.sql, expressions.push(expression) - 1)
    return indices.get(expression.sql) as number
  }
  const columnOf = (column: number): ColumnSql => {
    const position = positions[column]
    if (position < columnCount) return own(position)
    return {value: `nullif(${sqlText(constants[position - columnCount])}, '')`, type: 'VARCHAR', isLoose: true}
  }
  const fields = plan.fields.map(({kind, column}) => {
    const sql = columnOf(column)
    const list = places.has(column) && (sql.list?.() ?? asList(sql))
    const number = (kind === 'number' || isFloat(sql.type)) && (sql.number?.() ?? asNumber(sql))
    return select(list || number || asText(sql))
  })
  const cells = (plan.carry ?? []).map((column) => {
    const [sql, place] = [columnOf(column), places.get(column)]
    const list = place && (sql.list?.() ?? asList(sql))
    if (!list) return carriedCell(sql, job)
    return carriedCell({value: `(${list.sql})[${place.index + 1}]`, type: list.type.slice(0, -2)}, job)
  })
  const carried = cells.length > 0 ? select({sql: `concat(${cells.join(", ',', ")})`, type: 'VARCHAR'}) : undefined
  // A query with no column could not even count the rows.
  if (expressions.length === 0) select({sql: '0::FLOAT', type: 'FLOAT'})
  return {expressions, fields, carried}
}

function wrongLength(name: string, length: number, {vectorLength}: Place): Complaint {
  const column = name.replace(/\[\d+\]$/, '')
  return {
    code: 'bad-cell',
    column,
    text: `column ${shown(column)} holds a list of ${countOf(length, 'number')}, but in the first rows it has ${vectorLength}.`,
    cure: 'Give every vector one length, or pass --on-bad-row skip.',
  }
}

/** The lists as rows of one length. A missing or misshapen one becomes missing cells. */
function denseRows({values, starts, lengths}: Lists, width: number): Floats {
  if (lengths.every((length, row) => length === width && starts[row] === starts[0] + row * width))
    return values.subarray(starts[0])
  const dense = new (values.constructor as new (length: number) => Floats)(lengths.length * width).fill(Number.NaN)
  for (const [row, length] of lengths.entries())
    if (length === width) dense.set(values.subarray(starts[row], starts[row] + width), row * width)
  return dense
}

export function typedRowsOf({rowCount, columns}: Batch, selection: Selection, job: TypedJob): TypedRows {
  let complaints: TypedRows['complaints']
  const vectors = new Map<Lists, Floats>()
  const fields = selection.fields.map((index, slot): Numbers | Texts => {
    const column = columns[index]
    if (column.kind !== 'lists') return column
    const place = job.places.get(job.plan.fields[slot].column) as Place
    if (!vectors.has(column)) {
      vectors.set(column, denseRows(column, place.vectorLength))
      for (const [row, length] of column.lengths.entries()) {
        if (length >= 0 && length !== place.vectorLength)
          (complaints ??= new Map()).set(row, wrongLength(job.names[slot], length, place))
      }
    }
    return {kind: 'numbers', values: vectors.get(column) as Floats, start: place.index, step: place.vectorLength}
  })
  const carried = selection.carried === undefined ? undefined : (columns[selection.carried] as Texts)
  return {rowCount, fields, carried, complaints}
}
