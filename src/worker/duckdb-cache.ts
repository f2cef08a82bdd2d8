// Keeps the DuckDB that a host is sent in its cache, beside the bundles.
import {existsSync} from 'node:fs'
import {join} from 'node:path'
import {builtFile} from '../core/built-files.ts'
import {GpumineError, messageOf} from '../core/errors.ts'
import {useDuckDbIn} from '../formats/duckdb/library.ts'
import type {DuckDbCalls} from '../protocol/duckdb-calls.ts'
import {hashOf, isIntact, storeFile} from './cache-files.ts'

const cachePath = (...names: string[]): string => join(builtFile(), '..', ...names)

function platform(): string {
  const {header} = process.report.getReport() as {header: {glibcVersionRuntime?: string}}
  const isMusl = process.platform === 'linux' && header.glibcVersionRuntime === undefined
  return `${process.platform}-${process.arch}${isMusl ? '-musl' : ''}`
}

export function duckDbCalls(): DuckDbCalls {
  const parts: Uint8Array[] = []
  return {
    // Only a bundle has its package.json beside the code.
    duckDbPlatform: async () => (existsSync(builtFile('package.json')) ? platform() : undefined),
    async openDuckDb({manifest: {folder, files}}) {
      const lacking = files.filter(({name, hash}) => !isIntact(cachePath(folder, name), hash))
      if (lacking.length === 0) useDuckDbIn(cachePath(folder))
      return lacking.map(({name}) => name)
    },
    async storeDuckDbPart({folder, file, part}) {
      parts.push(part)
      if (parts.reduce((sum, {length}) => sum + length, 0) < file.sizeBytes) return
      const bytes = Buffer.concat(parts.splice(0))
      try {
        if (hashOf(bytes) !== file.hash) throw new Error('it was damaged on its way')
        storeFile(cachePath(folder, file.name), bytes)
      } catch (cause) {
        throw new GpumineError(`Cannot keep DuckDB in ${cachePath()}: ${messageOf(cause)}.`, {
          code: 'cannot-write',
          cure: 'Make room there for 100 MB, choose another --work-dir, or send the rows with --data local.',
        })
      }
    },
  }
}
