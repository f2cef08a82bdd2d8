import {Socket} from 'node:net'
import type {Duplex} from 'node:stream'
import ssh2, {type Client, type ClientChannel, type ServerHostKeyAlgorithm} from 'ssh2'
import {messageOf, systemCodeOf} from '../../core/errors.ts'
import {describeExit, Log, seconds, type Transport} from '../transport.ts'
import {abortable, settlesWithin} from '../../core/waiting.ts'
import type {Endpoint} from './config.ts'
import {Keyring} from './identities.ts'
import {checkHostKey, fingerprintOf, knownKeysOf} from './known-hosts.ts'
import {type LoginSettings, REMOTE_COMMAND} from './login-settings.ts'
import {loginRefusal, noCommonAlgorithm, outOfReach, TurnedAwayError} from './refusals.ts'

const HOST_KEY_ALGORITHMS: ServerHostKeyAlgorithm[] = [
  'ssh-ed25519',
  'ecdsa-sha2-nistp256',
  'ecdsa-sha2-nistp384',
  'ecdsa-sha2-nistp521',
  'rsa-sha2-512',
  'rsa-sha2-256',
]

/** A server has several keys, and must be asked for one that known_hosts lists. */
function hostKeyAlgorithms(endpoint: Endpoint): ServerHostKeyAlgorithm[] {
  const types = knownKeysOf(endpoint).flatMap(({marker, type}) => (marker ? [] : type))
  const rank = (name: string): number => (types.includes(name.replace(/^rsa-.*/, 'ssh-rsa')) ? 0 : 1)
  return HOST_KEY_ALGORITHMS.toSorted((left, right) => rank(left) - rank(right))
}

/** ssh2 writes three times for each packet of 32 KB. This makes one system call of all that it writes in one go. */
class GatheringSocket extends Socket {
  override write(chunk: string | Uint8Array, ...rest: never[]): boolean {
    if (!this.writableCorked) {
      this.cork()
      process.nextTick(() => this.uncork())
    }
    return super.write(chunk, ...rest)
  }
}

function transportOf(
  client: Client,
  channel: ClientChannel,
  host: string,
  onPrint?: (text: string) => void,
): Transport {
  const log = new Log(host)
  channel.stderr.setEncoding('utf8').on('data', onPrint ?? ((text: string) => log.add(text)))
  let how = describeExit(undefined)
  channel.on('error', () => {})
  channel.on('exit', (status: number | null, signal?: string) => {
    how = describeExit(status, signal)
  })
  const ended = new Promise<string>((resolve) => {
    channel.on('close', () => resolve(how))
    client.on('close', () => resolve(how))
  })
  return {
    input: channel,
    output: channel,
    ended,
    log,
    destroy: () => client.destroy(),
  }
}

/** Logins through the ssh2 library. Hosts behind one jump host share one connection to it. */
export class Ssh2Logins {
  private readonly settings: LoginSettings
  private readonly keyring: Keyring
  private readonly jumps = new Map<string, Promise<Client>>()

  constructor(settings: LoginSettings) {
    this.settings = settings
    this.keyring = new Keyring(settings.unlock)
  }

