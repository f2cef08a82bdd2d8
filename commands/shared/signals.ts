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
