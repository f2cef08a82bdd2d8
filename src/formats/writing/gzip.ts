// One gzip member, compressed on many threads. The parts have one size, so the bytes do not depend on how they arrived.
import {crc32} from 'node:zlib'
import {awaitedLater} from '../../core/waiting.ts'
import type {Write} from '../../output/sink.ts'
import type {Encoded} from './encode.ts'
import type {Encoders} from './encoders.ts'

const PART_BYTES = 1 << 20
/** Deflate, with no name and no time. */
const HEADER = Uint8Array.of(0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3)
const EMPTY_LAST_BLOCK = 3

export async function gzipping(
  write: Write,
  encoders: Encoders,
  produce: (write: Write) => Promise<void>,
): Promise<void> {
  const queue: Promise<Encoded>[] = []
  let part = new Uint8Array(PART_BYTES)
  let [sizeBytes, checksum] = [0, 0]
  const drainTo = async (length: number): Promise<void> => {
    for (const encoding of queue.splice(0, Math.max(0, queue.length - length))) await write((await encoding).bytes)
  }
  const compress = (bytes: Uint8Array): void => {
    checksum = crc32(bytes, checksum)
    queue.push(awaitedLater(encoders.run({to: 'deflated', bytes})))
    part = new Uint8Array(PART_BYTES)
  }

  await write(HEADER)
  await produce(async (data) => {
    const bytes = typeof data === 'string' ? Buffer.from(data) : data
    for (let at = 0; at < bytes.length; ) {
      const taken = bytes.subarray(at, at + PART_BYTES - (sizeBytes % PART_BYTES))
      part.set(taken, sizeBytes % PART_BYTES)
      at += taken.length
      sizeBytes += taken.length
      if (sizeBytes % PART_BYTES === 0) compress(part)
      await drainTo(2 * encoders.depth)
    }
  })
  compress(part.subarray(0, sizeBytes % PART_BYTES))
  await drainTo(0)
  const trailer = Buffer.alloc(10)
  trailer.writeUInt16LE(EMPTY_LAST_BLOCK)
  trailer.writeUInt32LE(checksum, 2)
  trailer.writeUInt32LE(sizeBytes % 2 ** 32, 6)
  await write(trailer)
}
