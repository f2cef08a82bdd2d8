import {execFileSync, spawnSync} from 'node:child_process'
import {closeSync, openSync} from 'node:fs'
import {COMMAND, repositoryPath, sharedPath} from '../harness.ts'
import {type Absent, isAbsent, PYTHON, SERVE_ARGUMENTS} from '../peer.ts'

const PRINT_PEAK = repositoryPath('bench/files/print-peak.cjs')

export interface Timed<Answer> {
  ms: number
  answer: Answer
}

/** A whole gpumine process with --json, if it has a report: its time, that report and its peak resident memory. */
export function timeGpumine<Report>(...args: string[]): Timed<Report> & {peakBytes: number} {
  const startedMs = performance.now()
  const hasReport = args[0] !== 'convert'
  const words = ['--require', PRINT_PEAK, COMMAND, ...args, ...(hasReport ? ['--json'] : [])]
  const lines = execFileSync(process.execPath, words, {encoding: 'utf8', stdio: 'pipe', maxBuffer: 1 << 28})
    .trim()
    .split('\n')
  const ms = performance.now() - startedMs
  return {ms, answer: (hasReport ? JSON.parse(lines[0]) : undefined) as Report, peakBytes: 1024 * Number(lines.at(-1))}
}

/** A whole Python process that makes one call of bench/peers/, imports included. */
export function timePeer<Answer extends object>(target: string, parameters: object): Timed<Answer> | Absent {
  const startedMs = performance.now()
  const {stdout} = spawnSync(PYTHON, SERVE_ARGUMENTS, {
    input: `${JSON.stringify({target, parameters})}\n`,
    encoding: 'utf8',
    stdio: ['pipe', 'pipe', 'inherit'],
  })
  const ms = performance.now() - startedMs
  const answer = stdout ? (JSON.parse(stdout) as Answer | Absent) : {absent: 'absent: no Python'}
  return isAbsent(answer) ? answer : {ms, answer}
}

/** Through stdout, which does not wait for the disk as --output does. */
function generate(path: string, ...args: string[]): string {
  const descriptor = openSync(path, 'w')
  try {
    execFileSync(process.execPath, [COMMAND, 'generate', ...args], {stdio: ['ignore', descriptor, 'inherit']})
  } finally {
    closeSync(descriptor)
  }
  return path
}

export const writeBlobs = (path: string, sizeBytes: number, k = 23): string =>
  generate(path, 'blobs', '--features', '32', '-k', String(k), '--size', String(sizeBytes))

export const KDD_PATH = sharedPath('data/kdd99/kddcup.data_10_percent.gz')
/** The symbolic columns that hold 0 and 1. */
export const KDD_FLAG_COLUMNS = '7,12,21,22'

export const writeKdd = (path: string, sizeBytes: number): string =>
  generate(path, 'inflate', KDD_PATH, '--exclude', KDD_FLAG_COLUMNS, '--size', String(sizeBytes))