  /** `onPrint` takes the shell's stderr in place of the transport's log. */
  async openShell(endpoint: Endpoint, signal: AbortSignal, onPrint?: (text: string) => void): Promise<Transport> {
    const client = await this.connect(endpoint, signal)
    try {
      return await this.request<Transport>(endpoint, signal, (done) =>
        client.exec(REMOTE_COMMAND, (error, channel) =>
          done(error, channel && transportOf(client, channel, endpoint.host, onPrint)),
        ),
      )
    } catch (error) {
      client.destroy()
      throw error
    }
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.jumps.values()].map(async (client) => (await client).destroy()))
  }

  /** Opens a channel. ssh2 would wait for ever. */
  private async request<Result>(
    endpoint: Endpoint,
    signal: AbortSignal,
    ask: (done: (error: Error | undefined, result: Result) => void) => void,
  ): Promise<Result> {
    const {connectMs} = this.settings
    const answer = new Promise<Result>((resolve, reject) =>
      ask((error, result) => (error ? reject(error) : resolve(result))),
    )
    if (!(await settlesWithin(answer, connectMs, signal))) {
      throw outOfReach(endpoint, `no answer in ${seconds(connectMs)}`)
    }
    return answer.catch((error: unknown) => Promise.reject(outOfReach(endpoint, messageOf(error).trim())))
  }

  private async connect(endpoint: Endpoint, signal: AbortSignal): Promise<Client> {
    const {via, hostname, port} = endpoint
    const jump = via && (await this.jumpHost(via, signal))
    return this.settings.pacer.login(endpoint, signal, async () => {
      const tunnel =
        jump &&
        (await this.request<Duplex>(endpoint, signal, (done) => jump.forwardOut('127.0.0.1', 0, hostname, port, done)))
      return this.logIn(endpoint, tunnel, signal)
    })
  }

  private jumpHost(endpoint: Endpoint, signal: AbortSignal): Promise<Client> {
    const key = JSON.stringify(endpoint, (name, value) => (name === 'host' ? undefined : value))
    const client = this.jumps.get(key) ?? this.connect(endpoint, signal)
    this.jumps.set(key, client)
    return client
  }

  private async logIn(endpoint: Endpoint, tunnel: Duplex | undefined, signal: AbortSignal): Promise<Client> {
    const {connectMs, acceptsNewKeys, warn} = this.settings
    const client = new ssh2.Client()
    const tried: string[] = []
    const methods = this.keyring.methodsFor(endpoint, tried, signal)
    let timer: NodeJS.Timeout | undefined
    let isOver = false
    let stage: 'connecting' | 'verified' = 'connecting'

    const ready = new Promise<void>((resolve, reject) => {
      const awaitServer = (): void => {
        if (!isOver) timer = setTimeout(reject, connectMs, outOfReach(endpoint, `no answer in ${seconds(connectMs)}`))
      }
      const fail = (error: Error & {level?: string}): void => {
        if (error.level === 'agent') return
        const wasCut =
          /Connection lost/.test(error.message) || ['ECONNRESET', 'EPIPE'].includes(systemCodeOf(error) ?? '')
        if (wasCut && stage === 'connecting') return reject(new TurnedAwayError('it closed the connection at once'))
        if (/no matching/i.test(error.message)) return reject(noCommonAlgorithm(endpoint, error.message))
        if (!/authentication/i.test(error.message)) return reject(outOfReach(endpoint, error.message))
        const files = endpoint.identityFiles.join(', ')
        reject(
          loginRefusal(endpoint, tried.length > 0 ? `tried ${tried.join(', ')}` : `no agent, and no key at ${files}`),
        )
      }
      client.on('ready', resolve).on('error', fail)
      client.on('close', () => fail(new Error('Connection lost')))
      awaitServer()
      client.connect({
        host: endpoint.hostname,
        port: endpoint.port,
        username: endpoint.user,
        sock: tunnel ?? new GatheringSocket().connect(endpoint.port, endpoint.hostname),
        readyTimeout: 0,
        algorithms: {serverHostKey: hostKeyAlgorithms(endpoint)},
        hostVerifier(key: Buffer): boolean {
          try {
            if (checkHostKey(endpoint, key, acceptsNewKeys) === 'added') {
              const message = `Trusting the new key of ${endpoint.host}, ${fingerprintOf(key)}, from now on.`
              warn({code: 'host-key-added', message})
            }
            stage = 'verified'
            return true
          } catch (error) {
            reject(error)
            return false
          }
        },
        authHandler(_left, _isPartial, attempt): void {
          // The user may take long over a passphrase.
          clearTimeout(timer)
          const offer = async (): Promise<void> => {
            const {value = false} = await methods.next()
            awaitServer()
            if (!isOver) attempt(value)
          }
          offer().catch(reject)
        },
      })
      // Without it, every round trip waits 40 ms for an acknowledgement.
      client.setNoDelay(true)
    })
    try {
      await abortable(ready, signal)
      return client
    } catch (error) {
      client.destroy()
      throw error
    } finally {
      isOver = true
      clearTimeout(timer)
    }
  }
}
