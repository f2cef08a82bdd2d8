import {createHash, randomBytes} from 'node:crypto'
import {mkdirSync, readFileSync, renameSync, rmSync, writeFileSync} from 'node:fs'
import Module from 'node:module'
import {dirname} from 'node:path'

export const hashOf = (bytes: Uint8Array): string => createHash('sha256').update(bytes).digest('hex')

export function isIntact(path: string, hash: string): boolean {
  try {
    return hashOf(readFileSync(path)) === hash
  } catch {
    return false
  }
}

/** Whole or not at all, so that any number of runs can install the same file at once. */
export function storeFile(path: string, bytes: Uint8Array): void {
  const draft = `${path}.${randomBytes(6).toString('hex')}.partial`
  try {
    mkdirSync(dirname(path), {recursive: true, mode: 0o700})
    writeFileSync(draft, bytes, {mode: 0o700})
    renameSync(draft, path)
  } finally {
    rmSync(draft, {force: true})
  }
}

/** Other users may be able to write to the folders above the cache. NODE_PATH still counts. */
export function shutOutPackagesAbove(folder: string): void {
  const {_nodeModulePaths: searchPaths} = Module as unknown as {_nodeModulePaths: (from: string) => string[]}
  Object.assign(Module, {_nodeModulePaths: (from: string) => (from.startsWith(folder) ? [] : searchPaths(from))})
}
