// Steps where the workers read the files themselves: what they are sent first, and how their results come back.
import {appendFile, readFile} from 'node:fs/promises'
import {join} from 'node:path'
import type {Run} from '../../core/run.ts'
import type {Spooling, Staging} from '../../core/stages.ts'
import {abortable} from '../../core/waiting.ts'
import type {Spooled} from '../../formats/source.ts'
import type {BlockRecord} from '../../protocol/calls.ts'
import {needsRowNumbers} from '../../table/steps/needs.ts'
import type {Origin} from '../../table/steps/origin.ts'
import {newFileName} from '../../table/steps/sandbox.ts'
import type {SessionOptions} from '../../table/steps/session.ts'
import type {Tally} from '../../table/steps/tally.ts'
import {ignoreLoss, type Member} from '../member.ts'
import type {Roster} from '../roster.ts'
import {ownerOf} from '../shares.ts'
import {type Feed, MisreadError} from './feed.ts'
import {openWithDuckDb} from './remote-read.ts'

type RemoteFeed = Feed & Required<Pick<Feed, 'readers' | 'heads'>>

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
      gather: (staging, tally) => this.gather(staging, tally),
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

  /** A lost worker takes its files with it, so the others begin again. */
  private async gather(staging: Staging, tally: Tally): Promise<Spooled[]> {
    const {feed, roster, run} = this
    await this.prepare(staging)
    for (let verifiesCuts = false; ; ) {
      const members = await roster.members(run)
      const weights = new Map(members.map((member) => [member, member.settings.weight ?? 1]))
      const ownership = feed.share({weights, backendOf: () => ({backend: 'cpu'})})
      const records: BlockRecord[] = []
      const onBlock = (record: BlockRecord): void => void records.push(record)
      try {
        // Blocks that spool have no rows, and so need no shard.
        const plan = {fields: [], staging}
        await feed.load({
          plan,
          shardId: 0,
          fingerprint: false,
          verifiesCuts,
          ownership: Promise.resolve(ownership),
          onBlock,
        })
        if (!ownership.isWhole) continue
        records.sort((left, right) => left.id - right.id)
        feed.settle?.(records)
        const files = records.flatMap(({id, trace: {spooled}}) =>
          spooled ? {...spooled, member: ownerOf(ownership, id)} : [],
        )
        const fetched = await abortable(this.fetch(files, staging), run.signal)
        for (const {trace} of records) tally.add(trace.stepCounts)
        return fetched
      } catch (error) {
        if (error instanceof MisreadError && !verifiesCuts) verifiesCuts = true
        else ignoreLoss(error)
      }
    }
  }

  private async fetch(files: (Spooled & {member: Member})[], {stages, folder}: Staging): Promise<Spooled[]> {
    const {groups} = (stages[stages.length - 1] as {spooling: Spooling}).spooling
    const copies = new Map<Spooled, Spooled>()
    const merged: Spooled[] = []
    const fetchFrom = async (member: Member): Promise<void> => {
      const own = files.filter((file) => file.member === member)
      if (!groups) {
        for (const file of own) copies.set(file, await this.copy(member, file, folder))
        return
      }
      const {stepMemoryBytes, threads} = this.options
      const options = {stepMemoryBytes, threads: member.settings.threads ?? threads}
      const parts = own.map(({name, isMerged}) => ({name, isMerged}))
      merged.push(await this.copy(member, await member.call('mergeGroups', {files: parts, groups, options}), folder))
    }
    await Promise.all([...new Set(files.map(({member}) => member))].map(fetchFrom))
    return groups ? merged : files.map((file) => copies.get(file) as Spooled)
  }

  private async copy(member: Member, {name, isMerged}: Spooled, folder: string): Promise<Spooled> {
    const copy = {name: newFileName(), isMerged}
    for (let position = 0, isLast = false; !isLast; ) {
      const part = await member.call('takeSpooled', {name, position})
      await appendFile(join(folder, copy.name), part.bytes)
      position += part.bytes.length
      isLast = part.isLast
    }
    return copy
  }
}
