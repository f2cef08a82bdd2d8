import {closeSync, openSync} from 'node:fs'
import {type DiskFile, readFailure} from './disk.ts'

/** Opening a file for each of many small reads would take as long as the reads. */
export function whileOpen<Result>(file: DiskFile, use: (opened: DiskFile) => Result): Result {
  if (typeof file.handle === 'number') return use(file)
  let descriptor: number | undefined
  try {
    descriptor = openSync(file.handle, 'r')
    return use({...file, handle: descriptor})
  } catch (cause) {
    throw readFailure(file.path, cause)
  } finally {
    if (descriptor !== undefined) closeSync(descriptor)
  }
}
