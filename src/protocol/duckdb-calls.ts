// How DuckDB reaches a host, which it does only once that host has failed to open a file for lack of it.
import type {BundleFile, Manifest} from './install.ts'

export interface DuckDbCalls {
  /** As DuckDB's packages name it, such as `linux-x64`. Undefined for a worker that was not deployed, and has no cache. */
  duckDbPlatform(request: object): Promise<string | undefined>
  /** Uses the cached copy if it is whole. Otherwise it gives the names of the files that the cache lacks. */
  openDuckDb(request: {id: number; manifest: Manifest}): Promise<string[]>
  /** A file's parts come in order, and the last puts it in place. */
  storeDuckDbPart(request: {folder: string; file: BundleFile; part: Uint8Array}): Promise<void>
}
