// The database through which one thread reads files.
import {GpumineError, messageOf} from '../../core/errors.ts'
import {connect, type Database} from './open.ts'

let opening: Promise<Database> | undefined

export function readingDatabase(): Promise<Database> {
  opening ??= connect().catch((error) => {
    // A host may be sent DuckDB before the next try.
    opening = undefined
    throw error
  })
  return opening
}

/** The first line of what DuckDB says of a file that it could not read. Any other error is thrown on. */
export function reasonOf(error: unknown): string {
  const [, kind, reason] = /^([A-Z][\w ]+) Error: (.*)/.exec(messageOf(error)) ?? []
  if (error instanceof GpumineError || reason === undefined) throw error
  // After one of these, a database answers nothing more.
  if (kind === 'INTERNAL' || kind === 'FATAL') opening = undefined
  return reason.replace(/\.$/, '').slice(0, 200)
}
