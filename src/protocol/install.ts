// Before the first frame, a host's shell and then its installer are told what to do in lines of text. They answer in
// lines that start with a marker, among whatever a login prints: marker, task, kind and fields, parted by tabs.
import type {BackendOptions} from '../core/backend.ts'
import type {DialBack} from './dial-back.ts'

export const REPORT_MARKER = 'gpumine-says-7f3a'

/** A Slurm task's heartbeat during a long kernel, on srun's stdout: no second thread can write to a TLS stream. */
export const BUSY_LINE = 'gpumine-busy'

export interface BundleFile {
  name: string
  /** SHA-256, in hexadecimal. */
  hash: string
  sizeBytes: number
}

export interface Manifest {
  /** In the cache, named by content. */
  folder: string
  files: BundleFile[]
}

/** By the output of `uname -sm`. The installer answers `missing`, with a bit for each file, in hexadecimal. */
export type Offer = Record<string, Manifest>

/** These lie end to end in the offer's `parcel`, or else follow this line. The installer answers `installed`. */
export type Delivery = Omit<BundleFile, 'name'>[]

export interface ServeOptions {
  timeoutMs: number
  /** Without it, frames come in on descriptor 0 and go out on 3. */
  dialBack?: DialBack
  /** The folder of a host's cache that the code lies in. */
  cacheFolder?: string
  /** They overrule the options of every backend that the worker opens. */
  overrides?: Partial<BackendOptions>
}

export type InstallerOrder = {offer: Offer; parcel?: string} | {delivery: Delivery} | {serve: ServeOptions}
