// NumPy's .npz is a zip archive of .npy files. One that holds a single array is read as that file.
import {systemCodeOf} from '../../core/errors.ts'
import {type ByteSource, makeSeekable} from '../bytes.ts'
import {type DiskFile, readBytes} from '../disk.ts'
import {fileError} from '../faults.ts'

const LOCAL_HEADER_BYTES = 30
/** The record that ends an archive with no comment. */
const END_BYTES = 22
const CHUNK_BYTES = 1 << 20

export function isNpz(start: Buffer): boolean {
  if (start.length < LOCAL_HEADER_BYTES || start.readUInt32LE() !== 0x04034b50) return false
  return start.toString('latin1', LOCAL_HEADER_BYTES, LOCAL_HEADER_BYTES + start.readUInt16LE(26)).endsWith('.npy')
}

/** A temporary copy of the array, which closes with the source. */
export async function unpackNpz(source: ByteSource): Promise<DiskFile> {
  const archive = await makeSeekable(source)
  const header = readBytes(archive, 0, 1024)
  const nameEnd = LOCAL_HEADER_BYTES + header.readUInt16LE(26)
  const end = readBytes(archive, archive.sizeBytes - END_BYTES, END_BYTES)
  const refusal = (what: string): Error => {
    const name = header.toString('utf8', LOCAL_HEADER_BYTES, nameEnd)
    const cure = `Save one array as .npy with numpy.save, or pipe one in, such as the first: unzip -p FILE ${name} | gpumine ...`
    return fileError(source.path, 'not-a-table', `is a NumPy .npz archive that ${what}.`, cure)
  }
  if (end.readUInt32LE() !== 0x06054b50) throw refusal('is cut off')
  if (end.readUInt16LE(10) !== 1) throw refusal(`holds ${end.readUInt16LE(10)} arrays`)
  const limit = end.readUInt32LE(16)
  if (limit === 0xffffffff) throw refusal('is larger than 4 GiB')

  async function* stored(): AsyncGenerator<Buffer> {
    for (let at = nameEnd + header.readUInt16LE(28); at < limit; at += CHUNK_BYTES) {
      yield readBytes(archive, at, Math.min(CHUNK_BYTES, limit - at))
    }
  }
  async function* unpacked(): AsyncGenerator<Buffer> {
    const [{createInflateRaw, crc32}, {pipeline}] = await Promise.all([import('node:zlib'), import('node:stream')])
    const isDeflated = header.readUInt16LE(8) !== 0
    let sum = 0
    try {
      for await (const chunk of isDeflated
        ? pipeline(stored(), createInflateRaw({chunkSize: CHUNK_BYTES}), () => {})
        : stored()) {
        sum = crc32(chunk, sum)
        yield chunk
      }
    } catch (error) {
      throw systemCodeOf(error)?.startsWith('Z_') ? refusal('is damaged') : error
    }
    // The sum stands in the archive's list of its files.
    if (sum !== readBytes(archive, limit + 16, 4).readUInt32LE()) throw refusal('is damaged')
  }
  return makeSeekable(Object.assign(source, {seekable: undefined, chunks: unpacked}))
}
