import {Backlog} from '../backlog.ts'
import {handOver} from '../../core/hand-over.ts'
import {statSync} from 'node:fs'
import {availableParallelism} from 'node:os'
import type {Run} from '../../core/run.ts'
import type {LoadPlan, Schema} from '../../core/table.ts'
import type {CutOptions, Source, SourceBlock} from '../../formats/source.ts'
import {recordOf, rowsOf} from '../../protocol/block-record.ts'
import {type BlockRecord, type ReadBlock, selects} from '../../protocol/calls.ts'
import {ignoreLoss} from '../member.ts'
import type {Crew} from '../roster.ts'
import {type Ownership, ownerOf, Shares} from '../shares.ts'
import {awaitedLater, pipelined} from '../../core/waiting.ts'
import type {Feed, Loading, StreamedBlock, Streaming} from './feed.ts'

/** Enough for shares to follow weights within a few percent, and for a lost worker's rows to spread out. */
const BLOCKS_PER_WORKER = 16
const SLOTS_PER_WORKER = 64

/** About what the threads parse while a device opens. */
const LOAD_READ_AHEAD_BYTES = 384 << 20

/** Small blocks keep a stream's memory flat. Their fixed cost falls on one thread, so it counts only beside many cores. */
const STREAMED_BYTES_PER_CORE = 256 << 10

function stampOf({description}: Source): string {
  const stats = description?.files.map(({path}) => statSync(path, {throwIfNoEntry: false}))
  return stats?.map((found) => `${found?.size} ${found?.mtimeMs}`).join() ?? ''
}

/** The table is read on this machine, and its blocks are sent. */
export class LocalFeed implements Feed {
  readonly schema: Schema
  readonly files: Feed['files']
  readonly source: Source
  protected readonly run: Run
  protected readonly cut: CutOptions
  private readonly isOneMachine: boolean
  private readonly depth: number
  private readonly stamp: string

  /** `isOneMachine` says that every worker runs on this one. */
  constructor(source: Source, workerCount: number, run: Run, isOneMachine = false) {
    this.isOneMachine = isOneMachine
    this.source = source
    this.run = run
    this.schema = source.schema
    this.files = source.paths.map((path) => ({host: 'local', path}))
    this.cut = workerCount > 1 ? {minBlockCount: workerCount * BLOCKS_PER_WORKER} : {}
    this.depth = Math.min(64, 2 + (isOneMachine ? 2 : 5) * workerCount)
    this.stamp = stampOf(source)
  }

  hasChanged(): boolean {
    return stampOf(this.source) !== this.stamp
  }

  share({weights}: Crew): Ownership {
    return new Shares(weights, weights.size * SLOTS_PER_WORKER)
  }

  fileOf({fileIndex}: BlockRecord): number {
    return fileIndex
  }

  async load(loading: Loading, slots?: number[]): Promise<void> {
    const {plan, shardId, fingerprint} = loading
    const wanted = slots && selects({period: (await loading.ownership).slotCount, slots, fromId: 0})
    const leavesRowsInFile = this.isOneMachine && !fingerprint
    const options = {
      ...this.cut,
      wanted,
      leavesRowsInFile,
      verifiesCuts: wanted && true,
      readAheadBytes: LOAD_READ_AHEAD_BYTES,
    }
    const backlog = new Backlog(this.run, this.depth)
    const send = async (block: SourceBlock): Promise<BlockRecord> => {
      const owner = ownerOf(await loading.ownership, block.id)
      // Parsers that ran far ahead would take the cores from the threads that encrypt, which are the slower.
      if (!this.isOneMachine) options.readAheadBytes = 0
      const record = recordOf(block, fingerprint)
      handOver(block.cells)
      if (block.rowCount > 0) await backlog.time(owner.call('load', {shardId, block: rowsOf(block)})).catch(ignoreLoss)
      return record
    }
    for await (const record of pipelined(this.source.read(plan, options), this.depth, this.run.signal, send)) {
      loading.onBlock(record)
    }
  }

  async *stream({plan, engage, ...call}: Streaming): AsyncGenerator<StreamedBlock> {
    const maxBlockBytes = Math.max(2, availableParallelism()) * STREAMED_BYTES_PER_CORE
    const blocks = this.source.read(plan, {...this.cut, maxBlockBytes, leavesRowsInFile: this.isOneMachine})
    const ready = awaitedLater(engage().then((crew) => ({crew, shares: this.share(crew)})))
    // On the CPU each block is mapped by one thread.
    const depth = Math.min(64, Math.max(this.depth, availableParallelism()))
    const backlog = new Backlog(this.run, depth)
    yield* pipelined(blocks, depth, this.run.signal, async (block) => {
      const {crew, shares} = await ready
      const record = {...recordOf(block), carried: block.carried}
      for (;;) {
        if (!shares.isWhole) shares.reassign()
        const member = ownerOf(shares, block.id)
        if (block.rowCount === 0) return {...record, member}
        const request = {backend: crew.backendOf(member), block: rowsOf(block), ...call}
        const mapping = member.call('mapOnce', request)
        // On a CPU, the wait may as well be for the kernel.
        const mapped = await (member.opened?.isGpu ? backlog.time(mapping) : mapping).then(
          (output) => ({output}),
          ignoreLoss,
        )
        if (mapped) return {...record, ...mapped, member}
      }
    })
    await ready
  }

  carried(plan: LoadPlan): AsyncIterable<ReadBlock> {
    return this.source.read(plan, this.cut)
  }

  close(): Promise<void> {
    return this.source.close()
  }
}
