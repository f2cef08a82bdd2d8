// What every benchmark suite shares.
import {mkdtempSync, rmSync} from 'node:fs'
import {tmpdir} from 'node:os'
import {join} from 'node:path'
import {fileURLToPath} from 'node:url'

export interface BenchOptions {
  /** Small sizes, to try a suite out. Its ratios mean little. */
  quick: boolean
  /** Whether to run the case of this name (--only). */
  wants(this: void, name: string): boolean
  /** Whether to run this peer (--peers). */
  wantsPeer(this: void, name: string): boolean
}

export type Suite = (options: BenchOptions) => Promise<void>

/** The bundle lies in dist/bench/. */
export const repositoryPath = (path: string): string => fileURLToPath(new URL(`../../${path}`, import.meta.url))

export const COMMAND = repositoryPath('bin/run.js')

/** The public data sets lie beside the checkout. */
export const sharedPath = (path: string): string =>
  join(process.env.GPUMINE_SHARED ?? repositoryPath('../shared'), path)

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((left, right) => left - right)
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2
}

export async function timeMs(work: () => unknown): Promise<number> {
  const startedMs = performance.now()
  await work()
  return performance.now() - startedMs
}

export async function medianMs(runCount: number, work: () => unknown): Promise<number> {
  const times: number[] = []
  while (times.length < runCount) times.push(await timeMs(work))
  return median(times)
}

/** A wrong answer is never timed. */
export function check(isRight: boolean, what: string): void {
  if (!isRight) throw new Error(`Wrong answer: ${what}.`)
}

export const figure = (value: number): string => String(Number(value.toPrecision(3)))

/** Prints the head of a Markdown table, and returns the way to print a row as soon as it is measured. */
export function table(title: string, names: readonly string[]): (cells: readonly (string | number)[]) => void {
  const print = (cells: readonly (string | number)[]): void =>
    console.log(`| ${cells.map((cell) => (typeof cell === 'number' ? figure(cell) : cell)).join(' | ')} |`)
  console.log(`\n### ${title}\n`)
  print(names)
  print(names.map(() => '---'))
  return print
}

export async function withScratchFolder<Result>(use: (folder: string) => Promise<Result>): Promise<Result> {
  const folder = mkdtempSync(join(tmpdir(), 'gpumine-bench-'))
  try {
    return await use(folder)
  } finally {
    rmSync(folder, {recursive: true, force: true})
  }
}
