import {Errors} from '@oclif/core'
import {GpumineError, messageOf, systemCodeOf, UserError} from '../../src/core/errors.ts'
import {printable} from '../../src/core/terminal-text.ts'
import {unwrittenAfter, writeStdout} from '../../src/output/sink.ts'
import {explainFlagFault} from './flag-faults.ts'
import {heading} from './headings.ts'
import {interruptSignal} from './signals.ts'

function asKnownError(error: unknown): GpumineError | undefined {
  if (error instanceof GpumineError) return error
  if (error instanceof Errors.CLIError) {
    return new UserError(explainFlagFault(error), {code: 'bad-flag', cure: 'See --help.'})
  }
  if (systemCodeOf(error) === 'ENOSPC') {
    return new GpumineError('The disk is full.', {code: 'cannot-write', cure: 'Free some space and run again.'})
  }
  return undefined
}

/** A fault of stdout arrives twice: at the write, and as the stream's own. */
let reported: unknown = Symbol('nothing')

/** Tells the user what went wrong and sets the exit status. Only a bug prints a stack. */
export async function reportFailure(error: unknown, argv: readonly string[]): Promise<void> {
  const isPipeClosed = interruptSignal.aborted
    ? process.exitCode === 0
    : systemCodeOf(error) === 'EPIPE' && process.stdout.errored
  // The exit status is 0, so nothing else tells the user.
  for (const path of isPipeClosed ? unwrittenAfter(error) : []) {
    process.stderr.write(`${heading('warning')} stdout was closed early, so ${printable(path)} was not written.\n`)
  }
  if (interruptSignal.aborted || isPipeClosed || error === reported) return
  reported = error
  const known = asKnownError(error)
  process.exitCode = known?.exitCode ?? 1
  const cure = known ? known.cure : 'This is a bug in gpumine. Please report it with the lines above.'
  const text = known || !(error instanceof Error) ? messageOf(known ?? error) : (error.stack ?? error.message)
  process.stderr.write(`${heading('error')} ${printable(`${text}\n${cure ? `${cure}\n` : ''}`)}`)
  if (!argv.includes('--json')) return
  const {code = 'internal', file = null, line = null, column = null, host = null} = known ?? {}
  const report = {error: {code, message: messageOf(known ?? error), cure: cure ?? null, file, line, column, host}}
  await writeStdout(`${JSON.stringify(report)}\n`).catch(() => {})
}
