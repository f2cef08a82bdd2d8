import {availableParallelism} from 'node:os'
import {GpumineError} from '../../core/errors.ts'
import type {FleetOptions} from '../../core/fleet.ts'
import type {Run} from '../../core/run.ts'
import {awaitedLater} from '../../core/waiting.ts'
import type {HostEntry} from '../hosts-file.ts'
import {hostTimeoutOf, type Transport} from '../transport.ts'
import {type Endpoint, resolveEndpoint} from './config.ts'
import {type KnownKey, knownKeysOf} from './known-hosts.ts'
import type {LoginSettings} from './login-settings.ts'
import {loginWithOpenSsh} from './openssh.ts'
import {Pacer} from './pacer.ts'
import type {Ssh2Logins} from './ssh2.ts'
import {Ssh2Threads} from './ssh2-threads.ts'

/** A handshake on a busy machine can outlast a timeout that was chosen for heartbeats. */
const MIN_CONNECT_MS = 5000
const MAX_THREAD_COUNT = 8

/** The system's ssh may know a key, a way to log in or a cipher that ssh2 does not. A host's key is never among these. */
const WORTH_ANOTHER_TRY = ['login-refused', 'no-common-algorithm']

function needsOpenSsh(endpoint: Endpoint): boolean {
  let known: KnownKey[]
  try {
    known = knownKeysOf(endpoint)
  } catch {
    // Whether a login may go on without a list that cannot be read is for ssh to say.
    return endpoint.hasOpenSsh
  }
  // ssh2 cannot check a host's certificate either.
  if (endpoint.asksForOpenSsh || known.some(({marker}) => marker === '@cert-authority')) return true
  // ssh also takes a key that is listed without the port.
  const isUnlisted = known.every(({marker}) => marker)
  if (
    isUnlisted &&
    knownKeysOf({...endpoint, keyName: endpoint.keyName.replace(/^\[(.*)\]:\d+$/, '$1')}).length > known.length
  )
    return true
  return endpoint.via !== undefined && needsOpenSsh(endpoint.via)
}

/** The SSH logins of one run, over either transport. */
export class Logins {
  private readonly settings: LoginSettings
  private readonly threadCount: number
  private readonly closing = new AbortController()
  private readonly passphrases = new Map<string, ReturnType<LoginSettings['unlock']>>()
  private ssh2?: Promise<Ssh2Logins | Ssh2Threads>

  /** With `busyHostCount` hosts that will be sent much, ssh2 gets threads. One host would only wait longer for answers. */
  constructor(options: FleetOptions, run: Run, busyHostCount = 0) {
    const coreShare = Math.floor(availableParallelism() / 2)
    this.threadCount = busyHostCount > 1 ? Math.min(busyHostCount, coreShare, MAX_THREAD_COUNT) : 0
    this.settings = {
      connectMs: Math.max(hostTimeoutOf(options), MIN_CONNECT_MS),
      acceptsNewKeys: options.acceptNewHostKeys ?? false,
      pacer: new Pacer(),
      warn: ({code, message}) => run.warn(code, message),
      unlock: (keyFile, signal) => {
        const asked =
          this.passphrases.get(keyFile) ??
          import('./identities.ts').then(({askPassphrase}) => askPassphrase(keyFile, signal))
        this.passphrases.set(keyFile, asked)
        return asked
      },
    }
  }

  /** A POSIX shell on the host, which reads its script from the transport. */
  async openShell(entry: HostEntry, signal: AbortSignal): Promise<Transport> {
    const resolving = resolveEndpoint(entry, signal)
    if (entry.transport !== 'openssh') void awaitedLater(this.loadSsh2())
    const endpoint = await resolving
    const withOpenSsh = (): Promise<Transport> => loginWithOpenSsh(entry, endpoint, this.settings, signal)
    if ((entry.transport ?? (needsOpenSsh(endpoint) ? 'openssh' : 'ssh2')) === 'openssh') return withOpenSsh()
    try {
      return await (await this.loadSsh2()).openShell(endpoint, signal)
    } catch (error) {
      const mayTryAgain = entry.transport === undefined && endpoint.hasOpenSsh
      if (mayTryAgain && error instanceof GpumineError && WORTH_ANOTHER_TRY.includes(error.code)) return withOpenSsh()
      throw error
    }
  }

  /** Ends the threads, and the connections to jump hosts. */
  async close(): Promise<void> {
    this.closing.abort()
    await this.ssh2?.then(
      (logins) => logins.close(),
      () => {},
    )
  }

  private loadSsh2(): Promise<Ssh2Logins | Ssh2Threads> {
    this.ssh2 ??=
      this.threadCount > 0
        ? Promise.resolve(new Ssh2Threads(this.settings, this.threadCount, this.closing.signal))
        : import('./ssh2.ts').then(({Ssh2Logins}) => new Ssh2Logins(this.settings))
    return this.ssh2
  }
}
