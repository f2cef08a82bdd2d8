import {settlesWithin} from '../core/waiting.ts'
import {availableParallelism, homedir} from 'node:os'
import type {Backend, BackendOptions, Shard, UnitSet} from '../core/backend.ts'
import {Run} from '../core/run.ts'
import type {BlockRows} from '../core/table.ts'
import {NarrowingError, type Source, type SourceBlock} from '../formats/source.ts'
import {recordOf, rowsOf} from '../protocol/block-record.ts'
import {
  type CallName,
  type KernelCall,
  type ReadAction,
  type ReadBlock,
  type ReadRequest,
  type ReadStep,
  type ReplyOf,
  type RequestOf,
  selects,
  type WorkerCalls,
  type WorkerHandle,
} from '../protocol/calls.ts'
import {openSource, reopenSource} from '../table/open.ts'
import {duckDbCalls} from './duckdb-cache.ts'
import {fileIdentity} from './file-identity.ts'
import {StepFiles} from './step-files.ts'

/** What a worker's entry point hands it, so that the service knows no kernel. */
export interface Equipment {
  openBackend(options: BackendOptions): Promise<Backend>
  /** In rows a millisecond. A worker that is alone needs none. */
  measureSpeed?(backend: Backend): Promise<number>
}

const CLOSE_WAIT_MS = 300

interface Closable {
  close(): Promise<unknown>
}

interface Read extends Closable {
  next(): Promise<ReadStep>
}

/** Answers the combiner's calls. A plain run calls it directly; a worker process puts it behind a transport. */
export class WorkerService implements WorkerHandle {
  private readonly backends = new Map<string, Promise<Backend>>()
  private readonly opened = new Map<number, Closable>()
  private readonly stepFiles = new StepFiles()
  private readonly equipment: Equipment

  constructor(equipment: Equipment) {
    this.equipment = equipment
  }

  private readonly calls: WorkerCalls = {
    ...duckDbCalls(),
    ...this.stepFiles.calls((id, thing) => this.keep(id, thing)),
    diagnose: async () => (await import('./diagnose.ts')).diagnose(),
    openBackend: async (options) => ({
      ...(await this.backend(options)).info,
      coreCount: options.threads ?? availableParallelism(),
    }),
    measureSpeed: async (options) => this.equipment.measureSpeed?.(await this.backend(options)) ?? 1,
    openShard: async ({id, backend, shape}) => this.keep(id, (await this.backend(backend)).openShard(shape)),
    load: ({shardId, block}) => this.find<Shard>(shardId).load(block),
    pass: ({shardId, name, parameters}) => this.find<Shard>(shardId).pass(name, parameters),
    map: ({shardId, name, parameters, blockId}) => this.find<Shard>(shardId).map(name, parameters, blockId),
    mapOnce: (request) => this.mapOnce(request.backend, request.block, request),
    openUnits: async ({id, backend, operationCount}) =>
      this.keep(id, (await this.backend(backend)).openUnits(operationCount)),
    passUnits: ({setId, name, parameters}) => this.find<UnitSet>(setId).pass(name, parameters),
    openSharedFiles: async ({id, description, threads}) =>
      this.keep(id, await reopenSource(description, new Run(), {threads})),
    openOwnFiles: async ({id, patterns, format, schema, threads}) => {
      await this.calls.release({id})
      const run = new Run()
      const paths = patterns.map((pattern) => pattern.replace(/^~(?=\/)/, homedir))
      const source = await openSource(paths, format, run, {reads: 'many', threads, schema})
      this.keep(id, source)
      const identities = await Promise.all(source.paths.map(fileIdentity))
      return {schema: source.schema, paths: source.paths, identities, warnings: run.warnings, notes: run.notes}
    },
    readHeads: async ({sourceId}) => this.find<Source>(sourceId).heads,
    beginRead: async ({id, ...request}) => this.keep(id, this.beginRead(request)),
    readNext: ({readId}) => this.find<Read>(readId).next(),
    release: async ({id}) => {
      const thing = this.opened.get(id)
      this.opened.delete(id)
      await thing?.close()
    },
  }

