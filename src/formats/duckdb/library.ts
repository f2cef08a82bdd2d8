// Finds DuckDB's native library. Its raw bindings are used, as the classes around them take 0.1 s to load in each thread.
import {createRequire} from 'node:module'
import {join} from 'node:path'
import {getEnvironmentData, setEnvironmentData} from 'node:worker_threads'
import type * as Bindings from '@duckdb/node-bindings'
import {GpumineError, messageOf} from '../../core/errors.ts'

export type DuckDb = typeof Bindings

const FOLDER_KEY = 'gpumine-duckdb-folder'

/** On a host: where the copy that it was sent lies. Threads that start from now on use it too. */
export function useDuckDbIn(folder: string): void {
  setEnvironmentData(FOLDER_KEY, folder)
}

export const duckDbFolder = (): string | undefined => getEnvironmentData(FOLDER_KEY) as string | undefined

export function loadDuckDb(): DuckDb {
  const folder = duckDbFolder()
  try {
    return createRequire(import.meta.url)(folder ? join(folder, 'duckdb.node') : '@duckdb/node-bindings') as DuckDb
  } catch (cause) {
    const [reason] = messageOf(cause).split('\n')
    throw new GpumineError(`DuckDB, which reads Parquet and JSON Lines and runs steps, does not load: ${reason}`, {
      code: 'no-duckdb',
      cure: folder
        ? 'Read the files on this machine and send the rows, with --data local.'
        : "Install gpumine again, with npm's optional dependencies. CSV and .npy need no DuckDB.",
      cause,
    })
  }
}
