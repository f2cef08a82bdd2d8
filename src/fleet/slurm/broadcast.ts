import {spawn} from 'node:child_process'
import {randomBytes} from 'node:crypto'
import {once} from 'node:events'
import type {Readable} from 'node:stream'
import {HostError, messageOf} from '../../core/errors.ts'
import {openNameless} from '../../core/nameless-file.ts'
import type {Piece} from '../deploy/bundle.ts'
import {Log} from '../transport.ts'

/** A new name in each node's own /tmp, which nobody can guess and claim first. */
export const parcelPath = (): string => `/tmp/gpumine-parcel-${randomBytes(12).toString('hex')}`

/** Sends the pieces, end to end, to a file on every node of the step. */
export async function broadcast(
  pieces: readonly Piece[],
  path: string,
  stepId: string,
  signal: AbortSignal,
): Promise<void> {
  const file = await openNameless('draft')
  const log = new Log('sbcast')
  try {
    for (const {bytes} of pieces) await file.appendFile(bytes)
    const sbcast = spawn('sbcast', ['--force', '--preserve', `--jobid=${stepId}`, '/dev/stdin', path], {
      stdio: [file.fd, 'ignore', 'pipe'],
      signal,
    })
    log.follow(sbcast.stderr as Readable)
    const [status] = await once(sbcast, 'close')
    if (status !== 0) throw new Error(log.lastLines())
  } catch (error) {
    signal.throwIfAborted()
    throw new HostError(`sbcast could not send the worker to the nodes: ${messageOf(error)}`, {
      code: 'slurm-failed',
      cure: 'Name a folder that the nodes share with this machine, with --work-dir.',
    })
  } finally {
    await file.close()
  }
}
