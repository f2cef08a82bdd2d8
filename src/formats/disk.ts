// Reading at a position, on any thread.
import {appendFileSync, closeSync, fstatSync, openSync, readSync, type Stats} from 'node:fs'
import type {FileHandle} from 'node:fs/promises'
import {tmpdir} from 'node:os'
import {GpumineError, messageOf, systemCodeOf} from '../core/errors.ts'
import {openNameless} from '../core/nameless-file.ts'
import {fileError} from './faults.ts'

export interface DiskFile {
  /** As the user named it. */
  path: string
  /** An absolute path, or the descriptor of a temporary file. */
  handle: string | number
  sizeBytes: number
  /** When it was last written to, as it was opened. */
  modifiedMs?: number
}

const READ_FAULTS: Record<string, [string, string]> = {
  ENOENT: ['does not exist.', 'Check the path and the working folder.'],
  ENOTDIR: ['does not exist.', 'Check the path and the working folder.'],
  EISDIR: ['is a folder.', "Name the files in it, such as 'FOLDER/*.csv'."],
  EACCES: ['cannot be read: permission is denied.', 'Change its permissions, or use a copy.'],
}

export function readFailure(path: string, cause: unknown): unknown {
  const code = systemCodeOf(cause)
  if (code === undefined || cause instanceof GpumineError) return cause
  const [text, cure] = READ_FAULTS[code] ?? [`cannot be read: ${messageOf(cause)}.`, 'Check the path and the disk.']
  return fileError(path, code === 'ENOENT' ? 'no-such-file' : 'cannot-read', text, cure)
}

const changed = (path: string): Error =>
  fileError(path, 'file-changed', 'changed while it was read.', 'Run again when it is whole, or read a copy.')

/** Call it after reading: blocks of two versions would give a result of neither. */
export function checkUnchanged({path, sizeBytes, modifiedMs}: DiskFile, {size, mtimeMs}: Stats): void {
  if (modifiedMs !== undefined && (size !== sizeBytes || mtimeMs !== modifiedMs)) throw changed(path)
}

/** Fills `target`. */
export function readInto(file: DiskFile, position: number, target: Uint8Array): void {
  const {path, handle} = file
  let descriptor: number | undefined
  try {
    descriptor = typeof handle === 'number' ? handle : openSync(handle, 'r')
    for (let done = 0; done < target.length; ) {
      const count = readSync(descriptor, target, done, Math.min(target.length - done, 1 << 30), position + done)
      if (count === 0) throw changed(path)
      done += count
    }
    checkUnchanged(file, fstatSync(descriptor))
  } catch (cause) {
    throw readFailure(path, cause)
  } finally {
    if (descriptor !== undefined && descriptor !== handle) closeSync(descriptor)
  }
}

/** In an ArrayBuffer of their own. Fewer where the file ends. */
export function readBytes(file: DiskFile, position: number, length: number): Buffer<ArrayBuffer> {
  const bytes = Buffer.allocUnsafeSlow(Math.max(0, Math.min(length, file.sizeBytes - position)))
  readInto(file, position, bytes)
  return bytes
}

/** A stream's bytes in a temporary file. */
export class StreamCopy implements DiskFile {
  readonly path: string
  handle = -1
  sizeBytes = 0
  private file?: FileHandle

  constructor(path: string) {
    this.path = path
  }

  async append(bytes: Uint8Array): Promise<void> {
    try {
      this.file ??= await openNameless('input')
      this.handle = this.file.fd
      appendFileSync(this.handle, bytes)
      this.sizeBytes += bytes.length
    } catch (cause) {
      throw new GpumineError(`Cannot keep a copy of the input in ${tmpdir()}: ${messageOf(cause)}.`, {
        code: 'cannot-write',
        cure: 'Set TMPDIR to a folder with room, or name an uncompressed file.',
      })
    }
  }

  close(): void {
    this.file?.close().catch(() => {})
  }
}
