// What a worker that reads its own blocks is asked for the steps.
import type {Spooling} from '../core/stages.ts'
import type {Spooled} from '../formats/source.ts'

export interface StepCalls {
  /** Fails with `no-duckdb` where that must be sent first. `table` is a joined one, as Parquet. */
  openSteps(request: {id: number; table?: {name: string; bytes: Uint8Array}}): Promise<void>
  /** Replaces the files by one, with a row for each group. */
  mergeGroups(request: {
    files: Spooled[]
    groups: Required<Spooling>['groups']
    options: {stepMemoryBytes?: number; threads?: number}
  }): Promise<Spooled>
  /** A part of a file. After its last, the file is gone. */
  takeSpooled(request: {name: string; position: number}): Promise<{bytes: Uint8Array; isLast: boolean}>
}
