// The folder in which one process keeps joined tables and DuckDB's spill.
import {mkdtempSync, realpathSync, rmSync} from 'node:fs'
import {tmpdir} from 'node:os'
import {join} from 'node:path'
import {onExit} from '../../core/cleanup.ts'
import {GpumineError, messageOf} from '../../core/errors.ts'

export class Scratch {
  readonly folder: string
  private readonly withdraw: () => void

  constructor() {
    try {
      this.folder = realpathSync(mkdtempSync(join(tmpdir(), 'gpumine-steps-')))
    } catch (cause) {
      const cure = 'Name a folder with room in TMPDIR.'
      throw new GpumineError(`The steps need a scratch folder: ${messageOf(cause)}.`, {code: 'cannot-write', cure})
    }
    this.withdraw = onExit(() => this.remove())
  }

  async close(): Promise<void> {
    await (await import('./sandbox.ts')).closeThreadSandbox(this.folder)
    this.withdraw()
    this.remove()
  }

  private remove(): void {
    rmSync(this.folder, {recursive: true, force: true, maxRetries: 3})
  }
}
