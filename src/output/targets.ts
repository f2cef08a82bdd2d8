// Where the library's functions put what they make. Each file is opened before the job, so a wrong path costs no work.
import {UserError} from '../core/errors.ts'
import type {MappedBlock} from '../core/fleet.ts'
import {serializeDocument} from './model-file.ts'
import {type Write, withOptionalOutput} from './sink.ts'

export interface ReportOptions {
  /** Write an HTML report with pictures to this path. */
  report?: string
}

/** A path, or a function that takes the text in pieces. A piece of CSV is whole records. */
export type Target = string | Write

/** Takes a table's cells in pieces, the first of which starts with the header. */
export type ShowRows = (rows: string[][], areNumeric: boolean[]) => Promise<void>

/** A path, whose ending says the format, or a function that takes CSV. A terminal takes the cells in its place. */
export type TableTarget = string | (Write & {showRows?: ShowRows})

export function withTarget<Result>(
  target: Target | undefined,
  produce: (write: Write | undefined) => Promise<Result>,
): Promise<Result> {
  return typeof target === 'function' ? produce(target) : withOptionalOutput(target, produce)
}

export function savingModel<Result extends {model: object}>(
  target: Target | undefined,
  train: () => Promise<Result>,
): Promise<Result> {
  return withTarget(target, async (write) => {
    const result = await train()
    await write?.(serializeDocument(result.model))
    return result
  })
}

/** Runs a job and, if a report is wanted, draws its result. `draw` imports its page lazily, as plotting is heavy. */
export async function withReport<Result>(
  options: ReportOptions,
  job: () => Promise<Result>,
  draw: (result: Result) => Promise<string>,
): Promise<Result> {
  const {report, ...others} = options
  if (report === '-' || report === '' || (report !== undefined && Object.values(others).includes(report))) {
    throw new UserError('--report needs a file of its own.', {
      code: 'bad-flag',
      cure: 'For example: --report report.html',
    })
  }
  return withOptionalOutput(report, async (write) => {
    const result = await job()
    await write?.(await draw(result))
    return result
  })
}

/** Passes blocks on, and adds the number of rows in each group to `counts`. */
export async function* counting<Output>(
  blocks: AsyncIterable<MappedBlock<Output>>,
  groupsOf: (output: Output) => Uint32Array,
  counts: number[],
): AsyncGenerator<MappedBlock<Output>> {
  for await (const block of blocks) {
    if (block.output) for (const group of groupsOf(block.output)) counts[group]++
    yield block
  }
}

export async function collectBlocks<Output>(
  blocks: AsyncIterable<MappedBlock<Output>>,
): Promise<MappedBlock<Output>[]> {
  const all: MappedBlock<Output>[] = []
  for await (const block of blocks) all.push(block)
  return all
}

/** One array with `width` values for each input record. A record that has no row gets `absent`. */
export function byRecord<Output, Values extends Int32Array | Float64Array>(
  blocks: readonly MappedBlock<Output>[],
  valuesOf: (output: Output) => ArrayLike<number> | undefined,
  {type, absent, width = 1}: {type: new (length: number) => Values; absent: number; width?: number},
): Values {
  const joined = new type(width * blocks.reduce((sum, {rowCount, dropped}) => sum + rowCount + dropped.length, 0))
  let end = 0
  for (const {rowCount, dropped, output} of blocks) {
    const values = output && valuesOf(output)
    for (let record = 0, row = 0; record < rowCount + dropped.length; record++) {
      const hasRow = values && dropped[record - row] !== record
      for (let at = 0; at < width; at++) joined[end++] = hasRow ? values[row * width + at] : absent
      if (hasRow) row++
    }
  }
  return joined
}
