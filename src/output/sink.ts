import {randomBytes} from 'node:crypto'
import {rmSync} from 'node:fs'
import {type FileHandle, open, realpath, rename, rm, stat} from 'node:fs/promises'
import {basename, dirname, join} from 'node:path'
import {onExit} from '../core/cleanup.ts'
import {GpumineError, messageOf, systemCodeOf, UserError} from '../core/errors.ts'

/** Takes output piece by piece. Await each write: that is the back-pressure. */
export type Write = (data: string | Uint8Array) => Promise<void>

export const writeStdout: Write = (data) =>
  new Promise((resolve, reject) => process.stdout.write(data, (error) => (error ? reject(error) : resolve())))

const PATH_FAULTS: Record<string, string> = {
  ENOENT: 'its folder does not exist',
  ENOTDIR: 'a part of its path is not a folder',
  EISDIR: 'it is a folder',
  EACCES: 'permission is denied',
  EPERM: 'permission is denied',
  EROFS: 'the disk is read-only',
  ENAMETOOLONG: 'its name is too long',
}

async function saving<Result>(path: string, step: Promise<Result>): Promise<Result> {
  try {
    return await step
  } catch (cause) {
    const fault = PATH_FAULTS[systemCodeOf(cause) ?? '']
    const details = {code: 'cannot-write', file: path, cause}
    if (fault) throw new UserError(`Cannot write ${path}: ${fault}.`, {...details, cure: 'Choose another path.'})
    const cure = 'Free some space or choose another path. An earlier file of that name is unchanged.'
    throw new GpumineError(`Cannot write ${path}: ${messageOf(cause)}.`, {...details, cure})
  }
}

const unwritten = new WeakMap<object, string[]>()

/** The files that were given up because of this error. */
export const unwrittenAfter = (error: unknown): string[] => unwritten.get(error as object) ?? []

const writerOf =
  (path: string, handle: FileHandle): Write =>
  (data) =>
    saving(path, handle.writeFile(data))

/**
 * Gives `produce` a way to write to `path` (`-` is stdout). A file appears whole once `produce` has succeeded, or not at
 * all. A wrong path fails before `produce` starts, so wrap a long job in this call and no result is lost.
 */
export async function withOutput<Result>(path: string, produce: (write: Write) => Promise<Result>): Promise<Result> {
  if (path === '-' || path === '/dev/stdout') return produce(writeStdout)
  const existing = await stat(path).catch(() => undefined)
  if (existing && !existing.isFile()) {
    // A device or a named pipe cannot be replaced.
    const handle = await saving(path, open(path, 'w'))
    return produce(writerOf(path, handle)).finally(() => handle.close())
  }

  const target = existing ? await realpath(path) : path
  const draft = join(dirname(target), `.${basename(target).slice(0, 64)}.${randomBytes(6).toString('hex')}.tmp`)
  const withdraw = onExit(() => rmSync(draft, {force: true}))
  let handle: FileHandle | undefined
  try {
    handle = await saving(path, open(draft, 'wx', existing?.mode))
    const result = await produce(writerOf(path, handle))
    await saving(path, handle.sync())
    await saving(path, rename(draft, target))
    return result
  } catch (error) {
    if (handle) await rm(draft, {force: true})
    if (error instanceof Error) unwritten.set(error, [...unwrittenAfter(error), path])
    throw error
  } finally {
    await handle?.close()
    withdraw()
  }
}

/** `withOutput` for a flag that may be absent. */
export function withOptionalOutput<Result>(
  path: string | undefined,
  produce: (write: Write | undefined) => Promise<Result>,
): Promise<Result> {
  return path === undefined ? produce(undefined) : withOutput(path, produce)
}
