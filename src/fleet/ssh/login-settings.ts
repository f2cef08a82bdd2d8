import type {Run} from '../../core/run.ts'
import type {Pacer} from './pacer.ts'

/** What both transports are given. */
export interface LoginSettings {
  connectMs: number
  acceptsNewKeys: boolean
  pacer: Pacer
  run: Run
}

/** All that the login shell sees, so it must mean the same to tcsh and fish. The empty line shows that the login is done. */
export const REMOTE_COMMAND = "exec /bin/sh -c 'echo; exec /bin/sh -s'"
