import {GpumineError, UserError} from '../../core/errors.ts'
import type {Run} from '../../core/run.ts'
import type {StagedPlan} from '../../core/stages.ts'
import type {LoadPlan} from '../../core/table.ts'
import type {HeadCell} from '../../formats/head.ts'
import {type BlockTrace, NarrowingError, type Source, type SourceDescription} from '../../formats/source.ts'
import type {BlockRecord, ReadAction, ReadBlock} from '../../protocol/calls.ts'
import {settleTraces, warnOfSkipped} from '../../table/traces.ts'
import {ignoreLoss, type Member, WorkerLostError} from '../member.ts'
import type {Roster} from '../roster.ts'
import {allSlots, type Ownership, ownerOf, slotsByOwner} from '../shares.ts'
import {abortable} from '../../core/waiting.ts'
import {type Loading, MisreadError, type StreamedBlock, type Streaming} from './feed.ts'
import {LocalFeed} from './local.ts'
import {openWithDuckDb, RemoteRead, readingCrew} from './remote-read.ts'

interface ScatteredRead {
  plan: LoadPlan
  ownership: Ownership
  slots: number[]
  fromId: number
  verifiesCuts: boolean
  /** Go on without a lost worker's blocks. */
  passesOverLost: boolean
  actionOf(member: Member): ReadAction
}

/** Every worker reads its own blocks of the same files. This machine reads only the head, and cells to copy through. */
export class SharedFeed extends LocalFeed {
  private readonly description: SourceDescription
  private readonly roster: Roster
  private readonly sourceId: number
  private opening?: Promise<Member[]>
  private readCount = 0

  constructor(source: Source, description: SourceDescription, roster: Roster, workerCount: number, run: Run) {
    super(source, workerCount, run)
    this.description = description
    this.roster = roster
    this.sourceId = roster.newId()
  }

  override async load(loading: Loading, slots?: number[]): Promise<void> {
    const {plan, shardId, fingerprint} = loading
    await this.readers()
    const ownership = await loading.ownership
    if (!slots) this.readCount = 0
    const blocks = this.read({
      plan,
      ownership,
      slots: slots ?? allSlots(ownership),
      fromId: 0,
      verifiesCuts: loading.verifiesCuts || slots !== undefined,
      passesOverLost: true,
      actionOf: () => ({kind: 'load', shardId, fingerprint}),
    })
    for await (const {member: _, ...record} of blocks) loading.onBlock(record)
  }

  settle(records: readonly BlockRecord[]): void {
    const traces = records.map(({trace}) => trace)
    if (!settleTraces(traces, this.run)) throw new MisreadError()
  }

  override async *stream({plan, engage, ...call}: Streaming): AsyncGenerator<StreamedBlock> {
    const [crew] = await Promise.all([engage(), this.readers()])
    yield* this.readAll(plan, this.share(crew), (member) => ({kind: 'map', backend: crew.backendOf(member), ...call}))
  }

  /** Cells that are only copied through need not cross the network. */
  override carried(plan: StagedPlan, isJob = false): AsyncIterable<ReadBlock> {
    return isJob && plan.staging ? this.carriedByWorkers(plan) : super.carried(plan)
  }

  private async *carriedByWorkers(plan: StagedPlan): AsyncGenerator<ReadBlock> {
    await this.readers()
    yield* this.readAll(plan, this.share(await readingCrew(this.roster, this.run)), () => ({kind: 'carry'}))
  }

  private async *readAll(
    plan: LoadPlan,
    ownership: Ownership,
    actionOf: ScatteredRead['actionOf'],
  ): AsyncGenerator<StreamedBlock> {
    const skipped: {count: number; first?: string} = {count: 0}
    let last: BlockTrace | undefined
    this.readCount = 0
    for (let verifiesCuts = false; ; verifiesCuts = true) {
      ownership.reassign()
      const fromId = last ? last.id + 1 : 0
      const slots = allSlots(ownership)
      try {
        for await (const block of this.read({
          plan,
          ownership,
          slots,
          fromId,
          verifiesCuts,
          passesOverLost: false,
          actionOf,
        })) {
          const {trace} = block
          if (!verifiesCuts && last?.fileIndex === trace.fileIndex && last.end !== trace.start) throw new MisreadError()
          last = trace
          skipped.count += trace.skippedCount
          skipped.first ??= trace.firstSkipped
          yield block
        }
        return warnOfSkipped(skipped.count, skipped.first, this.run)
      } catch (error) {
        if (!(error instanceof MisreadError || error instanceof WorkerLostError)) throw error
      }
    }
  }

  override async close(): Promise<void> {
    this.opening?.then(
      (members) => members.map((member) => member.release(this.sourceId)),
      () => {},
    )
    await super.close()
  }

  async heads(): Promise<HeadCell[][]> {
    return this.source.heads.map(({cells}) => cells)
  }

  readers(): Promise<Member[]> {
    const {sourceId: id, description, roster, run} = this
    const open = async (member: Member): Promise<Member> => {
      try {
        const threads = member.settings.threads ?? roster.options.threads
        await openWithDuckDb(member, id, run, () => member.call('openSharedFiles', {id, description, threads}))
      } catch (error) {
        if (!(error instanceof UserError)) return ignoreLoss(error) ?? member
        const {code, file, host} = error
        const cure =
          'With --data shared, every host needs the same files at the same paths. Or send them: --data local.'
        throw new UserError(error.message, {code, file, host, cure})
      }
      return member
    }
    this.opening ??= roster.members(run).then((members) => Promise.all(members.map(open)))
    return abortable(this.opening, run.signal)
  }

  /** Yields the blocks in the input's order, so that the first bad row is the one reported. */
  private async *read(scattered: ScatteredRead): AsyncGenerator<StreamedBlock> {
    const {plan, ownership, fromId, verifiesCuts} = scattered
    const reads = new Map<Member, RemoteRead>()
    for (const [member, slots] of slotsByOwner(ownership, scattered.slots)) {
      const selection = {period: ownership.slotCount, slots, fromId}
      const request = {
        sourceId: this.sourceId,
        plan,
        cut: this.cut,
        selection,
        verifiesCuts,
        action: scattered.actionOf(member),
      }
      reads.set(member, new RemoteRead(member, this.roster.newId(), request, this.run))
    }
    const slots = new Set(scattered.slots)
    try {
      for (let id = fromId; reads.size > 0; id++) {
        const member = ownerOf(ownership, id)
        const read = reads.get(member)
        if (!read || !slots.has(ownership.slotOf(id))) continue
        let block: BlockRecord | undefined
        try {
          block = await read.next()
        } catch (error) {
          if (!verifiesCuts && (error instanceof UserError || error instanceof NarrowingError)) throw new MisreadError()
          if (!(scattered.passesOverLost && error instanceof WorkerLostError)) throw error
          reads.delete(member)
          continue
        }
        if (!block) return
        if (block.id !== id) throw new GpumineError(`${member.host} cut the input into other blocks than the rest.`)
        this.readCount += block.trace.stepCounts?.[0].rowsIn ?? block.rowCount
        const total = Math.max(this.readCount, this.schema.estimatedRowCount)
        this.run.progress({stage: 'reading', done: this.readCount, total, unit: 'rows'})
        yield {...block, member}
      }
    } finally {
      for (const read of reads.values()) read.close()
    }
  }
}
