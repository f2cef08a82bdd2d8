// What the steps of one table share: the scratch folder, the tables that they open, and the queries that finish them.
import {availableParallelism} from 'node:os'
import {GpumineError, messageOf} from '../../core/errors.ts'
import {memoryShare} from '../../core/memory-limit.ts'
import {Run} from '../../core/run.ts'
import type {FormatOptions} from '../../core/table.ts'
import {openHeld} from '../../formats/duckdb/held.ts'
import type {Database} from '../../formats/duckdb/open.ts'
import type {Source} from '../../formats/source.ts'
import {openSource, sourceOfFile} from '../open.ts'
import {openSandbox, threadSandbox} from './sandbox.ts'
import {Scratch} from './scratch.ts'
import type {Limits} from './tuning.ts'

export interface SessionOptions extends Pick<FormatOptions, 'stepMemoryBytes' | 'na' | 'onBadRow'> {
  seed?: number
  threads?: number
}

/** DuckDB fails, and does not spill, when its threads have less than this each. */
const LEAST_BYTES_PER_THREAD = 64 * 2 ** 20

export function limitsOf({stepMemoryBytes, threads}: SessionOptions): Limits {
  const memoryBytes = stepMemoryBytes ?? memoryShare().memoryBytes / 4
  const most = Math.max(1, Math.floor(memoryBytes / LEAST_BYTES_PER_THREAD))
  return {memoryBytes, threads: Math.min(most, threads ?? availableParallelism())}
}

/** What the machine lacked, where that is why a query failed. */
export function shortageOf(error: unknown): GpumineError | undefined {
  const [, kind, reason] = /^(Out of Memory|IO) Error: (.*)/.exec(messageOf(error)) ?? []
  if (kind === undefined) return undefined
  return kind === 'IO'
    ? new GpumineError(`The steps cannot use their scratch folder: ${reason}`, {
        code: 'cannot-write',
        cure: 'Name a folder with room in TMPDIR.',
      })
    : new GpumineError(`The steps ran out of memory: ${reason}`, {
        code: 'out-of-memory',
        cure: 'Allow more with --step-memory, or use fewer --threads.',
      })
}

export function throwShortage(error: unknown): never {
  throw shortageOf(error) ?? error
}

export class Session {
  readonly run: Run
  readonly options: SessionOptions
  private readonly scratch = new Scratch()
  private readonly sources = new Map<string, Promise<Source>>()
  private readonly chores: Promise<void>[] = []
  private finishing?: Promise<Database>

  constructor(options: SessionOptions, run: Run) {
    this.options = options
    this.run = run
  }

  get folder(): string {
    return this.scratch.folder
  }

  /** For parsing and binding. */
  planner(): Promise<Database> {
    return threadSandbox(this.folder)
  }

  /** With all the threads, and within the memory limit. */
  finisher(): Promise<Database> {
    return (this.finishing ??= openSandbox(this.folder, {...limitsOf(this.options), signal: this.run.signal}))
  }

  /** A table of the user's besides the input. Its format is guessed, since the flags describe the input's. */
  openSide(path: string): Promise<Source> {
    const {na, onBadRow, threads} = this.options
    return this.keep(path, () => openSource(path, {na, onBadRow}, this.run, {reads: 'many', threads}))
  }

  /** For a table of the finisher's. */
  openResult(table: string, names: string[]): Promise<Source> {
    const [quiet, {threads}] = [new Run({signal: this.run.signal}), this.options]
    const open = async (): Promise<Source> =>
      sourceOfFile(await openHeld(await this.finisher(), table, names), quiet, {reads: 'many', threads})
    return this.keep(table, open)
  }

  /** For work that the job need not wait for. */
  awaitAtClose(chore: Promise<void>): void {
    this.chores.push(chore)
  }

  /** Never fails. */
  async close(): Promise<void> {
    const sources = Array.from(this.sources.values(), async (source) => (await source).close())
    await Promise.allSettled([...sources, ...this.chores])
    await this.finishing?.then((database) => database.close()).catch(() => {})
    await this.scratch.close().catch(() => {})
  }

  private keep(path: string, open: () => Promise<Source>): Promise<Source> {
    const source = this.sources.get(path) ?? open()
    this.sources.set(path, source)
    return source
  }
}
