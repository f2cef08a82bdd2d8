// Steps where the workers read the files themselves: what they are sent first, and how their results come back.
import {readFile} from 'node:fs/promises'
import {join} from 'node:path'
import {promisify} from 'node:util'
import {inflateRaw} from 'node:zlib'
import type {Run} from '../../core/run.ts'
import type {Spooling, Staging} from '../../core/stages.ts'
import {abortable} from '../../core/waiting.ts'
import type {BlockRecord} from '../../protocol/calls.ts'
import {needsRowNumbers} from '../../table/steps/needs.ts'
import type {Origin} from '../../table/steps/origin.ts'
import type {Pile} from '../../table/steps/pile.ts'
import type {SessionOptions} from '../../table/steps/session.ts'
import type {Tally} from '../../table/steps/tally.ts'
import {ignoreLoss, type Member} from '../member.ts'
import type {Roster} from '../roster.ts'
import {type Feed, MisreadError} from './feed.ts'
import {openWithDuckDb, readingCrew} from './remote-read.ts'

type RemoteFeed = Feed & Required<Pick<Feed, 'readers' | 'heads'>>

/** So that packing, the network and the pile work side by side. */
const TAKES_AT_ONCE = 3

export class Readers {
  private readonly feed: RemoteFeed
  private readonly roster: Roster
  private readonly run: Run
  private readonly options: SessionOptions
  /** By the name of a joined table, and '' for DuckDB itself. */
  private readonly sendings = new Map<string, Promise<void>>()
  private readonly opened: [Member, number][] = []

  constructor(feed: Feed, roster: Roster, run: Run, options: SessionOptions) {
    this.feed = feed as RemoteFeed
    this.roster = roster
    this.run = run
    this.options = options
  }

  async origin(): Promise<Origin> {
    const {schema} = this.feed
    return {
      schema,
      heads: await this.feed.heads(),
      ranOn: 'workers',
      gather: (staging, tally, newPile) => this.gather(staging, tally, newPile),
    }
  }

  async prepare(staging: Staging): Promise<void> {
    const names = staging.stages.flatMap((stage) => (stage.kind === 'sql' ? ['', ...stage.tables] : []))
    for (const name of names) {
      if (!this.sendings.has(name)) this.sendings.set(name, this.send(staging.folder, name))
      await abortable(this.sendings.get(name) as Promise<void>, this.run.signal)
    }
    if (needsRowNumbers(staging)) await this.feed.numberRows?.()
  }

  close(): void {
    for (const [member, id] of this.opened.splice(0)) void member.release(id)
  }

  private async send(folder: string, name: string): Promise<void> {
    const [id, table] = [this.roster.newId(), name ? {name, bytes: await readFile(join(folder, name))} : undefined]
    const open = async (member: Member): Promise<void> => {
      this.opened.push([member, id])
      await openWithDuckDb(member, id, this.run, () => member.call('openSteps', {id, table})).catch(ignoreLoss)
    }
    await Promise.all((await this.feed.readers()).map(open))
  }

  /** A lost worker takes its groups with it, so the others begin again. */
  private async gather(staging: Staging, tally: Tally, newPile: () => Pile): Promise<void> {
    const {feed, roster, run} = this
    const {spooling} = staging.stages[staging.stages.length - 1] as {spooling: Spooling}
    await this.prepare(staging)
    for (let verifiesCuts = false; ; ) {
      const [crew, id, pile] = [await readingCrew(roster, run), roster.newId(), newPile()]
      const [ownership, mergers] = [feed.share(crew), spooling.groups ? [...crew.weights.keys()] : []]
      const records: BlockRecord[] = []
      const onBlock = (record: BlockRecord): void => {
        records.push(record)
        // The pile keeps a failure for whoever asks it next.
        if (record.trace.spooled) pile.add(record.trace.spooled, record.id).catch(() => {})
      }
      try {
        await abortable(Promise.all(mergers.map((member) => this.openGroups(member, id, spooling))), run.signal)
        const loading = {plan: {fields: [], staging}, shardId: id, fingerprint: false, verifiesCuts, onBlock}
        await feed.load({...loading, ownership: Promise.resolve(ownership)})
        if (!ownership.isWhole) continue
        records.sort((left, right) => left.id - right.id)
        feed.settle?.(records)
        const takes = mergers.flatMap((member) =>
          Array.from({length: TAKES_AT_ONCE}, () => this.takeGroups(member, id, pile)),
        )
        await abortable(Promise.all(takes), run.signal)
        for (const {trace} of records) tally.add(trace.stepCounts)
        return
      } catch (error) {
        if (error instanceof MisreadError && !verifiesCuts) verifiesCuts = true
        else ignoreLoss(error)
      } finally {
        for (const member of mergers) void member.release(id)
      }
    }
  }

  private async takeGroups(member: Member, id: number, pile: Pile): Promise<void> {
    const {hosts, slurm} = this.roster.options
    const request = {id, deflates: (hosts ?? slurm) !== undefined}
    for (let rows = await member.call('takeGroups', request); rows; rows = await member.call('takeGroups', request)) {
      // A small Buffer shares its memory with others.
      const bytes = request.deflates ? new Uint8Array(await promisify(inflateRaw)(rows.bytes)) : rows.bytes
      await pile.add({rows: {...rows, bytes}, isMerged: true})
    }
  }

  private openGroups(member: Member, id: number, spooling: Spooling): Promise<void> {
    const {stepMemoryBytes, threads} = this.options
    const options = {stepMemoryBytes, threads: member.settings.threads ?? threads}
    return member.call('openGroups', {id, spooling, options})
  }
}
