import type {BackendChoice} from '../core/backend.ts'
import {GpumineError, HostError} from '../core/errors.ts'
import type {CallName, OpenedBackend, ReplyOf, RequestOf, WorkerHandle} from '../protocol/calls.ts'
import {BusyClock} from './busy-clock.ts'

/** A worker died, froze, was cut off or lost its device. Its work can go to the others. */
export class WorkerLostError extends HostError {
  readonly reason: string

  constructor(host: string, reason: string) {
    super(`Lost ${host}: ${reason}`, {code: 'host-lost', host})
    this.reason = reason
  }
}

/** What the user said of one worker. */
export interface MemberSettings {
  /** As reports and messages name it. */
  host: string
  weight?: number
  backend?: BackendChoice
  threads?: number
  /** Its own input under `--data hosts`. */
  files?: readonly string[]
}

/** One worker of a fleet. */
export class Member {
  readonly settings: MemberSettings
  readonly host: string
  /** Of the latest job. */
  opened?: OpenedBackend
  rowCount = 0
  readonly clock = new BusyClock()
  loss?: WorkerLostError
  onLoss?: (loss: WorkerLostError) => void
  private readonly worker: WorkerHandle
  private readonly isInProcess: boolean

  constructor(settings: MemberSettings, worker: WorkerHandle, isInProcess = false) {
    this.settings = settings
    this.host = settings.host
    this.worker = worker
    this.isInProcess = isInProcess
  }

  async call<Name extends CallName>(name: Name, request: RequestOf<Name>): Promise<ReplyOf<Name>> {
    if (this.loss) throw this.loss
    try {
      return await this.clock.time(name, () => this.worker.call(name, request))
    } catch (error) {
      if (this.isInProcess || !(error instanceof GpumineError)) throw error
      if (error instanceof WorkerLostError) throw this.lose(error)
      if (error.code === 'device-lost') throw this.lose(new WorkerLostError(this.host, error.message))
      if (error.host === undefined) {
        error.host = this.host
        error.message = `On ${this.host}: ${error.message}`
      }
      throw error
    }
  }

  /** Ends a shard, a unit set, a source or a read. Never fails. */
  async release(id: number): Promise<void> {
    await this.call('release', {id}).catch(() => {})
  }

  close(): Promise<void> {
    return this.worker.close()
  }

  private lose(loss: WorkerLostError): WorkerLostError {
    if (this.loss) return this.loss
    this.loss = loss
    this.onLoss?.(loss)
    void this.worker.close()
    return loss
  }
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
