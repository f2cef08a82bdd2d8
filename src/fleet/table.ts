import {availableParallelism} from 'node:os'
import type {Member} from './member.ts'
import {UserError} from '../core/errors.ts'
import type {DoneStep, TableStep} from '../core/stages.ts'
import type {StagedFeed, StepSetting} from './feeds/staged.ts'
import type {Carry, Cost, Dataset, LoadOptions, MappedBlock, MappedStream, Outline, Table} from '../core/fleet.ts'
import type {RowMap} from '../core/pass.ts'
import type {Run} from '../core/run.ts'
import type {StepOptions} from '../core/steps.ts'
import type {FormatOptions, Input, LoadPlan, Schema} from '../core/table.ts'
import {NarrowingError} from '../formats/source.ts'
import {openSource} from '../table/open.ts'
import {type EarlyRead, type LoadAttempt, LoadedRows, readCarried} from './dataset.ts'
import {ExtentTally} from './extent.ts'
import {type Feed, MisreadError} from './feeds/feed.ts'
import {openHostsFeed} from './feeds/hosts.ts'
import {LocalFeed} from './feeds/local.ts'
import {SharedFeed} from './feeds/shared.ts'
import type {Crew, Roster} from './roster.ts'

export interface TableRequest {
  input: Input
  format: FormatOptions
  reads: 'once' | 'many'
  workerCount: number
}

/** Callers pass all their options, callbacks too, and only these may travel to a worker. */
function formatOf(options: FormatOptions & {quote?: string}): FormatOptions {
  const {delimiter, quote, header, skip, decimal, encoding, onBadRow, na, names, knownNames} = options
  const format = {delimiter, quote, header, skip, decimal, encoding, onBadRow, na, names, knownNames}
  return format satisfies Record<Exclude<keyof FormatOptions, keyof StepOptions>, unknown>
}

export async function openFeed(
  {input, format: options, reads, workerCount}: TableRequest,
  roster: Roster,
  run: Run,
): Promise<Feed> {
  const format = formatOf(options)
  const {data, hosts, slurm, threads} = roster.options
  if (data === 'hosts') return openHostsFeed(input, format, roster, run)
  const wantsShared = (data ?? (slurm === undefined ? 'local' : 'shared')) === 'shared'
  const expectsSteps = !wantsShared && !!options.steps?.length
  // DuckDB opens while the head is read.
  const warming = options.steps?.length && import('../table/steps/sandbox.ts').then(({warmUp}) => warmUp())
  const source = await openSource(input, format, run, {reads, threads, expectsSteps}).finally(() => warming)
  if (wantsShared && source.description) return new SharedFeed(source, source.description, roster, workerCount, run)
  if (data !== 'shared') return new LocalFeed(source, workerCount, run, hosts === undefined && slurm === undefined)
  await source.close()
  throw new UserError('With --data shared each worker opens the input itself, which it cannot do with a pipe.', {
    code: 'bad-flag',
    cure: 'Name a file, or send the rows with --data local.',
  })
}

/** A megabyte of f64, and three times that as text. A few dozen blocks are under way at a time. */
const BLOCK_RESULT_CELL_COUNT = 2 ** 17

/** Where results take longer to spell than to compute, a few threads keep up, and each other one would only hold memory. */
function threadsForWide({operationsPerRow, resultCellCount = 0}: Cost): number | undefined {
  const enough = 4 + Math.ceil(operationsPerRow / resultCellCount)
  return enough < availableParallelism() ? enough : undefined
}

/**
 * A device opens while the rows are read, so a long read pays for it, however light the job. Whole commands on 16 cores
 * break even at about 40 million cells (the backend-choice benchmark).
 */
const OPERATIONS_PER_LOADED_CELL = 100

/** One thread takes a stream's blocks to a device and back. In that time, each core does so many steps for every cell. */
const STREAMED_OPERATIONS_PER_CELL_AND_CORE = 3

export class FleetTable implements Table {
  readonly schema: Schema
  readonly steps: DoneStep[]
  private readonly feed: Feed
  private readonly setting: StepSetting
  /** The table as it was opened, which owns all that must be closed. */
  private readonly root: FleetTable
  private staging?: Promise<StagedFeed>
  private readonly roster: Roster
  private readonly run: Run
  private earlyRead?: EarlyRead
  private closing?: Promise<void>

