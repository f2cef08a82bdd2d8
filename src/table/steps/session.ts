// What the steps of one table share: the scratch folder, the tables that they open, and the queries that finish them.
import {rm} from 'node:fs/promises'
import {availableParallelism} from 'node:os'
import {join} from 'node:path'
import {GpumineError, messageOf} from '../../core/errors.ts'
import {memoryShare} from '../../core/memory-limit.ts'
import {Run} from '../../core/run.ts'
import type {Spooling} from '../../core/stages.ts'
import type {FormatOptions} from '../../core/table.ts'
import type {Database} from '../../formats/duckdb/open.ts'
import type {Source, Spooled} from '../../formats/source.ts'
import {openSource} from '../open.ts'
import {gatheredIn, partsSql, withShortcuts} from './gathering.ts'
import {copySql, newFileName, openSandbox, threadSandbox} from './sandbox.ts'
import {Scratch} from './scratch.ts'

export interface SessionOptions extends Pick<FormatOptions, 'stepMemoryBytes' | 'na' | 'onBadRow'> {
  seed?: number
  threads?: number
}

/** DuckDB fails, and does not spill, when its threads have less than this each. */
const LEAST_BYTES_PER_THREAD = 64 * 2 ** 20

export function openFinisher(
  folder: string,
  {stepMemoryBytes, threads}: SessionOptions,
  signal?: AbortSignal,
): Promise<Database> {
  const memoryBytes = stepMemoryBytes ?? memoryShare().memoryBytes / 4
  const most = Math.max(1, Math.floor(memoryBytes / LEAST_BYTES_PER_THREAD))
  return openSandbox(folder, {memoryBytes, threads: Math.min(most, threads ?? availableParallelism()), signal})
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

export async function removeFiles(folder: string, files: readonly Spooled[]): Promise<void> {
  await Promise.all(files.map(({name}) => rm(join(folder, name), {force: true})))
}

/** Makes one file of a worker's, with one row for each group, so that no more than that is sent. */
export async function mergeGroups(
  folder: string,
  files: readonly Spooled[],
  groups: Required<Spooling>['groups'],
  options: SessionOptions,
): Promise<Spooled> {
  const [database, name, gathered] = [await openFinisher(folder, options), newFileName(), gatheredIn(folder, files)]
  const parts = partsSql(groups, gathered)
  const select = gathered.merged ? `SELECT ${groups.merge} FROM ${parts} GROUP BY ALL` : `FROM ${parts}`
  try {
    await database.run(copySql(await withShortcuts(database, select, gathered, groups.shortcuts), folder, name, 'zstd'))
  } catch (error) {
    throw shortageOf(error) ?? error
  } finally {
    database.close()
  }
  await removeFiles(folder, files)
  return {name, isMerged: true}
}

export class Session {
  readonly run: Run
  readonly options: SessionOptions
  private readonly scratch = new Scratch()
  private readonly sources = new Map<string, Promise<Source>>()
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
    return (this.finishing ??= openFinisher(this.folder, this.options, this.run.signal))
  }

  /** A table of the user's besides the input. Its format is guessed, since the flags describe the input's. */
  openSide(path: string): Promise<Source> {
    const {na, onBadRow, threads} = this.options
    return this.keep(path, () => openSource(path, {na, onBadRow}, this.run, {reads: 'many', threads}))
  }

  openResult(fileName: string, names: string[]): Promise<Source> {
    const [path, quiet] = [join(this.folder, fileName), new Run({signal: this.run.signal})]
    return this.keep(path, () => openSource(path, {names}, quiet, {reads: 'many', threads: this.options.threads}))
  }

  /** Never fails. */
  async close(): Promise<void> {
    const sources = Array.from(this.sources.values(), async (source) => (await source).close())
    await Promise.allSettled([...sources, this.finishing?.then((database) => database.close())])
    await this.scratch.close().catch(() => {})
  }

  private keep(path: string, open: () => Promise<Source>): Promise<Source> {
    const source = this.sources.get(path) ?? open()
    this.sources.set(path, source)
    return source
  }
}
