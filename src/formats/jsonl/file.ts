// JSON Lines: an object on each line. The keys of the first rows are the columns.
import {countOf} from '../../core/terminal-text.ts'
import {ByteQueue} from '../byte-queue.ts'
import type {ByteSource} from '../bytes.ts'
import {typedMissingTexts} from '../columnar.ts'
import {lineAt} from '../csv/lines.ts'
import {readingDatabase} from '../duckdb/reader.ts'
import {BrokenStream, errorAt, fileError} from '../faults.ts'
import type {HeadRow} from '../head.ts'
import {HEAD_ROW_COUNT, MAX_COLUMN_COUNT, MAX_RECORD_BYTES} from '../limits.ts'
import {MissingCells} from '../missing.ts'
import {blockBytesOf, type Cut, type FileContext, type TableFile} from '../table-file.ts'
import {asUtf8, type JsonPiece, linesOf, NO_OBJECT, TOO_LONG} from './parse.ts'
import {type JsonColumn, OBJECTS_SQL} from './query.ts'

/** How long rows may wait in a pipe that is read once. */
const PATIENCE_MS = 100
const MOST_HEAD_BYTES = 2 * MAX_RECORD_BYTES
const USUAL_COMPRESSION_RATIO = 5

/** The length of the whole lines at the front of the queue's first `length` bytes. */
const wholeLineBytes = (queue: ByteQueue, text: Buffer): number =>
  queue.hasEnded && !queue.failure && text.length === queue.length ? text.length : text.lastIndexOf(10) + 1

async function firstLines(source: ByteSource): Promise<{bytes: Buffer; isAll: boolean}> {
  const queue = new ByteQueue(source.chunks())
  try {
    for (let length = 1 << 18; ; length *= 2) {
      const isFilled = await queue.fill(length + 1, source.isLive ? PATIENCE_MS : undefined)
      const text = queue.peek(length)
      const lines = linesOf(text.subarray(0, wholeLineBytes(queue, text)))
      const isLast = queue.hasEnded && queue.length <= length
      if (!isFilled && lines.length === 0) length /= 2
      else if (!isFilled || isLast || lines.length >= HEAD_ROW_COUNT || length >= MOST_HEAD_BYTES) {
        if (lines.length === 0) throw queue.failure ?? new BrokenStream(TOO_LONG)
        return {bytes: Buffer.concat(lines.slice(0, HEAD_ROW_COUNT)), isAll: isLast && lines.length <= HEAD_ROW_COUNT}
      }
    }
  } catch (error) {
    throw error instanceof BrokenStream ? errorAt(source.path, 1, error.complaint) : error
  } finally {
    queue.close()
  }
}

async function* piecesOfStream(
  source: ByteSource,
  columns: JsonColumn[],
  dataStart: number,
  cut: Cut,
): AsyncGenerator<JsonPiece> {
  const queue = new ByteQueue(source.chunks(true))
  try {
    await queue.fill(dataStart)
    queue.drop(dataStart)
    for (let start = dataStart, leastBytes = 0; !queue.hasEnded || queue.length > 0 || queue.failure; ) {
      // Where the size is unknown, blocks grow with what has come so far.
      const totalBytes = Number.isFinite(cut.totalBytes) ? cut.totalBytes : Math.max(start, 1 << 18)
      const length = Math.max(leastBytes, blockBytesOf({...cut, totalBytes}))
      const isFilled = await queue.fill(length + 1, source.isLive ? PATIENCE_MS : undefined)
      const text = queue.peek(length)
      const sizeBytes = wholeLineBytes(queue, text)
      if (sizeBytes > 0) {
        queue.drop(sizeBytes)
        const limit = start + sizeBytes
        yield {
          format: 'jsonl',
          blockCount: 1,
          columns,
          text: text.subarray(0, sizeBytes),
          start,
          limit,
          dataStart,
          sizeBytes,
        }
        ;[start, leastBytes] = [limit, 0]
      } else if (queue.failure && queue.length <= length) throw queue.failure
      else if (text.length > MAX_RECORD_BYTES) throw new BrokenStream(TOO_LONG)
      else if (isFilled) leastBytes = 2 * length
      else await queue.fill(queue.length + 1)
    }
  } finally {
    queue.close()
  }
}

const NUMBER = /^(-?(\d|Infinity)|NaN)/

