import {noteSlowSending} from './backlog.ts'
import type {BackendOptions} from '../core/backend.ts'
import {messageOf} from '../core/errors.ts'
import type {FleetOptions, FleetReport} from '../core/fleet.ts'
import type {Run} from '../core/run.ts'
import {ignoreLoss, type Launch, type Member, type Supervisor, WorkerLostError} from './member.ts'
import {noHostLeft} from './shares.ts'
import {abortable} from '../core/waiting.ts'

/** Starts a fleet's workers. It must give up, and leave nothing behind, when the signal is aborted. */
export type Launcher = (run: Run, signal: AbortSignal) => Promise<Launch>

/** One core does this many steps in about the time that a device takes to open and compile its kernels. */
const SMALL_JOB_OPERATIONS = 4e9

/** The workers of one job, with their backends open. */
export interface Crew {
  weights: Map<Member, number>
  backendOf: (member: Member) => BackendOptions
}

/** Where one of a host's cards is full, its worker would turn to the CPU and hold up those that have a card. */
function dismissCardless(members: Member[]): void {
  const hostsWithCards = new Set(members.flatMap(({opened, settings}) => (opened?.isGpu ? settings.host : [])))
  for (const member of members) {
    const {opened, settings, loss} = member
    if (loss || opened?.isGpu !== false || settings.card === undefined || !hostsWithCards.has(settings.host)) continue
    member.lose(
      new WorkerLostError(member.host, 'its card gave no device, as happens when other programs fill its memory.'),
    )
  }
}

/** A fleet's workers. They start on first need, so that a mistake in the input costs no login and no wait in a queue. */
export class Roster {
  readonly options: FleetOptions
  private readonly launcher: Launcher
  private readonly closing = new AbortController()
  private launching?: Promise<Launch>
  private launch?: Launch
  private latestRun?: Run
  private lastId = 0
  /** Every backend and device that has worked on the latest job, lost ones too. */
  private kinds = new Set<string>()
  private readonly speeds = new Map<Member, number>()

  constructor(options: FleetOptions, launcher: Launcher) {
    this.options = options
    this.launcher = launcher
  }

  /** For something to open on the workers. */
  newId(): number {
    return ++this.lastId
  }

  /** The workers that are not lost. */
  async members(run: Run): Promise<Member[]> {
    this.closing.signal.throwIfAborted()
    this.launching ??= this.launcher(run, AbortSignal.any([run.signal, this.closing.signal]))
    this.launch = await abortable(this.launching, run.signal)
    const {absentees = []} = this.launch
    const members = this.latestMembers()
    if (members.length === 0) throw absentees[0].error
    for (const {error} of absentees) run.warn('host-unreachable', `${messageOf(error)} Going on without it.`)
    const living = members.filter(({loss}) => !loss)
    if (living.length === 0) throw noHostLeft(members)
    const supervisor: Supervisor = {
      warn: ({code, message}) => {
        if (!run.signal.aborted && !this.closing.signal.aborted) run.warn(code, message)
      },
      hasStandInFor: (member) =>
        this.options.data !== 'hosts' && this.latestMembers().some((other) => other !== member && !other.loss),
    }
    for (const member of living) member.supervisor = supervisor
    return living
  }

  /** Opens the backends for a job of about this many steps, and weighs the workers against each other. */
  async engage(operationCount: number, run: Run, only?: 'cpu'): Promise<Crew> {
    const members = await this.members(run)
    this.latestRun = run
    const {backend = 'auto', requireGpu, threads, gpuMemoryBytes, checksIndices, hosts, slurm, gpus} = this.options
    const mayDecide = backend === 'auto' && !requireGpu && (hosts ?? slurm ?? gpus) === undefined
    const isSmall = mayDecide && !only && operationCount < SMALL_JOB_OPERATIONS
    // In the report only: on a terminal it would follow every small run.
    if (isSmall && !run.notes.some(({code}) => code === 'small-job')) {
      const message =
        'The job is too small to pay for opening a GPU, so it ran on the CPU. --require-gpu overrides this.'
      run.notes.push({code: 'small-job', message})
    }
    const backendOf = ({settings}: Member): BackendOptions => ({
      backend: only ?? (isSmall ? 'cpu' : (settings.backend ?? backend)),
      requireGpu,
      threads: settings.threads ?? threads,
      gpuMemoryBytes,
      checksIndices,
      cards: settings.cards,
      card: settings.card,
    })
    const open = async (member: Member): Promise<void> => {
      member.opened = await member.call('openBackend', backendOf(member))
      member.rowCount = 0
    }
    await abortable(Promise.all(members.map((member) => open(member).catch(ignoreLoss))), run.signal)
    dismissCardless(members)
    const ready = await this.members(run)
    for (const {host, opened, settings} of ready) {
      const prefix = (hosts ?? slurm ?? settings.card) === undefined ? '' : `On ${host}: `
      for (const {code, message} of opened?.warnings ?? []) run.warn(code, prefix + message)
    }
    this.kinds = new Set(ready.map(({opened}) => `${opened?.backend} ${opened?.device}`))
    return {weights: await abortable(this.weigh(ready, backendOf), run.signal), backendOf}
  }

  /** As the user gave them, counting 1 where only some are given. With none given, unlike workers are measured. */
  private async weigh(members: Member[], backendOf: Crew['backendOf']): Promise<Map<Member, number>> {
    const builds = new Set(
      members.map(({opened}) => `${opened?.backend} ${opened?.device} ${opened?.isGpu || opened?.coreCount}`),
    )
    const hasWeights = members.some(({settings}) => settings.weight)
    // A host's weight is for all of its cards.
    const givenWeightOf = ({settings: {weight = 1, shareCount = 1}}: Member): number =>
      hasWeights ? weight / shareCount : 1
    if (builds.size === 1 || this.options.data === 'hosts' || hasWeights) {
      return new Map(members.map((member) => [member, givenWeightOf(member)]))
    }
    const measure = async (member: Member): Promise<void> => {
      if (!this.speeds.has(member)) this.speeds.set(member, await member.call('measureSpeed', backendOf(member)))
    }
    await Promise.all(members.map((member) => measure(member).catch(ignoreLoss)))
    return new Map(members.map((member) => [member, this.speeds.get(member) ?? 1]))
  }

  report(): FleetReport {
    if (this.latestRun && (this.options.hosts ?? this.options.slurm) !== undefined) noteSlowSending(this.latestRun)
    const [members, absentees] = [this.latestMembers(), this.launch?.absentees ?? []]
    return {
      workers: members.flatMap(({settings: {host}, opened, rowCount, loss}) =>
        opened && (!loss || rowCount > 0)
          ? {host, backend: opened.backend, device: opened.device, card: opened.card ?? null, rows: rowCount}
          : [],
      ),
      workerTimings: members.map(({host, clock}) => ({host, ...clock.times()})),
      lostHosts: [...absentees, ...members.filter(({loss}) => loss)].map(({host}) => host),
      reproducible: this.kinds.size <= 1,
    }
  }

  private latestMembers(): Member[] {
    return this.launch?.members.map(({latest}) => latest) ?? []
  }

  async close(): Promise<void> {
    this.closing.abort(new Error('The fleet is closed.'))
    const launch = await this.launching?.catch(() => undefined)
    await Promise.all(launch?.members.map((member) => member.close()) ?? [])
    await launch?.close?.()
  }
}
