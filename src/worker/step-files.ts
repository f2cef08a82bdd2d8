// A worker's scratch folder for the steps: the joined tables that it was sent, and the rows that wait to be fetched.
import {open, rm, writeFile} from 'node:fs/promises'
import {basename, join} from 'node:path'
import {loadDuckDb} from '../formats/duckdb/library.ts'
import type {StepCalls} from '../protocol/step-calls.ts'
import {Scratch} from '../table/steps/scratch.ts'

const PART_BYTES = 4 << 20

export class StepFiles {
  private scratch?: Scratch
  private openCount = 0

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
        if (table) await writeFile(this.pathOf(table.name), table.bytes)
      },
      mergeGroups: async ({files, groups, options}) =>
        (await import('../table/steps/session.ts')).mergeGroups(this.folder, files, groups, options),
      takeSpooled: async ({name, position}) => {
        const file = await open(this.pathOf(name))
        const {buffer, bytesRead} = await file
          .read(Buffer.allocUnsafeSlow(PART_BYTES), 0, PART_BYTES, position)
          .finally(() => file.close())
        if (bytesRead < PART_BYTES) await rm(this.pathOf(name))
        return {bytes: buffer.subarray(0, bytesRead), isLast: bytesRead < PART_BYTES}
      },
    }
  }

  private pathOf(name: string): string {
    return join(this.folder, basename(name))
  }

  private async release(): Promise<void> {
    if (--this.openCount > 0) return
    const {scratch} = this
    this.scratch = undefined
    await scratch?.close()
  }
}
