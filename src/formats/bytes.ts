// A file or a pipe as a stream of bytes that can start again, with compression undone.
import {createReadStream, fstatSync, statSync} from 'node:fs'
import {resolve} from 'node:path'
import type {Readable} from 'node:stream'
import type {Gunzip} from 'node:zlib'
import {systemCodeOf} from '../core/errors.ts'
import {ByteQueue} from './byte-queue.ts'
import {type DiskFile, readBytes, readFailure, StreamCopy} from './disk.ts'
import {BrokenStream, errorAt} from './faults.ts'
import {Spool} from './spool.ts'

const FIRST_BYTES = 4096
const CHUNK_BYTES = 1 << 18
const INFLATED_CHUNK_BYTES = 1 << 20

export interface ByteSource {
  path: string
  /** The file behind the bytes, unless they come from a pipe. */
  stored?: DiskFile
  /** Present where the bytes can be read at any position. */
  seekable?: DiskFile
  compression?: 'gzip' | 'zstd'
  /** A pipe that will be read only once, so that rows should flow as they arrive. */
  isLive: boolean
  /** From the start. `isLast` promises that no other call follows. */
  chunks(isLast?: boolean): AsyncIterable<Buffer>
  close(): void
}

export async function* chunksOf(file: DiskFile): AsyncGenerator<Buffer> {
  for (let position = 0; position < file.sizeBytes; position += CHUNK_BYTES)
    yield readBytes(file, position, CHUNK_BYTES)
}

function brokenStream(compression: string, isCutOff: boolean): BrokenStream {
  const text = `the ${compression} data ${isCutOff ? 'is cut off here' : 'is damaged at or after this line'}.`
  return new BrokenStream({code: `bad-${compression}`, text, cure: 'Copy or download the file again.'})
}

/** Stops at the first byte that zlib does not take, and leaves that in the queue. */
async function feed(queue: ByteQueue, gunzip: Gunzip): Promise<void> {
  for (await queue.fill(1); queue.length > 0; await queue.fill(1)) {
    const [chunk, before] = [queue.peek(CHUNK_BYTES), gunzip.bytesWritten]
    await new Promise((written) => gunzip.write(chunk, written))
    if (gunzip.destroyed && !gunzip.readableEnded) return
    queue.drop(gunzip.bytesWritten - before)
    if (gunzip.bytesWritten - before < chunk.length) return
  }
  if (queue.failure) gunzip.destroy(queue.failure as Error)
  else gunzip.end()
}

async function* gunzipped(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const {createGunzip} = await import('node:zlib')
  // With room for several chunks, zlib's thread goes on while this one is busy.
  const options = {chunkSize: INFLATED_CHUNK_BYTES, readableHighWaterMark: 2 * INFLATED_CHUNK_BYTES}
  const queue = new ByteQueue(chunks)
  try {
    // zlib takes a zero after a member for the end, but tapes and block devices put zeros between members too.
    do {
      const gunzip = createGunzip(options)
      const feeding = feed(queue, gunzip)
      yield* gunzip
      await feeding
      for (let start = -1; start < 0 && (await queue.fill(1)) && queue.length > 0; ) {
        const chunk = queue.peek(4096)
        start = chunk.findIndex((byte) => byte !== 0)
        queue.drop(start < 0 ? chunk.length : start)
      }
    } while (queue.length > 0 || queue.failure)
  } catch (error) {
    const code = systemCodeOf(error)
    throw code?.startsWith('Z_') ? brokenStream('gzip', code === 'Z_BUF_ERROR') : error
  } finally {
    queue.close()
  }
}

/** A byte of zstd may stand for 32 KiB, so little is given to it at a time. */
const ZSTD_STEP_BYTES = 4096

