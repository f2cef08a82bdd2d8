import {warnOfSkipped} from '../../table/traces.ts'
import type {BlockTrace} from '../../formats/source.ts'
import {HostError} from '../../core/errors.ts'
import type {Run} from '../../core/run.ts'
import type {StagedPlan} from '../../core/stages.ts'
import type {HeadCell} from '../../formats/head.ts'
import type {FormatOptions, Input, LoadPlan, Schema} from '../../core/table.ts'
import type {BlockRecord, ReadAction} from '../../protocol/calls.ts'
import {byHost, type Member, WorkerLostError} from '../member.ts'
import type {Roster} from '../roster.ts'
import {allSlots, type Ownership} from '../shares.ts'
import {abortable} from '../../core/waiting.ts'
import type {Feed, Loading, StreamedBlock, Streaming} from './feed.ts'
import {type Holding, headsAcross, openHoldings} from './holdings.ts'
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
    const hosts = byHost(members)
    const opening = openHoldings(hosts, {id, input, format, threads: roster.options.threads, run})
    return new HostsFeed(await abortable(opening, run.signal), hosts, id, roster, run)
  } catch (error) {
    for (const member of members) void member.release(id)
    throw asFinal(error)
  }
}

/** A host's blocks are dealt to its cards in turn. This is one card's turn. */
interface Slot {
  host: number
  turn: number
  turnCount: number
}

const BLOCKS_PER_CARD = 16

/** Each host reads its own files. Its blocks can move among its own workers alone. */
class HostsFeed implements Feed {
  readonly schema: Schema
  readonly files: Feed['files']
  private readonly hosts: Member[][]
  private readonly slots: Slot[]
  private readonly firstFiles: number[] = []
  /** Host h numbers its blocks from h × this. */
  private readonly idStride: number
  private readonly sourceId: number
  private readonly roster: Roster
  private readonly run: Run
  /** By host, once `numberRows` has counted them. */
  private readonly rowCounts: number[] = []
  private numbering?: Promise<void>

  constructor(holdings: readonly Holding[], hosts: Member[][], sourceId: number, roster: Roster, run: Run) {
    const estimatedRowCount = holdings.reduce((sum, {schema}) => sum + schema.estimatedRowCount, 0)
    const columns = holdings[0].schema.columns.map((column, at) =>
      holdings.every(({schema}) => schema.columns[at].type === column.type) ? column : {...column, type: undefined},
    )
    this.schema = {...holdings[0].schema, columns, estimatedRowCount}
    this.files = []
    for (const {member, paths} of holdings) {
      this.firstFiles.push(this.files.length)
      for (const path of paths) this.files.push({host: member.settings.host, path})
    }
    this.hosts = hosts
    this.slots = hosts.flatMap((members, host) => members.map((_, turn) => ({host, turn, turnCount: members.length})))
    this.idStride = Math.floor(2 ** 31 / holdings.length)
    this.sourceId = sourceId
    this.roster = roster
    this.run = run
  }

  share(): Ownership {
    const {hosts, slots, idStride} = this
    const owners = slots.map((slot) => this.readerOf(slot))
    const firstSlots = hosts.map((_, host) => slots.findIndex((slot) => slot.host === host))
    return {
      slotCount: slots.length,
      slotOf(id): number {
        const host = Math.floor(id / idStride)
        return firstSlots[host] + ((id % idStride) % hosts[host].length)
      },
      ownerOfSlot: (slot) => owners[slot],
      get isWhole(): boolean {
        return owners.every(({loss}) => !loss)
      },
      reassign: () => {
        const moved = owners.flatMap(({loss}, slot) => (loss ? slot : []))
        for (const slot of moved) owners[slot] = this.readerOf(slots[slot])
        return moved
      },
    }
  }

  fileOf({id, fileIndex}: BlockRecord): number {
    return this.firstFiles[Math.floor(id / this.idStride)] + fileIndex
  }

  async load(loading: Loading, slots?: number[]): Promise<void> {
    const {plan, shardId, fingerprint} = loading
    const ownership = await loading.ownership
    const wanted = slots ?? allSlots(ownership)
    const action = {kind: 'load', shardId, fingerprint} as const
    const reads = wanted.map((slot) => this.beginRead(ownership.ownerOfSlot(slot), this.slots[slot], plan, action))
    const traces: BlockTrace[][] = this.hosts.map(() => [])
    let done = 0
    const drain = async (read: RemoteRead, slot: Slot): Promise<void> => {
      try {
        for (let block = await read.next(); block; block = await read.next()) {
          loading.onBlock(block)
          traces[slot.host].push(block.trace)
          done += block.rowCount
          this.showProgress(done)
        }
      } catch (error) {
        if (!(error instanceof WorkerLostError)) throw error
        // Fails at once where nobody can read the slot again.
        this.readerOf(slot)
      }
    }
    try {
      await Promise.all(reads.map((read, index) => drain(read, this.slots[wanted[index]])))
    } finally {
      for (const read of reads) read.close()
    }
    if (!slots) for (const [host, own] of traces.entries()) this.warnOfSkipped(host, own)
  }

