// A host has one login, so the worker at its end is also the hub of the host's other workers: it starts them, and
// passes their calls on. A broadcast then crosses the network once for all of a host's cards.
import type {CallName, WorkerHandle} from '../protocol/calls.ts'
import type {Machine, WorkerStart} from './machine.ts'
import {type CardWish, WorkerLostError} from './member.ts'
import type {RemoteWorker} from './remote-worker.ts'
import {settlesWithin} from '../core/waiting.ts'

/** The hub's own worker, which is called directly. */
const OWN_ID = 0
const STOP_WAIT_MS = 1500

interface HubCalls {
  chooseCards(request: {gpus: CardWish}): ReturnType<Machine['chooseCards']>
  startWorker(request: {id: number} & WorkerStart): Promise<void>
  relay(request: {id: number; name: CallName; request: unknown}): Promise<{reply?: unknown; lossReason?: string}>
  stopWorker(request: {id: number}): Promise<void>
}

/** The host's side. */
export class Hub {
  private readonly workers = new Map<number, WorkerHandle>()
  private readonly own: WorkerHandle
  private readonly machine: Machine

  constructor(own: WorkerHandle, machine: Machine) {
    this.own = own
    this.machine = machine
    this.workers.set(OWN_ID, own)
  }

  private readonly calls: HubCalls = {
    chooseCards: ({gpus}) => this.machine.chooseCards(gpus),
    startWorker: async ({id, ...start}) => void this.workers.set(id, await this.machine.start(start)),
    relay: async ({id, name, request}) => {
      try {
        return {reply: await (this.workers.get(id) as WorkerHandle).call(name, request as never)}
      } catch (error) {
        if (error instanceof WorkerLostError) return {lossReason: error.reason}
        throw error
      }
    },
    stopWorker: async ({id}) => this.workers.get(id)?.close(),
  }

  call(name: string, request: never): Promise<unknown> {
    if (Object.hasOwn(this.calls, name)) return this.calls[name as keyof HubCalls](request)
    return this.own.call(name as CallName, request)
  }

  async close(): Promise<void> {
    await Promise.all([...this.workers.values()].map((worker) => worker.close()))
  }
}

/** The combiner's side. The link ends with the last of its workers. */
export class HubMachine implements Machine {
  private readonly link: RemoteWorker
  private readonly openIds = new Set([OWN_ID])
  private lastId = OWN_ID
  /** The worker at the link's end. */
  readonly own: WorkerHandle

  constructor(link: RemoteWorker) {
    this.link = link
    this.own = {call: (name, request) => link.call(name, request), close: () => this.stop(OWN_ID)}
  }

  chooseCards(gpus: CardWish): ReturnType<Machine['chooseCards']> {
    return this.ask('chooseCards', {gpus})
  }

  async start(start: WorkerStart): Promise<WorkerHandle> {
    const id = ++this.lastId
    this.openIds.add(id)
    try {
      await this.ask('startWorker', {id, ...start})
    } catch (error) {
      await this.stop(id)
      throw error
    }
    return {
      call: async (name, request) => {
        const {reply, lossReason} = await this.ask('relay', {id, name, request})
        if (lossReason !== undefined) throw new WorkerLostError(start.label, lossReason)
        return reply as never
      },
      close: () => this.stop(id),
    }
  }

  private ask<Name extends keyof HubCalls>(
    name: Name,
    request: Parameters<HubCalls[Name]>[0],
  ): ReturnType<HubCalls[Name]> {
    return this.link.send(name, request) as ReturnType<HubCalls[Name]>
  }

  private async stop(id: number): Promise<void> {
    this.openIds.delete(id)
    if (this.openIds.size === 0) await this.link.close()
    else await settlesWithin(this.ask('stopWorker', {id}), STOP_WAIT_MS)
  }
}
