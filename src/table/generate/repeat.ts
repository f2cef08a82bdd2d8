// Writes templates over and over, on threads where that pays, until the file is as large as was asked.
import {availableParallelism} from 'node:os'
import {discard} from '../../core/discard.ts'
import {UserError} from '../../core/errors.ts'
import type {Run, RunOptions} from '../../core/run.ts'
import {ThreadPool} from '../../core/thread-pool.ts'
import {pipelined} from '../../core/waiting.ts'
import {recordsOfLines} from '../../formats/writing/cells.ts'
import {withTableOutput} from '../../formats/writing/table-output.ts'
import type {OutputColumn, RowPiece} from '../../formats/writing/types.ts'
import {csvLine} from '../../output/csv.ts'
import {type RowsTask, type Templates, writeRows} from './rows.ts'

export interface GenerateOptions extends RunOptions {
  rows?: number
  /** In place of `rows`: the fewest rows that bring the text to this many bytes. */
  sizeBytes?: number
  seed?: number
  /** Stdout by default. Its ending says the format. */
  output?: string
  threads?: number
}

export interface Recipe extends Pick<RowsTask, 'spreads' | 'drawsTemplates'> {
  columns: OutputColumn[]
  hasHeader: boolean
  templates: Templates[]
}

const TASK_CELL_COUNT = 1 << 18
const USUAL_CELL_BYTES = 9
const TASKS_PER_THREAD = 4

export function checkGenerateOptions({rows, sizeBytes}: GenerateOptions): void {
  if ((rows === undefined) === (sizeBytes === undefined)) {
    throw new UserError('Say how much to generate, in one way.', {
      code: 'bad-flag',
      cure: 'Give --rows N or --size SIZE.',
    })
  }
}

function* tasksOf({templates: all, spreads, drawsTemplates}: Recipe, seed: number, rows: number): Generator<RowsTask> {
  const usualRowCount = Math.ceil(TASK_CELL_COUNT / spreads.length)
  const repeats = all.length === 1 ? Math.ceil(usualRowCount / all[0].rowCount) : 1
  for (let firstRow = 0, turn = 0; firstRow < rows; turn++) {
    const templates = all[turn % all.length]
    const rowCount = Math.min(rows - firstRow, drawsTemplates ? usualRowCount : repeats * templates.rowCount)
    yield {templates, spreads, seed, firstRow, rowCount, drawsTemplates}
    firstRow += rowCount
  }
}

/** The end of the first record that reaches `length`. */
function recordEnd(text: Uint8Array, length: number): number {
  for (let at = 0, isQuoted = false; at < text.length; at++) {
    if (text[at] === 34) isQuoted = !isQuoted
    else if (text[at] === 10 && !isQuoted && at + 1 >= length) return at + 1
  }
  return text.length
}

/** The rows as lines of CSV, which are freed once the next are asked for. */
async function* linesOf(
  recipe: Recipe,
  headerBytes: number,
  options: GenerateOptions,
  run: Run,
): AsyncGenerator<Uint8Array> {
  const {rows = Infinity, sizeBytes = Infinity, seed = 0, threads = availableParallelism()} = options
  const cellCount = Math.min(rows * recipe.spreads.length, sizeBytes / USUAL_CELL_BYTES)
  const threadCount = Math.min(threads, 32, Math.floor(cellCount / TASK_CELL_COUNT / TASKS_PER_THREAD))
  const pool = threadCount > 1 ? new ThreadPool<RowsTask, Uint8Array>('generate-thread.js', threadCount) : undefined
  const make = async (task: RowsTask): Promise<{text: Uint8Array; endRow: number}> => ({
    text: await (pool?.run(task) ?? writeRows(task)),
    endRow: task.firstRow + task.rowCount,
  })
  let doneBytes = headerBytes
  try {
    for await (const {text, endRow} of pipelined(
      tasksOf(recipe, seed, rows),
      pool ? 2 * pool.size : 1,
      run.signal,
      make,
    )) {
      if (doneBytes + text.length >= sizeBytes) return yield text.subarray(0, recordEnd(text, sizeBytes - doneBytes))
      doneBytes += text.length
      yield text
      discard(text.buffer)
      const byRows = {done: endRow, total: rows, unit: 'rows'}
      run.progress({
        stage: 'writing',
        ...(Number.isFinite(rows) ? byRows : {done: doneBytes, total: sizeBytes, unit: 'bytes'}),
      })
    }
  } finally {
    await pool?.close()
  }
}

export function writeRepeated(recipe: Recipe, options: GenerateOptions, run: Run): Promise<void> {
  const {columns, hasHeader} = recipe
  const header = hasHeader ? csvLine(columns.map(({name}) => name)) : ''
  const lines = linesOf(recipe, Buffer.byteLength(header), options, run)
  async function* pieces(): AsyncGenerator<RowPiece> {
    for await (const text of lines) {
      const carried = recordsOfLines(text)
      yield {recordCount: carried.ends.length, dropped: new Uint32Array(), carried, values: []}
    }
  }
  return withTableOutput(options.output ?? '-', options, (output) =>
    output.format === 'csv'
      ? output.writeCsv(header, lines, run)
      : output.write({carried: columns, results: [], hasHeader}, pieces(), run),
  )
}
