// What a worker that reads its own blocks is asked for the steps.
import type {Spooling} from '../core/stages.ts'
import type {Packed} from '../formats/duckdb/packed.ts'

export interface StepCalls {
  /** Fails with `no-duckdb` where that must be sent first. `table` is a joined one, as Parquet. */
  openSteps(request: {id: number; table?: {name: string; bytes: Uint8Array}}): Promise<void>
  /** From now on, blocks that are loaded into the shard `id` leave their rows here, to be merged. */
  openGroups(request: {
    id: number
    spooling: Spooling
    options: {stepMemoryBytes?: number; threads?: number}
  }): Promise<void>
  /** The next of the merged groups, and undefined after the last. `deflates` is for their `bytes`. */
  takeGroups(request: {id: number; deflates: boolean}): Promise<Packed | undefined>
}
