// The inputs that a program passes as values: a matrix, arrays of rows or records, and streams of bytes, rows or records.
import {Readable} from 'node:stream'
import {UserError} from '../core/errors.ts'
import type {Matrix} from '../core/table.ts'

/** Either rows of numbers, or bytes in a format that files have too. `name` stands for the path in messages. */
export type Values = {matrix: Matrix} | {name: string; stream: Readable}

const CHUNK_LENGTH = 1 << 16

const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null
const isList = (value: unknown): value is ArrayLike<unknown> =>
  Array.isArray(value) || (ArrayBuffer.isView(value) && 'length' in value)

function described(value: unknown): string {
  if (!isObject(value)) return value === null || value === undefined ? String(value) : `a ${typeof value}`
  return `an object (${Object.prototype.toString.call(value).slice('[object '.length, -1)})`
}

function refuse(text: string): never {
  throw new UserError(text, {
    cure: 'Give paths, {values, columnCount}, an array of rows or of records, or a stream of bytes, rows or records.',
  })
}

function refuseRagged(index: number, length: number, width: number): never {
  const text = `Row ${index + 1} of the input has ${length} cells, but the first has ${width}.`
  throw new UserError(text, {code: 'bad-row', line: index + 1, cure: 'Give every row the same length.'})
}

/** Undefined where a cell is no number. */
function matrixOf(rows: readonly ArrayLike<unknown>[]): Matrix | undefined {
  const columnCount = rows[0].length
  const values = new (rows.every((row) => row instanceof Float32Array) ? Float32Array : Float64Array)(
    rows.length * columnCount,
  )
  for (const [index, row] of rows.entries()) {
    if (row.length !== columnCount) refuseRagged(index, row.length, columnCount)
    for (let column = 0; column < columnCount; column++) {
      const cell = row[column] ?? Number.NaN
      if (typeof cell !== 'number') return undefined
      values[index * columnCount + column] = cell
    }
  }
  return {values, columnCount}
}

/** As JSON.stringify, but a BigInt keeps its digits, a typed array is a list, and Infinity is no missing cell. */
function jsonOf(value: unknown): string {
  if (typeof value === 'bigint' || (typeof value === 'number' && !Number.isNaN(value))) return String(value)
  if (isList(value)) return `[${Array.from(value, jsonOf).join()}]`
  if (!isObject(value) || 'toJSON' in value) return JSON.stringify(value) ?? 'null'
  return `{${Object.entries(value)
    .map(([key, item]) => `${JSON.stringify(key)}:${jsonOf(item)}`)
    .join()}}`
}

/** Spells rows and records as JSON Lines, whose rules they so follow. A row's columns are named 1, 2, … */
function lineWriter(): (item: unknown) => string {
  let [index, width] = [-1, 0]
  return (item) => {
    index++
    if (!isObject(item)) refuse(`Item ${index + 1} of the input is ${described(item)}, not a row or a record.`)
    if (!isList(item)) return `${jsonOf(item instanceof Map ? Object.fromEntries(item) : {...item})}\n`
    width ||= item.length
    if (item.length !== width) refuseRagged(index, item.length, width)
    return `{${Array.from(item, (cell, column) => `"${column + 1}":${jsonOf(cell)}`).join()}}\n`
  }
}

function* bytesOfItems(items: Iterable<unknown>): Generator<Buffer> {
  const lineOf = lineWriter()
  let text = ''
  for (const item of items) {
    text += lineOf(item)
    if (text.length < CHUNK_LENGTH) continue
    yield Buffer.from(text)
    text = ''
  }
  yield Buffer.from(text)
}

async function* bytesOfStream(items: AsyncIterable<unknown>): AsyncGenerator<Buffer> {
  const lineOf = lineWriter()
  for await (const item of items)
    yield typeof item === 'string' || item instanceof Uint8Array ? Buffer.from(item) : Buffer.from(lineOf(item))
}

/** For any input but paths. */
export function valuesOf(input: unknown): Values {
  const streamOf = (name: string, bytes: Iterable<Buffer> | AsyncIterable<Buffer>): Values => ({
    name,
    stream: Readable.from(bytes, {objectMode: false}),
  })
  if (!isObject(input)) refuse(`The input is ${described(input)}, not a table.`)
  if (input instanceof Uint8Array)
    return streamOf('buffer', [Buffer.from(input.buffer, input.byteOffset, input.length)])
  if (Symbol.asyncIterator in input) return streamOf('stream', bytesOfStream(input as AsyncIterable<unknown>))
  if (Symbol.iterator in input) {
    const matrix = Array.isArray(input) && input.every(isList) ? matrixOf(input) : undefined
    return matrix ? {matrix} : streamOf('records', bytesOfItems(input as Iterable<unknown>))
  }
  if ('columnCount' in input || 'values' in input) return {matrix: input as Matrix}
  refuse(`The input is ${described(input)}, not a table.`)
}
