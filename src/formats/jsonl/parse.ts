// Turns whole lines of JSON into a block. DuckDB parses them, as JSON.parse would round a 64-bit ID.
import {isUtf8} from 'node:buffer'
import type {ParsedBlock} from '../block-builder.ts'
import {blockOf, type TypedJob, type TypedRows} from '../columnar.ts'
import {type DiskFile, readBytes} from '../disk.ts'
import {readingDatabase} from '../duckdb/reader.ts'
import {type ColumnSql, type Expression, selectionFor, typedRowsOf} from '../duckdb/selection.ts'
import {sqlText} from '../duckdb/sql.ts'
import type {Batch} from '../duckdb/vectors.ts'
import {type Complaint, shown} from '../faults.ts'
import {MAX_RECORD_BYTES} from '../limits.ts'
import {USUAL_MISSING_TEXTS} from '../missing.ts'
import {type Numbers, type Texts, textAt} from '../typed-columns.ts'

/** A key of the objects. `type` is what the first rows hold; numbers and mixtures have none. */
export interface JsonColumn {
  key: string
  type?: string
}

export interface JsonPiece {
  format: 'jsonl'
  blockCount: 1
  columns: JsonColumn[]
  /** A file, of which the lines that start from `start` up to `limit` count. Or those bytes, which are whole lines. */
  text: DiskFile | Uint8Array
  start: number
  limit: number
  /** No line starts in front of this. */
  dataStart: number
  sizeBytes: number
}

const FEED = 10
const SEARCH_BYTES = 1 << 16

export const TOO_LONG: Complaint = {
  code: 'limit',
  text: `this line is longer than the limit of ${MAX_RECORD_BYTES / 2 ** 20} MiB.`,
  cure: 'Write each object on a line of its own.',
}

export const NO_OBJECT: Complaint = {
  code: 'bad-row',
  text: 'this line is not one whole JSON object in UTF-8.',
  cure: 'Write each object on a line of its own (jq -c . FILE), or pass --on-bad-row skip.',
}

/** The lines of `$1` that are not blank: `line_offset`, and `object`, which is null for a bad one. */
export const OBJECTS_SQL = `(
  SELECT line_offset, CASE WHEN regexp_matches(line, '^\\s*\\{') AND json_valid(line) THEN line END AS object
  FROM (SELECT unnest(lines) AS line, unnest(range(len(lines))) AS line_offset
    FROM (SELECT string_split(decode($1::BLOB), chr(10)) AS lines))
  WHERE regexp_matches(line, '\\S'))`

export function linesOf(bytes: Buffer): Buffer[] {
  const lines: Buffer[] = []
  for (let start = 0; start < bytes.length; start += (lines.at(-1) as Buffer).length)
    lines.push(bytes.subarray(start, bytes.indexOf(FEED, start) + 1 || bytes.length))
  return lines
}

/** DuckDB takes UTF-8 only, so any other line gives way to one that is just as bad. */
export const asUtf8 = (bytes: Buffer): Buffer =>
  isUtf8(bytes) ? bytes : Buffer.concat(linesOf(bytes).map((line) => (isUtf8(line) ? line : Buffer.from('?\n'))))

/** The first start of a line at or after `position`. It gives up past the longest line allowed. */
function lineStartFrom(file: DiskFile, position: number): number {
  const end = Math.min(file.sizeBytes, position + MAX_RECORD_BYTES + 1)
  for (let from = position - 1; from < end; from += SEARCH_BYTES) {
    const found = readBytes(file, from, SEARCH_BYTES).indexOf(FEED)
    if (found >= 0) return from + found + 1
  }
  return end
}

function textOf({text, start, limit, dataStart}: JsonPiece): {bytes: Buffer; start: number} {
  if (text instanceof Uint8Array) return {bytes: Buffer.from(text.buffer, text.byteOffset, text.length), start}
  const first = start === dataStart ? start : lineStartFrom(text, start)
  return {bytes: readBytes(text, first, first < limit ? lineStartFrom(text, limit) - first : 0), start: first}
}

const pointerTo = (key: string): string => sqlText(`/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`)

/** A text that is no number becomes Infinity, as in a CSV. */
function numberSql(text: string, na: string[] | undefined): string {
  const missing = (na ?? USUAL_MISSING_TEXTS).map(sqlText).join()
  const others = `CASE WHEN ${text} IS NULL OR trim(${text}) IN (${missing}) THEN NULL
    WHEN lower(${text}) = 'true' THEN 1 WHEN lower(${text}) = 'false' THEN 0 ELSE 'inf'::DOUBLE END`
  return `coalesce(TRY_CAST(${text} AS DOUBLE), ${others})`
}

