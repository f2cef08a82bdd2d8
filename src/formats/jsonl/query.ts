// The query that takes a plan's columns from lines of JSON.
import type {TypedJob} from '../columnar.ts'
import type {Query} from '../duckdb/open.ts'
import {type ColumnSql, type Expression, queryOf, type Selection, selectionFor} from '../duckdb/selection.ts'
import {sqlText} from '../duckdb/sql.ts'

/** A key of the objects. `type` is what the first rows hold; numbers and mixtures have none. */
export interface JsonColumn {
  key: string
  type?: string
}

/** The lines of `$1` that are not blank: `line_offset`, and `object`, which is null for a bad one. */
export const OBJECTS_SQL = `(
  SELECT line_offset, CASE WHEN regexp_matches(line, '^\\s*\\{') AND json_valid(line) THEN line END AS object
  FROM (SELECT unnest(lines) AS line, unnest(range(len(lines))) AS line_offset
    FROM (SELECT string_split(decode($1::BLOB), chr(10)) AS lines))
  WHERE regexp_matches(line, '\\S'))`

const pointerTo = (key: string): string => sqlText(`/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`)

/** Gathers the keys to take as text and as numbers, so that each kind costs one parse of a line. */
class Extraction {
  private readonly textKeys = new Map<string, number>()
  /** By key in lower case, since a struct's names ignore case. */
  private readonly numberKeys = new Map<string, {key: string; type: string}>()

  text(key: string): string {
    if (!this.textKeys.has(key)) this.textKeys.set(key, this.textKeys.size + 1)
    return `texts[${this.textKeys.get(key)}]`
  }

  /** Null for anything else. */
  numbers(key: string, type: 'DOUBLE' | 'DOUBLE[]'): Expression {
    const taken = this.numberKeys.get(key.toLowerCase()) ?? {key, type}
    if (key === '' || taken.key !== key || taken.type !== type)
      return {sql: `TRY_CAST(${this.text(key)} AS ${type})`, type}
    this.numberKeys.set(key.toLowerCase(), taken)
    return {sql: `numbers[${sqlText(key)}]`, type}
  }

  source(): string {
    const shape = JSON.stringify(Object.fromEntries([...this.numberKeys.values()].map(({key, type}) => [key, type])))
    const parts = [
      this.textKeys.size > 0
        ? `json_extract_string(object, [${[...this.textKeys.keys()].map(pointerTo).join()}]) AS texts`
        : [],
      this.numberKeys.size > 0 ? `json_transform(object, ${sqlText(shape)}) AS numbers` : [],
    ]
    return `(SELECT ${['*', ...parts.flat()].join()} FROM ${OBJECTS_SQL})`
  }
}

/**
 * The selection's columns come first. Then each row's `line_offset`; why it is bad: null where it is not, '' for no
 * object, and else the key of a list whose type would round it; and, where all columns are copied, a key that is none.
 */
export function linesQuery(columns: JsonColumn[], job: TypedJob): {query: Query; selection: Selection} {
  const {carriesTypes, carry = []} = job.plan
  const extraction = new Extraction()
  const columnSql = ({key, type}: JsonColumn): ColumnSql => ({
    get value(): string {
      // A later string in a nested column keeps its quotes, so that it is JSON too.
      return type === 'JSON' && carriesTypes
        ? `nullif((object -> ${pointerTo(key)})::VARCHAR, 'null')`
        : extraction.text(key)
    },
    type: 'VARCHAR',
    isLoose: type === undefined,
    number: () => extraction.numbers(key, 'DOUBLE'),
    list: () => extraction.numbers(key, 'DOUBLE[]'),
  })
  const selection = selectionFor(job, columns.length, (position) => columnSql(columns[position]))
  const rounded = carry
    .map((column) => columns[job.positions[column]])
    .filter((column) => carriesTypes && column?.type === 'BIGINT[]')
    .map(({key}) => `WHEN regexp_matches(${extraction.text(key)}, '[.eE]') THEN ${sqlText(key)}`)
  const known = `[${columns.map(({key}) => sqlText(key)).join()}]`
  const strayKey = `CASE WHEN NOT list_has_all(${known}, json_keys(object))
    THEN list_filter(json_keys(object), lambda key: NOT list_contains(${known}, key))[1] END`
  const expressions: Expression[] = [
    ...selection.expressions,
    {sql: 'line_offset::DOUBLE', type: 'DOUBLE'},
    {sql: `CASE WHEN object IS NULL THEN '' ${rounded.join(' ')} END`, type: 'VARCHAR'},
    {sql: carry.length >= columns.length ? strayKey : 'NULL::VARCHAR', type: 'VARCHAR'},
  ]
  return {query: queryOf(expressions, extraction.source()), selection}
}