  constructor(feed: Feed, setting: StepSetting, behind?: {root: FleetTable; feed: StagedFeed}) {
    const {roster, run} = setting
    this.setting = setting
    this.root = behind?.root ?? this
    this.steps = behind?.feed.chain.done ?? []
    this.staging = behind && Promise.resolve(behind.feed)
    this.schema = feed.schema
    this.feed = feed
    this.roster = roster
    this.run = run
  }

  async withSteps(steps: readonly TableStep[]): Promise<Table> {
    if (steps.length === 0) return this
    const feed = await (await this.staged()).extended(steps)
    return new FleetTable(feed, this.setting, {root: this.root, feed})
  }

  async outline(): Promise<Outline> {
    return (await this.staged()).outline()
  }

  carried(): ReturnType<Table['carried']> {
    const {feed} = this
    const tally = new ExtentTally(feed)
    async function* read(carry: Carry): AsyncGenerator<MappedBlock<never>> {
      for await (const block of feed.carried({...carry, fields: []}, true)) {
        tally.add(block)
        yield {rowCount: block.rowCount, dropped: block.dropped, carried: block.carried}
      }
      tally.finish()
    }
    return {extent: tally.extent, read}
  }

  async load(plan: LoadPlan, cost: Cost, {fingerprint = false, carry}: LoadOptions = {}): Promise<Dataset> {
    const {stateBytesPerRow, leastRowsPerThread, viewWidth, warmUps} = cost
    let attempt: LoadAttempt = {
      plan,
      operationCount: this.operationCount({
        operationsPerRow: cost.operationsPerRow + OPERATIONS_PER_LOADED_CELL * plan.fields.length,
      }),
      needs: {stateBytesPerRow, leastRowsPerThread, viewWidth, warmUps},
      fingerprint,
      verifiesCuts: false,
    }
    await this.roster.members(this.run)
    // A pipe that is still open cannot have two readers. A job that loads twice keeps the one early read.
    if (carry && Number.isFinite(this.schema.estimatedRowCount))
      this.earlyRead ??= {carry, cells: readCarried(this.feed, carry)}
    for (;;) {
      const rows = new LoadedRows(this.feed, this.roster, this.run, attempt)
      try {
        return await rows.load(this.earlyRead)
      } catch (error) {
        const releasing = rows.release()
        if (error instanceof NarrowingError) attempt = {...attempt, plan: error.plan}
        else if (error instanceof MisreadError && !attempt.verifiesCuts) attempt = {...attempt, verifiesCuts: true}
        else throw error
        await releasing
      }
    }
  }

  stream<Parameters, Output>(
    plan: LoadPlan,
    {name}: RowMap<Parameters, Output>,
    parameters: Parameters,
    cost: Cost,
  ): MappedStream<Output> {
    const {feed, roster, run} = this
    const tally = new ExtentTally(feed)
    const {resultCellCount, onCpu} = cost
    const bounded = {...plan, maxBlockRowCount: resultCellCount && Math.ceil(BLOCK_RESULT_CELL_COUNT / resultCellCount)}
    const engage = async (): Promise<Crew> => {
      const isLight =
        cost.operationsPerRow < STREAMED_OPERATIONS_PER_CELL_AND_CORE * availableParallelism() * plan.fields.length
      const crew = await roster.engage(onCpu || isLight ? 0 : this.operationCount(cost), run)
      const threadsOf = (member: Member): number | undefined => crew.backendOf(member).threads ?? threadsForWide(cost)
      return onCpu ? {...crew, backendOf: (member) => ({backend: 'cpu', threads: threadsOf(member)})} : crew
    }
    return {
      extent: tally.extent,
      async *[Symbol.asyncIterator](): AsyncGenerator<MappedBlock<Output>> {
        await roster.members(run)
        for await (const block of feed.stream({plan: bounded, name, parameters, resultCellCount, engage})) {
          const {member, rowCount, dropped, carried, output} = block
          tally.add(block)
          member.rowCount += rowCount
          yield {rowCount, dropped, carried, output: output as Output | undefined}
        }
        tally.finish()
      },
    }
  }

  close(): Promise<void> {
    if (this.root !== this) return this.root.close()
    // The threads must have left the scratch folder before it goes.
    this.closing ??= this.feed.close().then(async () => (await this.staging?.catch(() => undefined))?.close())
    return this.closing
  }

  private staged(): Promise<StagedFeed> {
    this.staging ??= import('./feeds/staged.ts').then(({StagedFeed}) => StagedFeed.over(this.feed, this.setting))
    return this.staging
  }

  private operationCount({operationsPerRow}: Cost): number {
    return Math.max(1, operationsPerRow) * this.schema.estimatedRowCount
  }
}