function columnSql({key, type}: JsonColumn, index: number, job: TypedJob): ColumnSql {
  const text = `cells[${index + 1}]`
  return {
    // A later string in a nested column keeps its quotes, so that it is JSON too.
    value: type === 'JSON' && job.plan.carriesTypes ? `nullif((object -> ${pointerTo(key)})::VARCHAR, 'null')` : text,
    type: 'VARCHAR',
    isLoose: type === undefined,
    number: {sql: numberSql(text, job.na), type: 'DOUBLE'},
    // Anything else counts as a list of no numbers, which no vector is.
    list: {sql: `CASE WHEN ${text} IS NOT NULL THEN coalesce(try(${text}::DOUBLE[]), []) END`, type: 'DOUBLE[]'},
  }
}

/** Why a record is bad: null for none, '' for no object, and else the key of a cell that copying through would lose. */
function lossSql(columns: JsonColumn[], indices: Map<number, number>, {plan}: TypedJob): string {
  const rounded = [...indices]
    .filter(([position]) => plan.carriesTypes && columns[position].type === 'BIGINT[]')
    .map(
      ([position, index]) => `WHEN regexp_matches(cells[${index + 1}], '[.eE]') THEN ${sqlText(columns[position].key)}`,
    )
  return `CASE WHEN object IS NULL THEN '' ${rounded.join(' ')} END`
}

function complaintOf(key: string): Complaint {
  if (key === '') return NO_OBJECT
  return {
    code: 'bad-cell',
    column: key,
    text: `column ${shown(key)} holds fractions, but in the first rows its lists hold whole numbers.`,
    cure: 'Write CSV, or write a number in its first row with a point, as in 1.0.',
  }
}

export async function parseJsonLines(piece: JsonPiece, job: TypedJob): Promise<ParsedBlock> {
  const {columns} = piece
  const {bytes, start} = textOf(piece)
  const lines = linesOf(bytes)
  const [end, tooLong] = [start + bytes.length, lines.findIndex(({length}) => length > MAX_RECORD_BYTES)]
  if (tooLong >= 0) return {...blockOf(job, [], start, end, lines.length), fault: {...TOO_LONG, lineOffset: tooLong}}

  const indices = new Map<number, number>()
  const selection = selectionFor(job, columns.length, (position) => {
    if (!indices.has(position)) indices.set(position, indices.size)
    return columnSql(columns[position], indices.get(position) as number, job)
  })
  const expressions: Expression[] = [
    ...selection.expressions,
    {sql: 'line_offset::DOUBLE', type: 'DOUBLE'},
    {sql: lossSql(columns, indices, job), type: 'VARCHAR'},
  ]
  const pointers = [...indices.keys()].map((position) => pointerTo(columns[position].key))
  const cells = pointers.length > 0 ? `json_extract_string(object, [${pointers.join()}])` : 'NULL'
  const sql = `SELECT ${expressions.map(({sql}) => sql).join()} FROM (SELECT *, ${cells} AS cells FROM ${OBJECTS_SQL})`

  const rowsOf = (batch: Batch): TypedRows => {
    const rows = typedRowsOf(batch, selection, job)
    const [offsets, losses] = batch.columns.slice(-2) as [Numbers, Texts]
    for (let row = 0; row < rows.rowCount; row++) {
      const key = textAt(losses, row)
      if (key !== undefined) (rows.complaints ??= new Map()).set(row, complaintOf(key))
    }
    const lineOffsetOf = (row: number): number => offsets.values[row]
    const textOf = (row: number, slot: number): string =>
      shownCell(lines[lineOffsetOf(row)], columns[job.positions[job.plan.fields[slot].column]]?.key)
    return {...rows, origin: {lineOffsetOf, textOf}}
  }
  const database = await readingDatabase()
  return database.withBatches({sql, types: expressions.map(({type}) => type), blob: asUtf8(bytes)}, (batches) => {
    const stretches = batches.map((batch) => ({rows: rowsOf(batch), from: 0, to: batch.rowCount}))
    return blockOf(job, stretches, start, end, lines.length)
  })
}

/** For the message about a bad cell. */
function shownCell(line: Buffer, key = ''): string {
  // Python writes these three without quotes.
  const quoted = line.toString().replace(/(?<=[:,[]\s*)(NaN|-?Infinity)(?=\s*[,\]}])/g, '"$1"')
  try {
    const value: unknown = JSON.parse(quoted)[key] ?? ''
    return typeof value === 'string' ? value : JSON.stringify(value)
  } catch {
    return line.toString().trim()
  }
}
