import type {ShardShape} from '../core/backend.ts'
import {GpumineError, UserError} from '../core/errors.ts'
import type {Carry, Dataset, MappedBlock} from '../core/fleet.ts'
import type {Pass, RowMap} from '../core/pass.ts'
import type {Run} from '../core/run.ts'
import type {LoadPlan} from '../core/table.ts'
import {countOf, displayName} from '../core/terminal-text.ts'
import {joinRowHashes} from '../protocol/block-record.ts'
import type {BlockRecord} from '../protocol/calls.ts'
import {CarriedRecords} from '../formats/writing/carried-records.ts'
import {ExtentTally, mergeSummaries} from './extent.ts'
import type {Feed, Loading} from './feeds/feed.ts'
import {ignoreLoss, type Member} from './member.ts'
import type {Roster} from './roster.ts'
import {type Ownership, ownerOf} from './shares.ts'
import {abortable, awaitedLater, heedSignal, pipelined} from '../core/waiting.ts'

export interface LoadAttempt {
  plan: LoadPlan
  operationCount: number
  needs: Omit<ShardShape, 'width' | 'expectedRowCount'>
  fingerprint: boolean
  verifiesCuts: boolean
}

const inputChanged = (): GpumineError =>
  new GpumineError('The input changed while the job was running.', {
    code: 'input-changed',
    cure: 'Run again once nothing writes to it.',
  })

/** The second read, begun beside the first. `map` takes its cells away. */
export interface EarlyRead {
  carry: Carry
  cells?: CarriedRecords
}

export const readCarried = (feed: Feed, carry: Carry): CarriedRecords | undefined =>
  carry.carry && new CarriedRecords(feed.carried({fields: [], ...carry}))

/** A table's rows on the workers. It keeps no row itself: a lost worker's blocks are read again. */
export class LoadedRows {
  private readonly feed: Feed
  private readonly roster: Roster
  private readonly run: Run
  private readonly attempt: LoadAttempt
  private readonly shardId: number
  private readonly records = new Map<number, BlockRecord>()
  private members: Member[] = []
  private holders: Member[] = []
  private opening?: Promise<Ownership>
  private ownership?: Ownership
  private repair?: Promise<void>
  private earlyRead?: EarlyRead

  constructor(feed: Feed, roster: Roster, run: Run, attempt: LoadAttempt) {
    this.feed = feed
    this.roster = roster
    this.run = run
    this.attempt = attempt
    this.shardId = roster.newId()
  }

  async load(earlyRead?: EarlyRead): Promise<Dataset> {
    this.earlyRead = earlyRead
    const {plan, fingerprint} = this.attempt
    // The feed starts its threads before this reaches the backend, since the first step of `openShards` is to wait.
    const opening = awaitedLater(this.openShards())
    this.opening = opening
    const onBlock = (record: BlockRecord): void => void this.records.set(record.id, record)
    await this.feed.load(this.loading(opening, onBlock))
    await this.fill(await abortable(opening, this.run.signal), onBlock)

    const records = [...this.records.values()].sort((left, right) => left.id - right.id)
    this.feed.settle?.(records)
    const tally = new ExtentTally(this.feed)
    const blocks: Dataset['blocks'] = []
    for (const record of records) {
      if (record.rowCount > 0) blocks.push({id: record.id, firstRow: tally.extent.rowCount, rowCount: record.rowCount})
      tally.add(record)
    }
    if (blocks.length === 0) throw this.noRows(tally.extent.droppedCount)
    return {
      ...tally.finish(),
      plan,
      blocks,
      summaries: mergeSummaries(records, plan.fields.length),
      fingerprint: fingerprint ? joinRowHashes(records) : undefined,
      pass: (pass, parameters) => this.pass(pass, parameters),
      map: (map, parameters, carry) => this.map(records, map, parameters, carry),
      release: () => this.release(),
    }
  }

  async release(): Promise<void> {
    const releasing = Promise.allSettled([this.opening]).then(() =>
      Promise.all(this.members.map((member) => member.release(this.shardId))),
    )
    await abortable(releasing, this.run.signal).catch(() => {})
  }

  private async openShards(): Promise<Ownership> {
    const {plan, operationCount, needs} = this.attempt
    const crew = await this.roster.engage(operationCount, this.run)
    this.members = [...crew.weights.keys()]
    const totalWeight = [...crew.weights.values()].reduce((sum, weight) => sum + weight)
    const open = ([member, weight]: [Member, number]): Promise<void> => {
      const expectedRowCount = Math.ceil((this.feed.schema.estimatedRowCount * weight) / totalWeight)
      const shape = {width: plan.fields.length, expectedRowCount, ...needs}
      return member.call('openShard', {id: this.shardId, backend: crew.backendOf(member), shape}).catch(ignoreLoss)
    }
    await Promise.all([...crew.weights].map(open))
    return this.feed.share(crew)
  }