  async call<Name extends CallName>(name: Name, request: RequestOf<Name>): Promise<ReplyOf<Name>> {
    if (!Object.hasOwn(this.calls, name)) throw new Error(`A worker has no call named "${name}".`)
    return (this.calls[name] as (request: RequestOf<Name>) => Promise<ReplyOf<Name>>)(request)
  }

  async close(): Promise<void> {
    const things = [...this.opened.values()].reverse()
    const backends = [...this.backends.values()]
    this.opened.clear()
    this.backends.clear()
    // A user's code may never return. Closing the backend ends its thread.
    await settlesWithin(Promise.allSettled(things.map((thing) => thing.close())), CLOSE_WAIT_MS)
    await Promise.allSettled(backends.map(async (backend) => (await backend).close()))
  }

  private backend(options: BackendOptions): Promise<Backend> {
    const key = JSON.stringify(options)
    const backend = this.backends.get(key) ?? this.equipment.openBackend(options)
    this.backends.set(key, backend)
    return backend
  }

  private keep(id: number, thing: Closable): void {
    this.opened.set(id, thing)
  }

  private find<Thing extends Closable>(id: number): Thing {
    const thing = this.opened.get(id)
    if (!thing) throw new Error(`The worker holds nothing with the id ${id}.`)
    return thing as Thing
  }

  private async mapOnce(options: BackendOptions, block: BlockRows, call: KernelCall): Promise<unknown> {
    const {name, parameters, resultCellCount} = call
    // A few rows with wide results are as much work as many rows, and so are worth a thread too. A result counts with its text.
    // So is free text, of which a byte takes several times as long as a cell's.
    const textBytesPerRow = Math.ceil((3 * (block.passages?.bytes.length ?? 0)) / block.rowCount)
    const stateBytesPerRow = 32 * (resultCellCount ?? 0) + textBytesPerRow || undefined
    const shape = {width: block.dictionaries.length, expectedRowCount: block.rowCount, stateBytesPerRow}
    const shard = (await this.backend(options)).openShard(shape)
    try {
      await shard.load(block)
      return await shard.map(name, parameters, block.id)
    } finally {
      await shard.close()
    }
  }

  private async act(action: ReadAction, block: SourceBlock): Promise<ReadBlock> {
    if (action.kind === 'load') await this.stepFiles.withhold(action.shardId, block)
    const record = {...recordOf(block, action.kind === 'load' && action.fingerprint), carried: block.carried}
    if (block.rowCount === 0 || action.kind === 'carry') return record
    if (action.kind === 'map') return {...record, output: await this.mapOnce(action.backend, rowsOf(block), action)}
    await this.find<Shard>(action.shardId).load(rowsOf(block))
    return record
  }

  private beginRead({sourceId, plan, cut, selection, verifiesCuts, idBase = 0, action}: ReadRequest): Read {
    const stop = new AbortController()
    const run = new Run({signal: stop.signal})
    const wanted = selection && selects(selection)
    const leavesRowsInFile = action.kind === 'map' || (action.kind === 'load' && !action.fingerprint)
    const staging = plan.staging && {...plan.staging, folder: this.stepFiles.folder}
    const blocks = this.find<Source>(sourceId).read(
      {...plan, staging},
      {...cut, wanted, verifiesCuts, leavesRowsInFile, run},
    )
    const act = (block: SourceBlock): Promise<ReadBlock> => this.act(action, {...block, id: idBase + block.id})
    async function* readAll(): AsyncGenerator<ReadStep, undefined> {
      try {
        for await (const block of blocks) yield {block: await act(block)}
      } catch (error) {
        if (!(error instanceof NarrowingError)) throw error
        yield {narrowedPlan: error.plan}
      }
    }
    const steps = readAll()
    return {
      next: async () => (await steps.next()).value ?? {end: {warnings: run.warnings, notes: run.notes}},
      close: () => {
        stop.abort()
        return steps.return(undefined)
      },
    }
  }
}
