import type {FleetOptions} from '../../core/fleet.ts'
import type {Run} from '../../core/run.ts'
import type {HostEntry} from '../hosts-file.ts'
import {hostTimeoutOf, type Transport} from '../transport.ts'
import {type Endpoint, resolveEndpoint} from './config.ts'
import {knownKeysOf} from './known-hosts.ts'
import type {LoginSettings} from './login-settings.ts'
import {loginWithOpenSsh} from './openssh.ts'
import {Pacer} from './pacer.ts'
import type {Ssh2Logins} from './ssh2.ts'

/** A handshake on a busy machine can outlast a timeout that was chosen for heartbeats. */
const MIN_CONNECT_MS = 5000

/** ssh2 cannot check a host's certificate either. */
function needsOpenSsh(endpoint: Endpoint): boolean {
  if (endpoint.asksForOpenSsh || knownKeysOf(endpoint).some(({marker}) => marker === '@cert-authority')) return true
  return endpoint.via !== undefined && needsOpenSsh(endpoint.via)
}

/** The SSH logins of one run, over either transport. */
export class Logins {
  private readonly settings: LoginSettings
  private ssh2?: Promise<Ssh2Logins>

  constructor(options: FleetOptions, run: Run) {
    const connectMs = Math.max(hostTimeoutOf(options), MIN_CONNECT_MS)
    this.settings = {connectMs, acceptsNewKeys: options.acceptNewHostKeys ?? false, pacer: new Pacer(), run}
  }

  /** A POSIX shell on the host, which reads its script from the transport. */
  async openShell(entry: HostEntry, signal: AbortSignal): Promise<Transport> {
    const resolving = resolveEndpoint(entry, signal)
    const load = (): Promise<Ssh2Logins> =>
      (this.ssh2 ??= import('./ssh2.ts').then(({Ssh2Logins}) => new Ssh2Logins(this.settings)))
    const [endpoint] = await Promise.all([resolving, entry.transport === 'openssh' || load()])
    const transport = entry.transport ?? (needsOpenSsh(endpoint) ? 'openssh' : 'ssh2')
    if (transport === 'openssh') return loginWithOpenSsh(entry, endpoint, this.settings, signal)
    return (await load()).openShell(endpoint, signal)
  }

  /** Ends the connections to jump hosts. */
  async close(): Promise<void> {
    await this.ssh2?.then(
      (logins) => logins.close(),
      () => {},
    )
  }
}
