// Hidden files beside an output. Each is named for its process, so that a later run can tell which a killed one left.
import {createHash, randomBytes} from 'node:crypto'
import {rmSync} from 'node:fs'
import {type FileHandle, open, readdir, readFile, rm} from 'node:fs/promises'
import {basename, dirname, join} from 'node:path'
import {onExit} from '../core/cleanup.ts'
import {GpumineError, messageOf, systemCodeOf, UserError} from '../core/errors.ts'

export interface Draft {
  path: string
  handle: FileHandle
  /** Adds to the end. */
  write(this: void, data: string | Uint8Array): Promise<void>
  /** Replaces the first bytes. */
  overwrite(data: Uint8Array): Promise<void>
}

const PATH_FAULTS: Record<string, string> = {
  ENOENT: 'its folder does not exist',
  ENOTDIR: 'a part of its path is not a folder',
  EISDIR: 'it is a folder',
  EACCES: 'permission is denied',
  EPERM: 'permission is denied',
  EROFS: 'the disk is read-only',
  ENAMETOOLONG: 'its name is too long',
}

/** Words the failure of a step in writing the output that the user calls `path`. */
export async function saving<Result>(path: string, step: Promise<Result>): Promise<Result> {
  try {
    return await step
  } catch (cause) {
    if (cause instanceof GpumineError || (cause as Error | undefined)?.name === 'AbortError') throw cause
    const fault = PATH_FAULTS[systemCodeOf(cause) ?? '']
    const details = {code: 'cannot-write', file: path, cause}
    if (fault) throw new UserError(`Cannot write ${path}: ${fault}.`, {...details, cure: 'Choose another path.'})
    const cure = 'Free some space or choose another path. An earlier file of that name is unchanged.'
    throw new GpumineError(`Cannot write ${path}: ${messageOf(cause)}.`, {...details, cure})
  }
}

const MOST_NAME_LENGTH = 64
/** What follows the output's name. The first release left the process out. */
const ENDING = /^(?:(\d+)-)?[\da-f]{12}\.tmp$/

const openNames = new Set<string>()

function prefixOf(target: string): string {
  const name = basename(target)
  if (name.length <= MOST_NAME_LENGTH) return `.${name}.`
  return `.${name.slice(0, MOST_NAME_LENGTH - 16)}${createHash('sha256').update(name).digest('hex').slice(0, 16)}.`
}

async function isAbandoned(name: string, processId?: string): Promise<boolean> {
  if (processId === undefined) return true
  // In a container, every run may have the same id.
  if (Number(processId) === process.pid) return !openNames.has(name)
  // A killed process keeps its id until its parent asks after it, which in a container may be never.
  if (/\) Z /.test(await readFile(`/proc/${processId}/stat`, 'latin1').catch(() => ''))) return true
  try {
    return !process.kill(Number(processId), 0)
  } catch (error) {
    return systemCodeOf(error) !== 'EPERM'
  }
}

async function removeAbandoned(folder: string, prefix: string): Promise<void> {
  for (const name of await readdir(folder).catch(() => [])) {
    const ending = name.startsWith(prefix) && ENDING.exec(name.slice(prefix.length))
    if (ending && (await isAbandoned(name, ending[1]))) await rm(join(folder, name)).catch(() => {})
  }
}

/** Opens a new hidden file beside `target`, and removes it unless `use` has renamed it. Messages name `shownPath`. */
export async function withDraft<Result>(
  {target, shownPath, mode}: {target: string; shownPath: string; mode?: number},
  use: (draft: Draft) => Promise<Result>,
): Promise<Result> {
  const [folder, prefix] = [dirname(target), prefixOf(target)]
  await removeAbandoned(folder, prefix)
  const name = `${prefix}${process.pid}-${randomBytes(6).toString('hex')}.tmp`
  const path = join(folder, name)
  const withdraw = onExit(() => rmSync(path, {force: true}))
  openNames.add(name)
  try {
    const handle = await saving(shownPath, open(path, 'wx', mode))
    const write: Draft['write'] = (data) => saving(shownPath, writeAll(handle, data))
    const overwrite: Draft['overwrite'] = async (data) => {
      await saving(shownPath, handle.write(data, 0, data.length, 0))
    }
    return await use({path, handle, write, overwrite}).finally(() =>
      Promise.all([handle.close(), rm(path, {force: true})]),
    )
  } finally {
    openNames.delete(name)
    withdraw()
  }
}

/** `writeFile` would come back to this thread after every half megabyte. */
export async function writeAll(handle: FileHandle, data: string | Uint8Array): Promise<void> {
  const bytes = typeof data === 'string' ? Buffer.from(data) : data
  for (let at = 0; at < bytes.length; ) at += (await handle.write(bytes, at)).bytesWritten
}
