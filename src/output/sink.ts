import {type FileHandle, open, realpath, rename, stat} from 'node:fs/promises'
import {setTimeout as delay} from 'node:timers/promises'
import {type Draft, saving, withDraft, writeAll} from './drafts.ts'

/** Takes output piece by piece. Await each write: that is the back-pressure. */
export type Write = (data: string | Uint8Array) => Promise<void>

export const writeStdout: Write = (data) =>
  new Promise((resolve, reject) => process.stdout.write(data, (error) => (error ? reject(error) : resolve())))

const unwritten = new WeakMap<object, string[]>()

/** The files that were given up because of this error. */
export const unwrittenAfter = (error: unknown): string[] => unwritten.get(error as object) ?? []

/** An output that is a file: the draft that will replace `target`. */
export interface FileOutput {
  draft: Draft
  target: string
}

const FLUSH_INTERVAL_MS = 100

/** Sends what has been written to the disk while the rest is made, so that the last flush has little to wait for. */
async function flushUntil(signal: AbortSignal, handle: FileHandle): Promise<void> {
  for (let flushedBytes = 0; await delay(FLUSH_INTERVAL_MS, true, {signal, ref: false}).catch(() => false); ) {
    const {size} = await handle.stat()
    if (size > flushedBytes) await handle.datasync()
    flushedBytes = size
  }
}

/**
 * Gives `produce` a way to write to `path` (`-` is stdout). A file appears whole once `produce` has succeeded, or not at
 * all. A wrong path fails before `produce` starts, so wrap a long job in this call and no result is lost.
 */
export async function withOutput<Result>(
  path: string,
  produce: (write: Write, file?: FileOutput) => Promise<Result>,
): Promise<Result> {
  if (path === '-' || path === '/dev/stdout') return produce(writeStdout)
  const existing = await stat(path).catch(() => undefined)
  if (existing && !existing.isFile()) {
    // A device or a named pipe cannot be replaced.
    const handle = await saving(path, open(path, 'w'))
    return produce((data) => saving(path, writeAll(handle, data))).finally(() => handle.close())
  }

  const target = existing ? await realpath(path) : path
  const replace = async (draft: Draft): Promise<Result> => {
    const written = new AbortController()
    const flushing = saving(path, flushUntil(written.signal, draft.handle))
    flushing.catch(() => {})
    const result = await produce(draft.write, {draft, target}).finally(() => written.abort())
    await flushing
    await saving(path, draft.handle.sync())
    await saving(path, rename(draft.path, target))
    return result
  }
  try {
    return await withDraft({target, shownPath: path, mode: existing?.mode}, replace)
  } catch (error) {
    if (error instanceof Error) unwritten.set(error, [...unwrittenAfter(error), path])
    throw error
  }
}

/** `withOutput` for a flag that may be absent. */
export function withOptionalOutput<Result>(
  path: string | undefined,
  produce: (write: Write | undefined) => Promise<Result>,
): Promise<Result> {
  return path === undefined ? produce(undefined) : withOutput(path, produce)
}