/** DuckDB's name for the type of a value, given as JSON. None for a number, whose first rows say too little. */
function typeOf(json: string): string | undefined {
  if (NUMBER.test(json)) return undefined
  if (json[0] === '"') return 'VARCHAR'
  if (json === 'true' || json === 'false') return 'BOOLEAN'
  if (!/^\[[^"[{tr]*\]$/.test(json.replaceAll('Infinity', '1.0'))) return 'JSON'
  return /[.eEN]|Inf|\d{20}/.test(json) ? 'DOUBLE[]' : 'BIGINT[]'
}

function commonType(cells: readonly string[]): string | undefined {
  const types = new Set(cells.map(typeOf))
  if (types.has('DOUBLE[]') || types.has('JSON')) types.delete('BIGINT[]')
  if (types.has('JSON')) return 'JSON'
  return types.size === 1 ? [...types][0] : undefined
}

function headCellOf(json: string | undefined, missing: MissingCells): HeadRow[number] {
  if (json === undefined) return Number.NaN
  const numberOf = (text: string): number => (missing.numbers.includes(Number(text)) ? Number.NaN : Number(text))
  const type = typeOf(json)
  if (type === undefined) return numberOf(json)
  if (type.endsWith('[]')) return json === '[]' ? [] : json.slice(1, -1).split(',').map(numberOf)
  const text: string = type === 'VARCHAR' ? JSON.parse(json) : json
  return missing.hasText(text) ? Number.NaN : text
}

/** Spark leaves out the keys of nulls, so a later file has the first one's columns even where its first rows lack them. */
function withEarlier(keys: string[], earlier: readonly string[] = []): string[] {
  const folded = (name: string): string =>
    name
      .normalize()
      .toLowerCase()
      .replace(/[\s_]+/g, '')
  const own = new Set(keys.map(folded))
  const lacking = earlier.filter((name) => !own.has(folded(name)))
  return lacking.length < earlier.length ? [...keys, ...lacking] : keys
}

export async function openJsonLines(source: ByteSource, context: FileContext): Promise<TableFile> {
  const {path, seekable, stored, compression} = source
  const {format} = context
  const [{bytes, isAll}, database] = await Promise.all([firstLines(source), readingDatabase()])
  const dataStart = bytes.toString('hex', 0, 3) === 'efbbbf' ? 3 : 0
  const lines = await database.rows<{keys: string[] | null; cells: string[]}>(
    `SELECT json_keys(object) AS keys, json_extract(object, '$.*')::VARCHAR[] AS cells FROM ${OBJECTS_SQL}`,
    asUtf8(bytes.subarray(dataStart)),
  )
  const objects = lines.flatMap(({keys, cells}) => {
    const present = keys?.map((key, at) => [key, cells[at] === 'null' ? undefined : (cells[at] ?? undefined)] as const)
    return present ? new Map(present) : []
  })
  const keys = new Set<string>()
  for (const object of objects) for (const key of object.keys()) keys.add(key)
  if (keys.size === 0) throw errorAt(path, 1, NO_OBJECT)
  if (keys.size > MAX_COLUMN_COUNT) {
    throw fileError(path, 'limit', `has more than the limit of ${countOf(MAX_COLUMN_COUNT, 'column')}.`, 'Save fewer.')
  }
  const names = withEarlier([...keys], context.earlier?.names)
  const columns = names.map((key) => ({key, type: commonType(objects.flatMap((object) => object.get(key) ?? []))}))
  const missing = new MissingCells(typedMissingTexts(format.na))
  const guessedBytes = stored ? stored.sizeBytes * (compression ? USUAL_COMPRESSION_RATIO : 1) : Infinity
  const sizeBytes = isAll ? bytes.length : Math.max(guessedBytes, bytes.length)
  return {
    path,
    format: {format: 'jsonl', compression},
    names,
    columnCount: names.length,
    declared: columns.map(({type}) => ({type})),
    head: objects.map((object) => names.map((key) => headCellOf(object.get(key), missing))),
    estimatedRowCount: Math.round((objects.length * sizeBytes) / bytes.length),
    sizeBytes,
    async *pieces(cut): AsyncGenerator<JsonPiece> {
      if (!seekable) return yield* piecesOfStream(source, columns, dataStart, cut)
      const sizeBytes = blockBytesOf(cut)
      for (let start = dataStart; start < seekable.sizeBytes; start += sizeBytes) {
        const limit = Math.min(start + sizeBytes, seekable.sizeBytes)
        yield {format: 'jsonl', blockCount: 1, columns, text: seekable, start, limit, dataStart, sizeBytes}
      }
    },
    lineAt: (start) => (start <= dataStart ? 1 : lineAt(source.chunks(), start)),
  }
}
