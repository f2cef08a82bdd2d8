import {type Remedy, remedyFor} from './remedies.ts'
import {awaitedLater} from '../core/waiting.ts'
import type {Notice} from '../core/run.ts'
import type {BackendChoice, CardName, ShardShape} from '../core/backend.ts'
import {GpumineError, HostError, messageOf} from '../core/errors.ts'
import type {CallName, OpenedBackend, ReplyOf, RequestOf, WorkerHandle} from '../protocol/calls.ts'
import {BusyClock, runsKernel} from './busy-clock.ts'

/** A worker died, froze, was cut off or lost its device. Its work can go to the others. */
export class WorkerLostError extends HostError {
  readonly reason: string

  constructor(host: string, reason: string) {
    super(`Lost ${host}: ${reason}`, {code: 'host-lost', host})
    this.reason = reason
  }
}

/** How many of a host's cards to take, or which. */
export type CardWish = number | 'all' | readonly CardName[]

/** What the user said of one worker. */
export interface MemberSettings {
  /** As reports name it. */
  host: string
  weight?: number
  backend?: BackendChoice
  threads?: number
  /** Its host's own input under `--data hosts`. */
  files?: readonly string[]
  /** As in `BackendOptions`. */
  cards?: readonly CardName[]
  card?: number
  /** Where a host has a worker for each card: this one's name in messages, and how many they are. */
  label?: string
  shareCount?: number
}

interface Origin {
  /** Its errors need no word of where they happened. */
  isLocal?: boolean
  /** Starts another worker in the same place. */
  restart?: (remedy: Remedy) => Promise<WorkerHandle>
  remedy?: Remedy
}

/** The fleet, as one of its workers needs it. */
export interface Supervisor {
  warn(warning: Notice): void
  hasStandInFor(member: Member): boolean
}

export function blameHost(error: unknown, host: string, label = host): unknown {
  if (error instanceof GpumineError && error.host === undefined) {
    error.host = host
    error.message = `On ${label}: ${error.message}`
  }
  return error
}

type Call = {name: CallName; request: {id?: number; shape?: ShardShape}}

/** One worker of a fleet. */
export class Member {
  readonly settings: MemberSettings
  /** As messages name it. */
  readonly host: string
  /** Of the latest job. */
  opened?: OpenedBackend
  rowCount = 0
  clock = new BusyClock()
  loss?: WorkerLostError
  supervisor?: Supervisor
  private successor?: Member
  private readonly worker: WorkerHandle
  private readonly origin: Origin
  /** The calls that opened what it holds, by id or else by name, for a successor to repeat. */
  private openings = new Map<number | string, Call>()
  private hasFinishedKernel = false

  constructor(settings: MemberSettings, worker: WorkerHandle, origin: Origin = {}) {
    this.settings = settings
    this.host = settings.label ?? settings.host
    this.worker = worker
    this.origin = origin
  }

  /** The worker that stands in this one's place by now. */
  get latest(): Member {
    return this.successor?.latest ?? this
  }

  async call<Name extends CallName>(name: Name, request: RequestOf<Name>): Promise<ReplyOf<Name>> {
    const [call, opens] = [{name, request} as Call, name.startsWith('open')]
    if (opens && this.successor) return this.successor.call(name, request)
    if (this.loss) throw this.loss
    if (opens) this.openings.set(call.request.id ?? name, call)
    try {
      const reply = await this.clock.time(name, () => this.worker.call(name, request))
      this.hasFinishedKernel ||= runsKernel(name)
      return reply
    } catch (error) {
      throw this.loss ?? this.judge(error, name)
    }
  }

  /** Ends a shard, a unit set, a source or a read. Never fails. */
  async release(id: number): Promise<void> {
    const {latest} = this
    latest.openings.delete(id)
    await latest.call('release', {id}).catch(() => {})
  }

  close(): Promise<void> {
    return this.latest.worker.close()
  }

  /** Goes on without this worker. */
  lose(loss: WorkerLostError): WorkerLostError {
    this.loss = loss
    this.supervisor?.warn({code: 'host-lost', message: loss.message})
    void this.worker.close()
    return loss
  }

  private judge(error: unknown, name: CallName): unknown {
    if (!(error instanceof GpumineError)) return error
    if (error instanceof WorkerLostError) return this.lose(new WorkerLostError(this.host, error.reason))
    const {restart, isLocal} = this.origin
    const remedy = remedyFor(error, {
      remedy: this.origin.remedy,
      shapes: [...this.openings.values()].flatMap(({request}) => request.shape ?? []),
      isInKernel: runsKernel(name),
      hasFinishedKernel: this.hasFinishedKernel,
      hasStandIn: this.supervisor?.hasStandInFor(this) ?? false,
    })
    if (remedy && restart && this.opened?.backend === 'webgpu') return this.giveWay(error, remedy, restart(remedy))
    if (error.code === 'device-lost') return this.lose(new WorkerLostError(this.host, error.message))
    return isLocal ? error : blameHost(error, this.settings.host, this.host)
  }

  private giveWay({message}: GpumineError, remedy: Remedy, starting: Promise<WorkerHandle>): WorkerLostError {
    const openings = [...this.openings.values()]
    const prepare = async (): Promise<WorkerHandle> => {
      // The old device's memory must be free before the new one opens.
      const worker = await starting.finally(() => this.worker.close())
      for (const {name, request} of openings) await worker.call(name, request as never)
      return worker
    }
    const ready = awaitedLater(
      prepare().catch((error: unknown) => {
        throw new WorkerLostError(this.host, `${message} It could not be opened again. ${messageOf(error)}`)
      }),
    )
    const worker: WorkerHandle = {
      call: (name, request) => ready.then((started) => started.call(name, request)),
      close: () =>
        starting.then(
          (started) => started.close(),
          () => {},
        ),
    }
    this.successor = new Member(this.settings, worker, {...this.origin, remedy})
    const {opened, clock, supervisor} = this
    Object.assign(this.successor, {opened, clock, supervisor, openings: new Map(this.openings)})
    const {warning} = remedy
    if (warning)
      supervisor?.warn(this.origin.isLocal ? warning : {...warning, message: `On ${this.host}: ${warning.message}`})
    this.loss = new WorkerLostError(this.host, message)
    return this.loss
  }
}

/** The workers of each host, in order. */
export function byHost(members: readonly Member[]): Member[][] {
  const hosts = new Set(members.map(({settings}) => settings.host))
  return [...hosts].map((host) => members.filter(({settings}) => settings.host === host))
}

/** For `catch`, where a lost worker's part is made up for afterwards. */
export function ignoreLoss(error: unknown): undefined {
  if (!(error instanceof WorkerLostError)) throw error
}

export interface Launch {
  members: Member[]
  /** Hosts that were left out at the start, which `skipUnreachable` allows. */
  absentees?: {host: string; error: unknown}[]
  /** Runs after the workers were told to end. Never fails. */
  close?(): Promise<void>
}
