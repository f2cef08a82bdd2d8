import {HostError} from '../../core/errors.ts'
import type {Run} from '../../core/run.ts'
import type {FormatOptions, Input, LoadPlan, Schema} from '../../core/table.ts'
import type {BlockRecord, ReadAction} from '../../protocol/calls.ts'
import {type Member, WorkerLostError} from '../member.ts'
import type {Roster} from '../roster.ts'
import type {Ownership} from '../shares.ts'
import {abortable} from '../waiting.ts'
import type {Feed, Loading, StreamedBlock, Streaming} from './feed.ts'
import {type Holding, openHoldings} from './holdings.ts'
import {RemoteRead} from './remote-read.ts'

function asFinal(error: unknown): unknown {
  if (!(error instanceof WorkerLostError)) return error
  return new HostError(`${error.message} With --data hosts, no other host has its rows.`, {
    code: 'host-lost',
    host: error.host,
    cure: 'Run again when it is back. With --checkpoint FILE, a run goes on from where it stopped.',
  })
}

export async function openHostsFeed(input: Input, format: FormatOptions, roster: Roster, run: Run): Promise<Feed> {
  const members = await roster.members(run)
  const id = roster.newId()
  try {
    const [lostHost] = roster.report().lostHosts
    if (lostHost !== undefined) throw new WorkerLostError(lostHost, 'it is out of reach.')
    const opening = openHoldings(members, {id, input, format, threads: roster.options.threads}, run)
    return new HostsFeed(await abortable(opening, run.signal), id, roster, run)
  } catch (error) {
    for (const member of members) void member.release(id)
    throw asFinal(error)
  }
}

/** Each host reads its own files. Its blocks are one slot, which cannot move. */
class HostsFeed implements Feed {
  readonly schema: Schema
  readonly files: Feed['files']
  private readonly members: Member[]
  private readonly firstFiles: number[] = []
  /** Host h numbers its blocks from h × this. */
  private readonly idStride: number
  private readonly sourceId: number
  private readonly roster: Roster
  private readonly run: Run

  constructor(holdings: readonly Holding[], sourceId: number, roster: Roster, run: Run) {
    const estimatedRowCount = holdings.reduce((sum, {schema}) => sum + schema.estimatedRowCount, 0)
    this.schema = {...holdings[0].schema, estimatedRowCount}
    this.files = []
    for (const {member, paths} of holdings) {
      this.firstFiles.push(this.files.length)
      for (const path of paths) this.files.push({host: member.host, path})
    }
    this.members = holdings.map(({member}) => member)
    this.idStride = Math.floor(2 ** 31 / holdings.length)
    this.sourceId = sourceId
    this.roster = roster
    this.run = run
  }

  share(): Ownership {
    const {members, idStride} = this
    return {
      slotCount: members.length,
      slotOf: (id) => Math.floor(id / idStride),
      ownerOfSlot: (slot) => members[slot],
      get isWhole(): boolean {
        return members.every(({loss}) => !loss)
      },
      reassign: () => {
        for (const {loss} of members) if (loss) throw asFinal(loss)
        return []
      },
    }
  }

  fileOf({id, fileIndex}: BlockRecord): number {
    return this.firstFiles[Math.floor(id / this.idStride)] + fileIndex
  }

  async load(loading: Loading): Promise<void> {
    const {plan, shardId, fingerprint} = loading
    await loading.ownership
    const reads = this.members.map((member) => this.beginRead(member, plan, {kind: 'load', shardId, fingerprint}))
    let done = 0
    const drain = async (read: RemoteRead): Promise<void> => {
      for (let block = await read.next(); block; block = await read.next()) {
        loading.onBlock(block)
        done += block.rowCount
        this.showProgress(done)
      }
    }
    try {
      await Promise.all(reads.map(drain))
    } catch (error) {
      throw asFinal(error)
    } finally {
      for (const read of reads) read.close()
    }
  }

  async *stream({plan, engage, ...call}: Streaming): AsyncGenerator<StreamedBlock> {
    const {backendOf} = await engage()
    yield* this.readInTurn(plan, (member) => ({kind: 'map', backend: backendOf(member), ...call}))
  }

  carried(plan: LoadPlan): AsyncIterable<StreamedBlock> {
    return this.readInTurn(plan, () => ({kind: 'carry'}))
  }

  async close(): Promise<void> {
    for (const member of this.members) void member.release(this.sourceId)
  }

  private beginRead(member: Member, plan: LoadPlan, action: ReadAction): RemoteRead {
    const idBase = this.members.indexOf(member) * this.idStride
    return new RemoteRead(
      member,
      this.roster.newId(),
      {sourceId: this.sourceId, plan, cut: {}, idBase, action},
      this.run,
    )
  }

  private showProgress(done: number): void {
    this.run.progress({stage: 'reading', done, total: Math.max(done, this.schema.estimatedRowCount), unit: 'rows'})
  }

  private async *readInTurn(plan: LoadPlan, actionOf: (member: Member) => ReadAction): AsyncGenerator<StreamedBlock> {
    const reads = this.members.map((member) => this.beginRead(member, plan, actionOf(member)))
    let done = 0
    try {
      for (const [index, read] of reads.entries()) {
        for (let block = await read.next(); block; block = await read.next()) {
          done += block.rowCount
          this.showProgress(done)
          yield {...block, member: this.members[index]}
        }
      }
    } catch (error) {
      throw asFinal(error)
    } finally {
      for (const read of reads) read.close()
    }
  }
}
