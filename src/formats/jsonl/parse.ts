// Turns whole lines of JSON into a block. DuckDB parses them, as JSON.parse would round a 64-bit ID.
import {isUtf8} from 'node:buffer'
import type {ParsedBlock} from '../block-builder.ts'
import {blockOf, type TypedJob, type TypedRows} from '../columnar.ts'
import {type DiskFile, readBytes} from '../disk.ts'
import {readingDatabase} from '../duckdb/reader.ts'
import {typedRowsOf} from '../duckdb/selection.ts'
import type {Batch} from '../duckdb/vectors.ts'
import {type Complaint, type Remark, shown} from '../faults.ts'
import {MAX_RECORD_BYTES} from '../limits.ts'
import {MissingCells} from '../missing.ts'
import {type Numbers, type Texts, textAt} from '../typed-columns.ts'
import {type JsonColumn, linesQuery} from './query.ts'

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

/** Undefined for a line that only DuckDB takes for JSON. Python writes NaN and Infinity without quotes. */
function objectOf(line: Buffer): Record<string, unknown> | undefined {
  const quote = (token: string): string => (token[0] === '"' ? token : `"${token}"`)
  const text = line.toString()
  try {
    return JSON.parse(/NaN|Infinity/.test(text) ? text.replace(/"(?:[^"\\]|\\.)*"|NaN|-?Infinity/g, quote) : text)
  } catch {
    return undefined
  }
}

function textOfKey(object: Record<string, unknown> | undefined, key: string): string {
  const value = object && Object.hasOwn(object, key) ? (object[key] ?? '') : ''
  return typeof value === 'string' ? value : typeof value === 'number' ? String(value) : JSON.stringify(value)
}

const fractionsIn = (column: string): Complaint => ({
  code: 'bad-cell',
  column,
  text: `column ${shown(column)} holds fractions, but in the first rows its lists hold whole numbers.`,
  cure: 'Write CSV, or write a number in its first row with a point, as in 1.0.',
})

const lateKey = (key: string): Remark => ({
  code: 'columns-ignored',
  isWarning: true,
  text: `left out the key ${shown(key)}, which the first rows lack. To keep it, add it to the first row, as null.`,
})

/** DuckDB gives a null both for a missing cell and for one that is no number, so such a row is looked at again. */
function judgeGaps(rows: TypedRows, keys: string[], lineOf: (row: number) => Buffer, job: TypedJob): void {
  const missing = new MissingCells(job.na)
  const numbers = [...rows.fields.entries()].filter((entry): entry is [number, Numbers] => entry[1].kind === 'numbers')
  const suspects = new Set<number>()
  for (const [, {values, start, step}] of numbers)
    for (let row = 0; row < rows.rowCount; row++) if (Number.isNaN(values[start + row * step])) suspects.add(row)
  for (const row of suspects) {
    if (rows.complaints?.has(row)) continue
    const object = objectOf(lineOf(row))
    if (!object) (rows.complaints ??= new Map()).set(row, NO_OBJECT)
    for (const [slot, {values, start, step}] of numbers) {
      if (!Number.isNaN(values[start + row * step])) continue
      const [list, place] = [object?.[keys[slot]], job.places.get(job.plan.fields[slot].column)]
      const text =
        place && Array.isArray(list) ? textOfKey({item: list[place.index]}, 'item') : textOfKey(object, keys[slot])
      if (text !== '' && text !== 'NaN' && !missing.hasText(text.trim())) values[start + row * step] = Infinity
    }
  }
}

export async function parseJsonLines(piece: JsonPiece, job: TypedJob): Promise<ParsedBlock> {
  const {columns} = piece
  const {bytes, start} = textOf(piece)
  const lines = linesOf(bytes)
  const [end, tooLong] = [start + bytes.length, lines.findIndex(({length}) => length > MAX_RECORD_BYTES)]
  if (tooLong >= 0) return {...blockOf(job, [], start, end, lines.length), fault: {...TOO_LONG, lineOffset: tooLong}}

  const {query, selection} = linesQuery(columns, job)
  const keys = job.plan.fields.map(({column}) => columns[job.positions[column]]?.key)
  const remarks: Remark[] = []
  const rowsOf = (batch: Batch): TypedRows => {
    const rows = typedRowsOf(batch, selection, job)
    const [offsets, losses, strayKeys] = batch.columns.slice(-3) as [Numbers, Texts, Texts]
    for (let row = 0; row < rows.rowCount; row++) {
      const key = textAt(losses, row)
      if (key !== undefined) (rows.complaints ??= new Map()).set(row, key === '' ? NO_OBJECT : fractionsIn(key))
      const stray = remarks.length === 0 ? textAt(strayKeys, row) : undefined
      if (stray !== undefined) remarks.push({...lateKey(stray), lineOffset: offsets.values[row]})
    }
    const lineOffsetOf = (row: number): number => offsets.values[row]
    const lineOf = (row: number): Buffer => lines[lineOffsetOf(row)]
    judgeGaps(rows, keys, lineOf, job)
    return {...rows, origin: {lineOffsetOf, textOf: (row, slot) => textOfKey(objectOf(lineOf(row)), keys[slot])}}
  }
  const database = await readingDatabase()
  return database.withBatches({...query, blob: asUtf8(bytes)}, (batches) => {
    const stretches = batches.map((batch) => ({rows: rowsOf(batch), from: 0, to: batch.rowCount}))
    const block = blockOf(job, stretches, start, end, lines.length)
    return {...block, remarks: [...block.remarks, ...remarks]}
  })
}