  private loading(ownership: Promise<Ownership>, onBlock: Loading['onBlock']): Loading {
    const {plan, fingerprint, verifiesCuts} = this.attempt
    return {plan, fingerprint, verifiesCuts, shardId: this.shardId, ownership, onBlock}
  }

  /** Loads lost workers' blocks onto the others, until every block has a living owner. */
  private async fill(ownership: Ownership, onBlock: Loading['onBlock']): Promise<void> {
    while (!ownership.isWhole) {
      await this.feed.load(this.loading(Promise.resolve(ownership), onBlock), ownership.reassign())
    }
    this.members = this.members.map(({latest}) => latest)
    for (const member of this.members) member.rowCount = 0
    for (const {id, rowCount} of this.records.values()) ownerOf(ownership, id).rowCount += rowCount
    this.holders = this.members.filter(({rowCount}) => rowCount > 0)
    this.ownership = ownership
  }

  private async recover(ownership: Ownership): Promise<void> {
    const awaited = new Set([...this.records.keys()].filter((id) => ownerOf(ownership, id).loss))
    await this.fill(ownership, ({id, rowCount, rowHash, trace}) => {
      const known = this.records.get(id)
      const isSame =
        known?.rowCount === rowCount && known.trace.end === trace.end && known.rowHash?.join() === rowHash?.join()
      if (!isSame) throw inputChanged()
      awaited.delete(id)
    })
    if (awaited.size > 0 || this.feed.hasChanged?.()) throw inputChanged()
    this.repair = undefined
  }

  /** Repeats `work` until it ends with no worker lost. It starts only while every block is in place. */
  private async despiteLosses<Result>(work: (ownership: Ownership) => Promise<Result>): Promise<Result> {
    const ownership = this.ownership as Ownership
    for (;;) {
      while (this.repair || !ownership.isWhole) {
        this.repair ??= this.run.stage('recover', () => this.recover(ownership))
        await this.repair
      }
      try {
        return await work(ownership)
      } catch (error) {
        ignoreLoss(error)
      }
    }
  }

  private async pass<Parameters, Result>(pass: Pass<Parameters, Result>, parameters: Parameters): Promise<Result> {
    await heedSignal(this.run.signal)
    const request = {shardId: this.shardId, name: pass.name, parameters}
    // Early partials are merged while the others are still on their way.
    const merge = async (left: Promise<Result>, right: Promise<Result>): Promise<Result> =>
      pass.combine(...(await Promise.all([left, right])))
    const sweep = (): Promise<Result> =>
      this.holders.map((member) => member.call('pass', request) as Promise<Result>).reduce(merge)
    return abortable(this.despiteLosses(sweep), this.run.signal)
  }

  private async *map<Parameters, Output>(
    records: readonly BlockRecord[],
    {name}: RowMap<Parameters, Output>,
    parameters: Parameters,
    carry: Carry = {},
  ): AsyncGenerator<MappedBlock<Output>> {
    const {shardId, run} = this
    const mapBlock = async ({id: blockId, rowCount, dropped}: BlockRecord): Promise<MappedBlock<Output>> => {
      if (rowCount === 0) return {rowCount, dropped}
      const ask = (ownership: Ownership): Promise<unknown> =>
        ownerOf(ownership, blockId).call('map', {shardId, blockId, name, parameters})
      return {rowCount, dropped, output: (await this.despiteLosses(ask)) as Output}
    }
    const early = this.earlyRead?.carry === carry ? this.earlyRead : undefined
    const cells = early?.cells ?? readCarried(this.feed, carry)
    if (early) early.cells = undefined
    try {
      for await (const block of pipelined(records, 6 + 2 * this.holders.length, run.signal, mapBlock)) {
        const recordCount = block.rowCount + block.dropped.length
        const carried = cells && (await abortable(cells.take(recordCount), run.signal))
        if (carried && carried.ends.length !== recordCount) throw inputChanged()
        yield {...block, carried}
      }
      if (cells && this.feed.hasChanged?.()) throw inputChanged()
    } finally {
      cells?.close()
    }
  }

  private noRows(droppedCount: number): UserError {
    const {files} = this.feed
    const file = files.length === 1 ? files[0].path : undefined
    const name = file === undefined ? 'The input' : displayName(file)
    if (droppedCount === 0) {
      return new UserError(`${name} has no rows.`, {code: 'no-rows', file, cure: 'Give a table with at least one row.'})
    }
    return new UserError(
      `${name} has no usable row: ${countOf(droppedCount, 'row was', 'rows were')} dropped or skipped.`,
      {
        code: 'no-rows',
        file,
        cure: 'Leave out the columns whose cells are missing or unreadable, with --exclude.',
      },
    )
  }
}
