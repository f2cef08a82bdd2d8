// What a worker keeps for the steps: a folder with the joined tables that it was sent, and the groups of its blocks.
import {writeFile} from 'node:fs/promises'
import {basename, join} from 'node:path'
import {loadDuckDb} from '../formats/duckdb/library.ts'
import type {SourceBlock} from '../formats/source.ts'
import type {StepCalls} from '../protocol/step-calls.ts'
import {Scratch} from '../table/steps/scratch.ts'
import type {WorkerGroups} from '../table/steps/worker-groups.ts'

export class StepFiles {
  private scratch?: Scratch
  private openCount = 0
  private readonly groups = new Map<number, WorkerGroups>()

  /** Empty for stages that need none. */
  get folder(): string {
    return this.scratch?.folder ?? ''
  }

  /** The folder lasts until all that `keep` was given are closed. */
  calls(keep: (id: number, thing: {close(): Promise<unknown>}) => void): StepCalls {
    return {
      openSteps: async ({id, table}) => {
        loadDuckDb()
        this.scratch ??= new Scratch()
        this.openCount++
        keep(id, {close: () => this.release()})
        if (table) await writeFile(join(this.folder, basename(table.name)), table.bytes)
      },
      openGroups: async ({id, spooling, options}) => {
        const {WorkerGroups} = await import('../table/steps/worker-groups.ts')
        const groups = new WorkerGroups(this.folder, spooling, options)
        this.groups.set(id, groups)
        keep(id, {close: () => groups.close().then(() => this.groups.delete(id))})
      },
      takeGroups: ({id, deflates}) => (this.groups.get(id) as WorkerGroups).take(deflates),
    }
  }

  /** Takes a block's rows out of it, if they are to be merged here. */
  async withhold(shardId: number, {trace}: SourceBlock): Promise<void> {
    const [groups, {spooled}] = [this.groups.get(shardId), trace]
    if (!groups || !spooled) return
    trace.spooled = undefined
    await groups.add(spooled)
  }

  private async release(): Promise<void> {
    if (--this.openCount > 0) return
    const {scratch} = this
    this.scratch = undefined
    await scratch?.close()
  }
}
