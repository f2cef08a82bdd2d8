import {randomBytes} from 'node:crypto'
import {once} from 'node:events'
import type {AddressInfo, Socket} from 'node:net'
import {hostname} from 'node:os'
import {createServer, type Server, type TLSSocket} from 'node:tls'
import {messageOf, UserError} from '../../core/errors.ts'
import {type DialBack, TLS_OPTIONS} from '../../protocol/dial-back.ts'

const HANDSHAKE_MS = 10_000
/** Beyond this many connections that have shown no key, the oldest goes. */
const MAX_STRANGER_COUNT = 512

export interface ListenAddress {
  /** Every interface if absent. */
  host?: string
  port?: number
}

export function parseListen(text: string): ListenAddress {
  const [, host = text, digits = '0'] = /^\[(.*)\](?::(\d+))?$/.exec(text) ?? /^([^:]*):(\d+)$/.exec(text) ?? []
  if (/^[\w.:%-]*$/.test(host) && host.split(':').length !== 2 && text && Number(digits) <= 65_535) {
    return {host: host || undefined, port: Number(digits)}
  }
  throw new UserError(`--listen takes HOST[:PORT], but got "${text}".`, {
    code: 'bad-flag',
    cure: 'For example: 10.0.0.5:7070',
  })
}

const peerOf = ({remoteAddress, remotePort}: Socket): string => `${remoteAddress} ${remotePort}`

/** The port that tasks dial back to. Each gets in once, by the run's key, and others cost it nothing but a socket. */
export class Listener {
  private readonly key = randomBytes(32)
  private readonly server: Server
  private readonly strangers = new Map<string, Socket>()
  private readonly claims = new WeakMap<TLSSocket, string>()
  private readonly expected = new Map<string, (socket: TLSSocket) => void>()
  private readonly host: string

  static async open({host, port = 0}: ListenAddress, taskCount: number): Promise<Listener> {
    const listener = new Listener(host === undefined || /^[0.:]+$/.test(host) ? hostname() : host, taskCount)
    try {
      await once(listener.server.listen({host, port, backlog: 4096}), 'listening')
    } catch (error) {
      throw new UserError(`Cannot listen for Slurm's tasks: ${messageOf(error)}.`, {
        code: 'cannot-listen',
        cure: 'Give --listen an address of this machine that the nodes can reach, and a free port or none.',
      })
    }
    return listener
  }

  private constructor(host: string, taskCount: number) {
    this.host = host
    this.server = createServer({
      ...TLS_OPTIONS,
      handshakeTimeout: HANDSHAKE_MS,
      pskCallback: (socket, identity) => {
        this.claims.set(socket, identity)
        return this.key
      },
    })
    this.server.on('error', () => {}).on('tlsClientError', (_, socket) => socket.destroy())
    this.server.on('connection', (socket: Socket) => {
      const peer = peerOf(socket)
      this.strangers.set(peer, socket.setNoDelay(true))
      socket.on('close', () => this.strangers.delete(peer))
      if (this.strangers.size <= MAX_STRANGER_COUNT + taskCount) return
      const [[oldestPeer, oldest]] = this.strangers
      this.strangers.delete(oldestPeer)
      oldest.destroy()
    })
    this.server.on('secureConnection', (socket) => {
      const task = this.claims.get(socket) ?? ''
      const admit = this.expected.get(task)
      socket.on('error', () => {})
      if (!admit) return void socket.destroy()
      this.expected.delete(task)
      this.strangers.delete(peerOf(socket))
      admit(socket)
    })
  }

  get invitation(): Omit<DialBack, 'task'> {
    return {host: this.host, port: (this.server.address() as AddressInfo).port, key: this.key.toString('hex')}
  }

  /** Call it before the task is invited. */
  expect(task: number): Promise<TLSSocket> {
    return new Promise((resolve) => this.expected.set(String(task), resolve))
  }

  /** Admitted tasks stay connected. */
  close(): void {
    this.server.close()
    this.expected.clear()
    for (const socket of this.strangers.values()) socket.destroy()
  }
}
