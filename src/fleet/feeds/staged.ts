// A feed behind steps. Its stages travel in the plan of each read, so whoever reads a block also runs them.
import type {Outline} from '../../core/fleet.ts'
import type {Run} from '../../core/run.ts'
import type {StagedPlan, TableStep} from '../../core/stages.ts'
import type {LoadPlan, Schema} from '../../core/table.ts'
import type {BlockRecord, ReadBlock} from '../../protocol/calls.ts'
import {type Chain, chainOf, relabelled, schemaOf, stagingOf, tallied} from '../../table/steps/chain.ts'
import {extendChain} from '../../table/steps/extend.ts'
import {sourceOrigin} from '../../table/steps/origin.ts'
import {outlineOf} from '../../table/steps/outline.ts'
import {Session, type SessionOptions} from '../../table/steps/session.ts'
import {Tally} from '../../table/steps/tally.ts'
import type {Crew, Roster} from '../roster.ts'
import type {Ownership} from '../shares.ts'
import type {Feed, Loading, StreamedBlock, Streaming} from './feed.ts'
import {LocalFeed} from './local.ts'
import {Readers} from './readers.ts'

export interface StepSetting {
  roster: Roster
  run: Run
  workerCount: number
  options: SessionOptions
}

export class StagedFeed implements Feed {
  readonly schema: Schema
  readonly files: Feed['files']
  readonly chain: Chain
  /** The input's feed, or else that of a step's result. */
  private readonly feed: Feed
  private readonly input: Feed
  private readonly remote?: Readers
  private readonly setting: StepSetting

  private constructor(input: Feed, chain: Chain, setting: StepSetting, readers?: Readers) {
    const {roster, run, workerCount} = setting
    const isOneMachine = (roster.options.hosts ?? roster.options.slurm) === undefined
    this.schema = schemaOf(chain, chain.columns)
    this.files = input.files
    this.chain = chain
    this.input = input
    this.feed = chain.result ? new LocalFeed(chain.result.source, workerCount, run, isOneMachine) : input
    this.remote = chain.result ? undefined : readers
    this.setting = setting
  }

  /** With no step yet. Closing it leaves `input` open. */
  static async over(input: Feed, setting: StepSetting): Promise<StagedFeed> {
    const {roster, run, options} = setting
    const {hosts, slurm, workers} = roster.options
    const source = input.readers ? undefined : (input as LocalFeed).source
    const readers = source ? undefined : new Readers(input, roster, run, options)
    // In a plain run the one worker and the combiner are the same process.
    const ranOn = (hosts ?? slurm ?? workers) === undefined ? 'workers' : 'combiner'
    const origin = source ? sourceOrigin(source, run, ranOn) : await (readers as Readers).origin()
    return new StagedFeed(input, chainOf(new Session(options, run), origin), setting, readers)
  }

  async extended(steps: readonly TableStep[]): Promise<StagedFeed> {
    return new StagedFeed(this.input, await extendChain(this.chain, steps), this.setting, this.remote)
  }

  outline(): Outline {
    return outlineOf(this.chain)
  }

  share(crew: Crew): Ownership {
    return this.feed.share(crew)
  }

  /** A result's rows belong to no one file among several. */
  fileOf(record: BlockRecord): number {
    return !this.chain.result ? this.feed.fileOf(record) : this.files.length === 1 ? 0 : this.files.length
  }

  async load(loading: Loading, slots?: number[]): Promise<void> {
    const plan = await this.staged(loading.plan)
    await this.feed.load({...loading, plan}, slots).catch((error: unknown) => {
      throw relabelled(error, this.chain)
    })
  }

  settle(records: readonly BlockRecord[]): void {
    this.feed.settle?.(records)
    const tally = new Tally(this.chain.reports)
    for (const {trace} of records) tally.add(trace.stepCounts)
    tally.settle(this.setting.run)
  }

  hasChanged(): boolean {
    return this.feed.hasChanged?.() ?? false
  }

  async *stream(streaming: Streaming): AsyncGenerator<StreamedBlock> {
    yield* tallied(this.chain, this.feed.stream({...streaming, plan: await this.staged(streaming.plan)}))
  }

  async *carried(plan: LoadPlan, isJob?: boolean): AsyncGenerator<ReadBlock> {
    yield* tallied(this.chain, this.feed.carried(await this.staged(plan), isJob))
  }

  async close(): Promise<void> {
    this.remote?.close()
    await this.chain.session.close()
  }

  private async staged(plan: LoadPlan): Promise<StagedPlan> {
    const staging = stagingOf(this.chain)
    if (staging) await this.remote?.prepare(staging)
    return {...plan, staging}
  }
}
