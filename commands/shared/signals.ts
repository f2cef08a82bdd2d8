import {once} from 'node:events'
import {closeSync} from 'node:fs'
import {startThread} from '../../src/core/start-thread.ts'
import type {SignalsThreadData} from './signals-thread.ts'
import {systemCodeOf} from '../../src/core/errors.ts'

const SIGNAL_EXIT_CODES = {SIGHUP: 129, SIGINT: 130, SIGTERM: 143} as const

/** How long a job may take to end its workers, or print its best so far, before the process leaves anyway. */
const GRACE_MS = 5000

const controller = new AbortController()

/** Aborted by a signal or a closed stdout. By then `process.exitCode` is set. */
export const interruptSignal: AbortSignal = controller.signal

function interrupt(exitCode: number): void {
  process.exitCode = exitCode
  controller.abort()
  setTimeout(() => process.exit(exitCode), GRACE_MS).unref()
}

export function watchForInterrupts(): void {
  for (const [name, exitCode] of Object.entries(SIGNAL_EXIT_CODES)) {
    process.on(name, () => (interruptSignal.aborted ? process.exit(exitCode) : interrupt(exitCode)))
  }
  // A reader that has seen enough, such as `head`, is no failure. Other faults reach the write that met them.
  process.stdout.on('error', (error) => {
    if (systemCodeOf(error) === 'EPIPE' && !interruptSignal.aborted) interrupt(0)
  })
  process.stderr.on('error', () => {})
}

/** After a signal, a user's code may hold the main thread this long. */
const STALL_MS = 800

/** For a command that runs a user's code, which may never return. Call it after `runOptions`. */
export async function guardAgainstEndlessCode(): Promise<void> {
  const pulse = new Int32Array(new SharedArrayBuffer(4))
  interruptSignal.addEventListener('abort', () => setInterval(() => Atomics.add(pulse, 0, 1), STALL_MS / 4).unref())
  const exitKey = 'gpumine.exit'
  Reflect.set(globalThis, Symbol.for(exitKey), (exitCode: number) => {
    // Node would say there that it waits for a debugger.
    closeSync(2)
    process.exit(exitCode)
  })
  const workerData: SignalsThreadData = {exitCodes: SIGNAL_EXIT_CODES, pulse, stallMs: STALL_MS, exitKey}
  const thread = startThread('signals-thread.js', {workerData, execArgv: ['--expose-internals']})
  // Without the thread, signals are still heard whenever the user's code returns.
  await once(thread, 'message').catch(() => {})
  thread.unref()
}