async function* unzstd(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const {Decompress} = await import('fzstd')
  const ready: Buffer[] = []
  const decoder = new Decompress((block) => ready.push(Buffer.from(block)))
  const push = (bytes: Uint8Array, isLast: boolean): Buffer[] => {
    try {
      decoder.push(bytes, isLast)
    } catch {
      throw brokenStream('zstd', isLast)
    }
    return ready.splice(0)
  }
  for await (const chunk of chunks) {
    for (let at = 0; at < chunk.length; at += ZSTD_STEP_BYTES)
      yield* push(chunk.subarray(at, at + ZSTD_STEP_BYTES), false)
  }
  yield* push(new Uint8Array(), true)
}

/** By the first bytes in hexadecimal. pzstd starts with a frame that is to be skipped. */
const COMPRESSIONS = [
  {compression: 'gzip', start: /^1f8b/, undo: gunzipped},
  {compression: 'zstd', start: /^(28b52ffd|5.2a4d18)/, undo: unzstd},
] as const

function openPipe(path: string, pipe: Readable, reads: 'once' | 'many'): ByteSource {
  const spool = new Spool(path, pipe, reads === 'many')
  const isLive = reads === 'once'
  return {path, isLive, chunks: (isLast) => spool.chunks(isLive && !!isLast), close: () => spool.close()}
}

function openRaw(path: string, reads: 'once' | 'many'): ByteSource {
  const stats = path === '-' ? fstatSync(0) : statSync(path)
  if (stats.isDirectory()) throw Object.assign(new Error('EISDIR'), {code: 'EISDIR'})
  // Files under /proc have content and no size.
  if (path !== '-' && path !== '/dev/stdin' && stats.isFile() && stats.size > 0) {
    const stored = {path, handle: resolve(path), sizeBytes: stats.size, modifiedMs: stats.mtimeMs}
    return {path, stored, seekable: stored, isLive: false, chunks: () => chunksOf(stored), close: () => {}}
  }
  const pipe = path === '-' || path === '/dev/stdin' ? process.stdin : createReadStream(path)
  const stored =
    path !== '-' && stats.isFile() && stats.size === 0 ? {path, handle: resolve(path), sizeBytes: 0} : undefined
  return {...openPipe(path, pipe, reads), stored}
}

/** At least `length` bytes, unless the source is shorter. */
export async function firstBytes(source: ByteSource, length: number): Promise<Buffer> {
  if (source.seekable) return readBytes(source.seekable, 0, FIRST_BYTES)
  const queue = new ByteQueue(source.chunks())
  await queue.fill(length)
  queue.close()
  if (queue.failure && !(queue.failure instanceof BrokenStream)) throw queue.failure
  return queue.peek(FIRST_BYTES)
}

/** With a program's own `stream` of buffers, `path` only names it in messages. */
export async function openBytes(path: string, reads: 'once' | 'many', stream?: Readable): Promise<ByteSource> {
  let raw: ByteSource | undefined
  try {
    const source = (raw = stream ? openPipe(path, stream, reads) : openRaw(path, reads))
    const first = (await firstBytes(source, 4)).toString('hex', 0, 4)
    const {compression, undo} = COMPRESSIONS.find(({start}) => start.test(first)) ?? {}
    return undo
      ? {...source, seekable: undefined, compression, chunks: (isLast) => undo(source.chunks(isLast))}
      : source
  } catch (cause) {
    raw?.close()
    throw readFailure(path, cause)
  }
}

/** For formats that are read at positions: copies a stream to a temporary file, which closes with the source. */
export async function makeSeekable(source: ByteSource): Promise<DiskFile> {
  if (source.seekable) return source.seekable
  const copy = new StreamCopy(source.path)
  const closeStream = source.close.bind(source)
  source.close = (): void => {
    closeStream()
    copy.close()
  }
  try {
    for await (const chunk of source.chunks(true)) await copy.append(chunk)
  } catch (error) {
    throw error instanceof BrokenStream ? errorAt(source.path, 1, error.complaint) : error
  }
  return copy
}
