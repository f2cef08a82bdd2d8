// A file or a pipe as a stream of bytes that can start again, with gzip undone.
import {createReadStream, fstatSync, statSync} from 'node:fs'
import {resolve} from 'node:path'
import type {Readable} from 'node:stream'
import {systemCodeOf} from '../core/errors.ts'
import {ByteQueue} from './byte-queue.ts'
import {type DiskFile, readBytes, readFailure, StreamCopy} from './disk.ts'
import {BrokenStream, errorAt} from './faults.ts'
import {Spool} from './spool.ts'

const CHUNK_BYTES = 1 << 18
const INFLATED_CHUNK_BYTES = 1 << 20

export interface ByteSource {
  path: string
  /** The file behind the bytes, unless they come from a pipe. */
  stored?: DiskFile
  /** Present where the bytes can be read at any position. */
  seekable?: DiskFile
  compression?: 'gzip'
  /** A pipe that will be read only once, so that rows should flow as they arrive. */
  isLive: boolean
  /** From the start. `isLast` promises that no other call follows. */
  chunks(isLast?: boolean): AsyncIterable<Buffer>
  close(): void
}

async function* chunksOf(file: DiskFile): AsyncGenerator<Buffer> {
  for (let position = 0; position < file.sizeBytes; position += CHUNK_BYTES)
    yield readBytes(file, position, CHUNK_BYTES)
}

async function* inflated(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const [{createGunzip}, {pipeline}] = await Promise.all([import('node:zlib'), import('node:stream')])
  // With room for several chunks, zlib's thread goes on while this one is busy.
  const options = {chunkSize: INFLATED_CHUNK_BYTES, readableHighWaterMark: 2 * INFLATED_CHUNK_BYTES}
  try {
    yield* pipeline(chunks, createGunzip(options), () => {})
  } catch (error) {
    const code = systemCodeOf(error)
    if (!code?.startsWith('Z_')) throw error
    const text = `the gzip data ${code === 'Z_BUF_ERROR' ? 'is cut off here' : 'is damaged at or after this line'}.`
    throw new BrokenStream({code: 'bad-gzip', text, cure: 'Copy or download the file again.'})
  }
}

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
    const stored = {path, handle: resolve(path), sizeBytes: stats.size}
    return {path, stored, seekable: stored, isLive: false, chunks: () => chunksOf(stored), close: () => {}}
  }
  const pipe = path === '-' || path === '/dev/stdin' ? process.stdin : createReadStream(path)
  const stored =
    path !== '-' && stats.isFile() && stats.size === 0 ? {path, handle: resolve(path), sizeBytes: 0} : undefined
  return {...openPipe(path, pipe, reads), stored}
}

/** At least `length` bytes, unless the source is shorter. */
export async function firstBytes(source: ByteSource, length: number): Promise<Buffer> {
  if (source.seekable) return readBytes(source.seekable, 0, 512)
  const queue = new ByteQueue(source.chunks())
  await queue.fill(length)
  queue.close()
  if (queue.failure && !(queue.failure instanceof BrokenStream)) throw queue.failure
  return queue.peek(512)
}

/** With a program's own `stream` of buffers, `path` only names it in messages. */
export async function openBytes(path: string, reads: 'once' | 'many', stream?: Readable): Promise<ByteSource> {
  let raw: ByteSource | undefined
  try {
    const source = (raw = stream ? openPipe(path, stream, reads) : openRaw(path, reads))
    const [first, second] = await firstBytes(source, 2)
    if (first !== 0x1f || second !== 0x8b) return source
    return {...source, seekable: undefined, compression: 'gzip', chunks: (isLast) => inflated(source.chunks(isLast))}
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
