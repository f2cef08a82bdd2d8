import {createHash} from 'node:crypto'
import {open, realpath} from 'node:fs/promises'

const SAMPLE_BYTES = 1 << 16

/** A file's real path and size with a hash of its two ends. Inode and device numbers differ between a disk's clients. */
export async function fileIdentity(path: string): Promise<string> {
  const handle = await open(path)
  try {
    const {size} = await handle.stat()
    const hash = createHash('sha256').update(`${await realpath(path)}\0${size}\0`)
    for (const position of [0, Math.max(0, size - SAMPLE_BYTES)]) {
      const {buffer, bytesRead} = await handle.read(Buffer.alloc(SAMPLE_BYTES), 0, SAMPLE_BYTES, position)
      hash.update(buffer.subarray(0, bytesRead))
    }
    return hash.digest('hex')
  } finally {
    await handle.close()
  }
}
