// Times one whole command, and checks what it wrote.
import {closeSync, openSync, readSync, rmSync} from 'node:fs'
import type {JobReport} from '../../src/core/job.ts'
import {type Timed, timeGpumine} from '../files/process.ts'
import {check, figure} from '../harness.ts'

export type Measured<Report> = Timed<Report | undefined> & {peakBytes: number}

/** GPUMINE_BENCH_RUNS makes it fewer, or more. */
export const runCountOf = (quick: boolean): number => Number(process.env.GPUMINE_BENCH_RUNS ?? (quick ? 1 : 3))

/** The median run. Each starts without the output of the one before, whose removal would be timed. */
export function measure<Report extends JobReport>(runCount: number, args: string[], output?: string): Measured<Report> {
  const runs = Array.from({length: runCount}, () => {
    if (output) rmSync(output, {force: true})
    return timeGpumine<Report | undefined>(...args)
  })
  return runs.sort((left, right) => left.ms - right.ms)[runCount >> 1]
}

export const stagesOf = (report?: JobReport): string =>
  Object.entries(report?.timings ?? {})
    .filter(([name]) => name !== 'totalMs')
    .map(([name, ms]) => `${name.replace(/Ms$/, '')} ${figure(ms / 1000)}`)
    .join(', ')

function* chunksOf(path: string, chunkBytes: number): Generator<Buffer> {
  const [descriptor, chunk] = [openSync(path, 'r'), Buffer.allocUnsafe(chunkBytes)]
  try {
    for (let length = 0; (length = readSync(descriptor, chunk)) > 0; ) yield chunk.subarray(0, length)
  } finally {
    closeSync(descriptor)
  }
}

export function rowCountOf(path: string): number {
  if (!/\.(csv|tsv|jsonl)$/.test(path)) return timeGpumine<{rows: number}>('inspect', path).answer.rows
  let count = path.endsWith('.jsonl') ? 0 : -1
  for (const chunk of chunksOf(path, 1 << 20)) {
    for (let at = chunk.indexOf(10); at >= 0; at = chunk.indexOf(10, at + 1)) count++
  }
  return count
}

export const checkRowCount = (path: string, rowCount: number): void =>
  check(rowCountOf(path) === rowCount, `${path} does not have ${rowCount} rows`)

/** The cells of the whole lines among a file's first 16 MB, without the header. */
export function firstRowsOf(path: string): string[][] {
  const [chunk] = chunksOf(path, 1 << 24)
  return chunk
    .toString()
    .replaceAll('"', '')
    .split('\n', 50_000)
    .slice(1, -1)
    .map((line) => line.split(','))
}
