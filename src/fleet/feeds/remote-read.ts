import {GpumineError} from '../../core/errors.ts'
import type {Run} from '../../core/run.ts'
import {NarrowingError} from '../../formats/source.ts'
import type {Notices, ReadBlock, ReadRequest, ReadStep} from '../../protocol/calls.ts'
import type {Member} from '../member.ts'
import type {Crew, Roster} from '../roster.ts'
import {abortable, awaitedLater} from '../../core/waiting.ts'

/** Blocks asked for ahead of need, so that a worker never waits for the network. */
const STEPS_AHEAD = 4

export function relayNotices({warnings, notes}: Notices, host: string, run: Run): void {
  for (const {code, message} of warnings) run.warn(code, `On ${host}: ${message}`)
  for (const {code, message} of notes) run.note(code, `On ${host}: ${message}`)
}

/** For work that opens no backend. */
export async function readingCrew(roster: Roster, run: Run): Promise<Crew> {
  const weights = new Map((await roster.members(run)).map((member) => [member, member.settings.weight ?? 1]))
  return {weights, backendOf: () => ({backend: 'cpu'})}
}

/** Opens the source `id` on a worker. If that takes DuckDB and the host has none, it is sent, and `open` runs again. */
export async function openWithDuckDb<Reply>(
  member: Member,
  id: number,
  run: Run,
  open: () => Promise<Reply>,
): Promise<Reply> {
  try {
    return await open()
  } catch (error) {
    if (!(error instanceof GpumineError) || error.code !== 'no-duckdb') throw error
    // A worker that takes this one's place repeats the openings in order, so the failed one must not come first.
    await member.release(id)
    if (!(await (await import('../deploy/bundle-duckdb.ts')).provideDuckDb(member, run))) throw error
    return open()
  }
}

/** A read that a worker does on files that it can see. It starts at once. */
export class RemoteRead {
  private readonly member: Member
  private readonly id: number
  private readonly run: Run
  private readonly begun: Promise<void>
  private readonly steps: Promise<ReadStep>[]

  constructor(member: Member, id: number, request: ReadRequest, run: Run) {
    this.member = member
    this.id = id
    this.run = run
    this.begun = member.call('beginRead', {id, ...request})
    this.steps = Array.from({length: STEPS_AHEAD}, () => this.ask())
  }

  /** Undefined at the end. */
  async next(): Promise<ReadBlock | undefined> {
    const step = await abortable(this.steps.shift() ?? this.ask(), this.run.signal)
    if ('narrowedPlan' in step) throw new NarrowingError(step.narrowedPlan)
    if ('end' in step) {
      relayNotices(step.end, this.member.host, this.run)
      return undefined
    }
    this.steps.push(this.ask())
    return step.block
  }

  /** Does not wait, as the worker may be frozen. */
  close(): void {
    this.begun.then(
      () => this.member.release(this.id),
      () => {},
    )
  }

  private ask(): Promise<ReadStep> {
    return awaitedLater(this.begun.then(() => this.member.call('readNext', {readId: this.id})))
  }
}
