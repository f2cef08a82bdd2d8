import {randomBytes} from 'node:crypto'
import {type FileHandle, open, unlink} from 'node:fs/promises'
import {tmpdir} from 'node:os'
import {join} from 'node:path'

/** A temporary file that loses its name at once, so the system removes it however this process ends. */
export async function openNameless(purpose: string): Promise<FileHandle> {
  const path = join(tmpdir(), `gpumine-${purpose}-${randomBytes(12).toString('hex')}`)
  const file = await open(path, 'wx+', 0o600)
  await unlink(path)
  return file
}