  async *stream({plan, engage, ...call}: Streaming): AsyncGenerator<StreamedBlock> {
    const {backendOf} = await engage()
    yield* this.readInTurn(plan, (member) => ({kind: 'map', backend: backendOf(member), ...call}))
  }

  carried(plan: LoadPlan): AsyncIterable<StreamedBlock> {
    return this.readInTurn(plan, () => ({kind: 'carry'}))
  }

  async readers(): Promise<Member[]> {
    return this.hosts.flat()
  }

  async heads(): Promise<HeadCell[][]> {
    const members = this.hosts.map(([member]) => member)
    const heads = await headsAcross(members, this.sourceId, this.schema.columns.length).catch((error: unknown) => {
      throw asFinal(error)
    })
    return heads.map(({cells}) => cells)
  }

  numberRows(): Promise<void> {
    const count = async (): Promise<void> => {
      for await (const {id, rowCount} of this.carried({fields: []})) {
        const host = Math.floor(id / this.idStride)
        this.rowCounts[host] = (this.rowCounts[host] ?? 0) + rowCount
      }
    }
    return (this.numbering ??= count())
  }

  async close(): Promise<void> {
    for (const member of this.hosts.flat()) void member.release(this.sourceId)
  }

  /** The slot's own worker, or else another of its host. */
  private readerOf({host, turn}: Slot): Member {
    const members = this.hosts[host].map(({latest}) => latest)
    const reader = [members[turn], ...members].find(({loss}) => !loss)
    if (!reader) throw asFinal(members[turn].loss)
    return reader
  }

  private beginRead(member: Member, {host, turn, turnCount}: Slot, given: StagedPlan, action: ReadAction): RemoteRead {
    const firstRow = this.rowCounts.slice(0, host).reduce((sum, count) => sum + count, 0)
    const plan: StagedPlan = {...given, staging: given.staging && {...given.staging, firstRow}}
    const request = {sourceId: this.sourceId, plan, cut: {}, idBase: host * this.idStride, action}
    const part = {
      cut: {minBlockCount: turnCount * BLOCKS_PER_CARD},
      selection: {period: turnCount, slots: [turn], fromId: 0},
      verifiesCuts: true,
    }
    return new RemoteRead(member, this.roster.newId(), turnCount > 1 ? {...request, ...part} : request, this.run)
  }

  /** A reader of all of a host's blocks gives the warning itself. */
  private warnOfSkipped(host: number, traces: BlockTrace[]): void {
    if (this.hosts[host].length === 1) return
    const skipping = traces.filter(({skippedCount}) => skippedCount > 0).sort((left, right) => left.id - right.id)
    const count = skipping.reduce((sum, {skippedCount}) => sum + skippedCount, 0)
    warnOfSkipped(count, `On ${this.hosts[host][0].settings.host}: ${skipping[0]?.firstSkipped}`, this.run)
  }

  private showProgress(done: number): void {
    this.run.progress({stage: 'reading', done, total: Math.max(done, this.schema.estimatedRowCount), unit: 'rows'})
  }

  private async *readInTurn(plan: LoadPlan, actionOf: (member: Member) => ReadAction): AsyncGenerator<StreamedBlock> {
    const readers = this.slots.map((slot) => {
      const member = this.readerOf(slot)
      return {slot, member, read: this.beginRead(member, slot, plan, actionOf(member))}
    })
    let done = 0
    try {
      for (const host of this.hosts.keys()) {
        const own = readers.filter(({slot}) => slot.host === host)
        const traces: BlockTrace[] = []
        for (let count = 0; ; count++) {
          const {member, read} = own[count % own.length]
          const block = await read.next()
          if (!block) break
          if (block.trace.skippedCount > 0) traces.push(block.trace)
          done += block.rowCount
          this.showProgress(done)
          yield {...block, member}
        }
        this.warnOfSkipped(host, traces)
      }
    } catch (error) {
      throw asFinal(error)
    } finally {
      for (const {read} of readers) read.close()
    }
  }
}
