// --init FILE: k rows of the chosen columns, or gpumine's own centroids or model.
import {createReadStream} from 'node:fs'
import {stat} from 'node:fs/promises'
import {buffer} from 'node:stream/consumers'
import {refuseFlag, UserError} from '../../core/errors.ts'
import {Run} from '../../core/run.ts'
import {countOf} from '../../core/terminal-text.ts'
import {checkDocument, parseDocument} from '../../output/model-file.ts'
import {formatOfPath} from '../../output/table-file.ts'
import {chooseFeatures, namesAt, wholeColumns} from '../../table/columns.ts'
import {exactNumberField} from '../../table/exact.ts'
import {openSource} from '../../table/open.ts'
import {parseRecords, readText, type Records} from '../../table/records.ts'
import {nested} from './matrices.ts'
import {KMEANS_MODEL} from './model-file.ts'
import {isSafetensors, readSafetensors} from './safetensors.ts'
import {type KMeansModel, MAX_MODEL_VALUES} from './types.ts'

/** Where each feature lies among the columns of gpumine's own output: by name if all are there, or else by position. */
function positionsIn(own: readonly string[], names: readonly string[], file: string): number[] {
  if (names.every((name) => own.includes(name))) return names.map((name) => own.indexOf(name))
  return byPosition(own.length, names, file)
}

function byPosition(width: number, names: readonly string[], file: string): number[] {
  if (width === names.length) return [...names.keys()]
  throw new UserError(
    `${file} has ${countOf(width, 'value')} a centroid, but the job clusters ${countOf(names.length, 'column')}.`,
    {
      code: 'bad-init',
      file,
      cure: 'Give one value for each chosen column, or choose the columns with --columns.',
    },
  )
}

const startsAsOwn = ([first, second]: readonly string[]): boolean => first === 'cluster' && second === 'size'

/** A header that puts a chosen column's name in another place shows that matching by position is not what was meant. */
function warnOfOrder(header: readonly string[], names: readonly string[], file: string, run: Run): void {
  const misplaced = header.findIndex((name, position) => name !== names[position] && names.includes(name))
  if (misplaced < 0) return
  run.warn(
    'init-order',
    `${file} is matched by position, so its column "${header[misplaced]}" starts "${names[misplaced]}". ` +
      'Put its columns in the order of the chosen ones, or give that order with --columns.',
  )
}

/** A table of starting centroids, whatever its format. */
interface StartTable {
  names: string[]
  hasHeader: boolean
  /** NaN where a cell is no number. */
  rows: number[][]
  /** The cells as typed, if the file is text. */
  records?: Records['rows']
}

/** Parquet, .npy and .npz are known by their first bytes. JSON Lines starts as a model does, so it needs its name. */
async function isTyped(file: string): Promise<boolean> {
  const found = file === '-' ? undefined : await stat(file).catch(() => undefined)
  if (!found?.isFile()) return found?.isDirectory() ?? false
  const start = await buffer(createReadStream(file, {end: 3})).catch(() => Buffer.alloc(0))
  return ['PAR1', '\x93NUM', 'PK\x03\x04'].includes(start.toString('latin1')) || formatOfPath(file) === 'jsonl'
}

// What the readers would remark on is about data, not about this file, so they get a run of their own.
async function readTyped(file: string): Promise<StartTable> {
  const source = await openSource(file, {}, new Run(), {reads: 'once', threads: 1})
  try {
    const {schema} = source
    const isOwn = startsAsOwn(schema.columns.map(({name}) => name))
    const columns = isOwn
      ? wholeColumns(schema)
      : chooseFeatures(schema, {}, {reserved: [], kinds: ['number']}, new Run())
    const pieces: number[][][] = []
    let valueCount = 0
    const blocks = source.read({fields: columns.map(exactNumberField), fixedNarrowing: true}, {exact: 'strict'})
    for await (const {rowCount, cells, values = cells} of blocks) {
      valueCount += rowCount * columns.length
      if (valueCount > 3 * MAX_MODEL_VALUES)
        refuseFlag(`${file} is too large to be centroids.`, 'Check that it is the right file.')
      pieces.push(nested(values.subarray(0, rowCount * columns.length), columns.length))
    }
    return {names: namesAt(schema, columns), hasHeader: schema.hasHeader, rows: pieces.flat()}
  } finally {
    await source.close()
  }
}

async function readStart(file: string): Promise<KMeansModel | StartTable> {
  if (isSafetensors(file)) return checkDocument(await readSafetensors(file), file, KMEANS_MODEL)
  if (await isTyped(file)) return readTyped(file)
  const text = await readText(file).catch((error) => {
    if (!(error instanceof UserError) || error.line !== undefined) throw error
    const cure = '--init takes kmeans++, random, or a file of centroids.'
    throw new UserError(`--init: ${error.message}`, {code: error.code, file, cure})
  })
  if (/^\s*\{/.test(text)) return parseDocument(text, file, KMEANS_MODEL)
  const {names, hasHeader, rows, numberOf} = await parseRecords(text, file, {}, new Run())
  return {names, hasHeader, rows: rows.map(({cells}) => cells.map(numberOf)), records: rows}
}

function isOwnTable({names: header, hasHeader, rows, records}: StartTable, names: readonly string[]): boolean {
  if (startsAsOwn(header)) return !(startsAsOwn(names) && header.length === names.length)
  // As .npy, gpumine's centroids have no header.
  return !hasHeader && !records && header.length === names.length + 2 && rows.every(([cluster], row) => cluster === row)
}

/** In the file's own units. */
export async function readStartFile(
  file: string,
  names: readonly string[],
  k: number | undefined,
  run: Run,
): Promise<number[][]> {
  const start = await readStart(file)
  if ('centroids' in start) {
    const positions = positionsIn(start.columns, names, file)
    return start.centroids.map((centroid) => positions.map((position) => centroid[position]))
  }

  const {rows, records, hasHeader} = start
  const isOwn = isOwnTable(start, names)
  const positions = isOwn
    ? positionsIn(start.names.slice(2), names, file).map((position) => position + 2)
    : byPosition(start.names.length, names, file)
  if (!isOwn && hasHeader) warnOfOrder(start.names, names, file, run)
  const order = [...rows.keys()]
  if (isOwn) order.sort((left, right) => rows[left][0] - rows[right][0])
  // A header of numbers, such as 1,5,6, looks like a centroid.
  else if (rows.length - 1 === k && records?.[0].cells.join() === names.join()) order.shift()

  return order.map((row) =>
    positions.map((position) => {
      if (Number.isFinite(rows[row][position])) return rows[row][position]
      const {line, cells} = records?.[row] ?? {}
      const column = start.names[position]
      const place = line === undefined ? `${file}, row ${row + 1}` : `${file}:${line}`
      const fault = cells ? `holds "${cells[position]}", which is not a finite number` : 'holds no finite number'
      const cure = 'Correct the cell. A starting centroid cannot have gaps.'
      throw new UserError(`${place}: column "${column}" ${fault}.`, {code: 'bad-init', file, line, column, cure})
    }),
  )
}
