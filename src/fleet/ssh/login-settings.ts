import type {Notice} from '../../core/run.ts'
import type {Pacer} from './pacer.ts'

/** What both transports are given. */
export interface LoginSettings {
  connectMs: number
  acceptsNewKeys: boolean
  pacer: Pacer
  warn: (warning: Notice) => void
  /** Asks the user for the passphrase of a key, once in a run. */
  unlock: (keyFile: string, signal: AbortSignal) => Promise<{passphrase?: string; hasTerminal: boolean}>
}

/** All that the login shell sees, so it must mean the same to tcsh and fish. The empty line shows that the login is done. */
export const REMOTE_COMMAND = "exec /bin/sh -c 'echo; exec /bin/sh -s'"
