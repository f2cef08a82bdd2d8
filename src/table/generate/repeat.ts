// Writes templates over and over, on threads where that pays, until the file is as large as was asked.
import {availableParallelism} from 'node:os'
import {setImmediate as nextTurn} from 'node:timers/promises'
import {discard} from '../../core/discard.ts'
import {UserError} from '../../core/errors.ts'
import type {Run, RunOptions} from '../../core/run.ts'
import {ThreadPool} from '../../core/thread-pool.ts'
import {formatOfPath, withCsvOutput} from '../../output/table-file.ts'
import {type RowsTask, type Templates, writeRows} from './rows.ts'

export interface GenerateOptions extends RunOptions {
  rows?: number
  /** In place of `rows`: the fewest rows that bring the text to this many bytes. */
  sizeBytes?: number
  seed?: number
  /** Stdout by default. A name that ends in .gz is compressed. */
  output?: string
  threads?: number
}

export interface Recipe extends Pick<RowsTask, 'spreads' | 'drawsTemplates'> {
  header: string
  templates: Templates[]
}

const TASK_CELL_COUNT = 1 << 18
const USUAL_CELL_BYTES = 9
const TASKS_PER_THREAD = 4

export function checkGenerateOptions({rows, sizeBytes, output = '-'}: GenerateOptions): void {
  if ((rows === undefined) === (sizeBytes === undefined)) {
    throw new UserError('Say how much to generate, in one way.', {
      code: 'bad-flag',
      cure: 'Give --rows N or --size SIZE.',
    })
  }
  if ((formatOfPath(output) ?? 'csv') !== 'csv') {
    throw new UserError(`generate writes CSV, but ${output} is named for another format.`, {
      code: 'bad-flag',
      cure: `Pipe it on: gpumine generate ... | gpumine convert --output ${output}`,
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

export async function writeRepeated(recipe: Recipe, options: GenerateOptions, run: Run): Promise<void> {
  const {rows = Infinity, sizeBytes = Infinity, seed = 0, output = '-', threads = availableParallelism()} = options
  const cellCount = Math.min(rows * recipe.spreads.length, sizeBytes / USUAL_CELL_BYTES)
  const threadCount = Math.min(threads, 32, Math.floor(cellCount / TASK_CELL_COUNT / TASKS_PER_THREAD))
  await withCsvOutput(output, async (write) => {
    const pool = threadCount > 1 ? new ThreadPool<RowsTask, Uint8Array>('generate-thread.js', threadCount) : undefined
    const tasks = tasksOf(recipe, seed, rows)
    const queue: {task: RowsTask; text: Promise<Uint8Array>}[] = []
    const issue = (): void => {
      const {value: task} = tasks.next()
      if (!task) return
      const text = pool?.run(task) ?? nextTurn().then(() => writeRows(task))
      text.catch(() => {})
      queue.push({task, text})
    }
    try {
      for (let count = 0; count < (pool ? 2 * pool.size : 1); count++) issue()
      await write(recipe.header)
      let doneBytes = Buffer.byteLength(recipe.header)
      for (let next = queue.shift(); next; next = queue.shift()) {
        const text = await next.text
        run.signal.throwIfAborted()
        if (doneBytes + text.length >= sizeBytes)
          return await write(text.subarray(0, recordEnd(text, sizeBytes - doneBytes)))
        issue()
        doneBytes += text.length
        await write(text)
        discard(text.buffer)
        const byRows = {done: next.task.firstRow + next.task.rowCount, total: rows, unit: 'rows'}
        run.progress({
          stage: 'writing',
          ...(Number.isFinite(rows) ? byRows : {done: doneBytes, total: sizeBytes, unit: 'bytes'}),
        })
      }
    } finally {
      await pool?.close()
    }
  })
}
