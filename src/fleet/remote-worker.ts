import {BroadcastSender} from '../core/broadcast.ts'
import {decode} from '../core/codec.ts'
import {HostError, type PackedError, unpackError} from '../core/errors.ts'
import {shareChange} from '../core/shared-changes.ts'
import type {CallName, ReplyOf, RequestOf, WorkerHandle} from '../protocol/calls.ts'
import {type Body, bodyOf, type Frame, framePieces} from '../protocol/frames.ts'
import {Peer, type PeerEnd} from '../protocol/peer.ts'
import {WorkerLostError} from './member.ts'
import {seconds, startLimitOf, type Transport} from './transport.ts'
import {settlesWithin} from '../core/waiting.ts'

/** A little more than a worker gives itself before it ends by force. */
const EXIT_WAIT_MS = 1500
const EXIT_STATUS_WAIT_MS = 100

/** A pass goes to every worker with the same request, which is encoded once unless it holds a broadcast. */
const passBodies = new WeakMap<object, Body>()

interface Caller {
  resolve(reply: never): void
  reject(error: Error): void
}

/** A worker behind a transport. Once it is lost, every call fails with a WorkerLostError. */
export class RemoteWorker implements WorkerHandle {
  private readonly host: string
  private readonly transport: Transport
  private readonly timeoutMs: number
  private readonly peer: Peer
  private readonly callers = new Map<number, Caller>()
  private readonly broadcasts: BroadcastSender
  private readonly greeted: Promise<void>
  private lastId = 0
  private loss?: WorkerLostError
  private closing?: Promise<void>

  /** Waits for the worker's first heartbeat. Nothing is sent before it, since its installer may still read the stream. */
  static async attach(
    host: string,
    transport: Transport,
    timeoutMs: number,
    signal: AbortSignal,
  ): Promise<RemoteWorker> {
    const worker = new RemoteWorker(host, transport, timeoutMs)
    const limitMs = startLimitOf(timeoutMs)
    try {
      const hasSettled = await settlesWithin(worker.greeted, limitMs, signal)
      if (!hasSettled) worker.lose(`it was silent for ${seconds(limitMs)}.${transport.log.lastWords()}`)
      await worker.greeted
    } catch (error) {
      await worker.close()
      if (!(error instanceof WorkerLostError)) throw error
      throw new HostError(`The worker on ${host} did not start: ${error.reason}`, {
        code: 'worker-failed',
        host,
        cure: 'GPUMINE_VERBOSE=1 shows all that it printed.',
      })
    }
    return worker
  }

  private constructor(host: string, transport: Transport, timeoutMs: number) {
    this.host = host
    this.transport = transport
    this.timeoutMs = timeoutMs
    // Where another thread holds the stream, it reads a broadcast from memory that all such threads share.
    this.broadcasts = new BroadcastSender(transport.divertFrames && shareChange)
    this.greeted = new Promise((resolve, reject) => this.callers.set(0, {resolve, reject}))
    this.peer = new Peer(transport, {onFrame: (frame) => this.receive(frame), onEnd: (end) => void this.explain(end)})
    transport.onBusy?.(() => this.peer.noteLife())
    void transport.ended.then(() => this.explain({cause: 'closed'}))
  }

  call<Name extends CallName>(name: Name, request: RequestOf<Name>): Promise<ReplyOf<Name>> {
    return this.send(name, request) as Promise<ReplyOf<Name>>
  }

  /** A call of any name, such as one to the worker as a hub. */
  send(name: string, request: object): Promise<unknown> {
    return new Promise((resolve, reject) => {
      if (this.loss) throw this.loss
      // Id 0 is the heartbeat's.
      this.lastId = (this.lastId % 0xffffffff) + 1
      this.peer.send(framePieces('call', this.lastId, this.callBody(name, request)))
      this.callers.set(this.lastId, {resolve, reject})
    })
  }

  close(): Promise<void> {
    this.closing ??= (async (): Promise<void> => {
      const isAlive = !this.loss
      this.lose('the fleet was closed.')
      if (isAlive) {
        this.transport.output.end()
        await settlesWithin(this.transport.ended, EXIT_WAIT_MS)
      }
      this.transport.destroy()
    })()
    return this.closing
  }

  private callBody(name: string, request: object): Body {
    const known = name === 'pass' && passBodies.get(request)
    if (known) return known
    try {
      const packed = this.broadcasts.pack(request)
      const body = bodyOf({name, ...packed})
      if (name === 'pass' && !packed.held) passBodies.set(request, body)
      return body
    } catch (error) {
      this.broadcasts.forget()
      throw error
    }
  }

  private receive({kind, id, json, parts}: Frame): void {
    const caller = this.callers.get(id)
    if (kind === 'beat' && id === 0) {
      if (caller) this.peer.startHeartbeat(this.timeoutMs)
      caller?.resolve(undefined as never)
    } else if (caller && id > 0 && kind === 'reply') caller.resolve(decode(json, parts) as never)
    else if (caller && id > 0 && kind === 'failure') caller.reject(unpackError(decode(json, parts) as PackedError))
    else throw new Error('it answers no call')
    this.callers.delete(id)
  }

  private async explain({cause, detail}: PeerEnd): Promise<void> {
    if (cause === 'silent') return this.lose(`it was silent for ${seconds(this.timeoutMs)}.`)
    if (cause === 'malformed') return this.lose(`${detail}.`)
    const {ended, log} = this.transport
    const how = (await settlesWithin(ended, EXIT_STATUS_WAIT_MS)) ? await ended : 'the connection was closed'
    this.lose(`${how}.${log.lastWords()}`)
  }

  private lose(reason: string): void {
    this.loss ??= new WorkerLostError(this.host, reason)
    this.peer.stop()
    for (const caller of this.callers.values()) caller.reject(this.loss)
    this.callers.clear()
  }
}
