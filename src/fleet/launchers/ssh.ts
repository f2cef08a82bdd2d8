import type {FleetOptions} from '../../core/fleet.ts'
import {BundleShelf, OWN_PLATFORM} from '../deploy/bundle.ts'
import {deployOver} from '../deploy/one-host.ts'
import type {HostEntry} from '../hosts-file.ts'
import type {Member} from '../member.ts'
import {RemoteWorker} from '../remote-worker.ts'
import type {Launcher} from '../roster.ts'
import {Logins} from '../ssh/login.ts'
import {hostTimeoutOf} from '../transport.ts'
import {awaitedLater} from '../../core/waiting.ts'
import {type Gathering, gather} from './gather.ts'
import {membersBehind} from './host-members.ts'
import {startHere} from './processes.ts'

/** `--hosts FILE`: one login for each host, which carries the deployment and then the frames. */
export function sshLauncher(
  options: FleetOptions,
  entries: readonly HostEntry[],
  tolerates: Gathering['tolerates'],
): Launcher {
  return async (run, closing) => {
    const logins = new Logins(
      options,
      run,
      entries.filter(({isLocal, transport}) => !isLocal && transport !== 'openssh').length,
    )
    const shelf = new BundleShelf()
    const timeoutMs = hostTimeoutOf(options)

    const start = async (entry: HostEntry, signal: AbortSignal): Promise<Member[]> => {
      if (entry.isLocal) return startHere(entry, entry.env, options, signal)
      const needsDawn = (entry.backend ?? options.backend) !== 'cpu'
      // Hashed during the login, on the guess that the host is like this machine.
      void awaitedLater(shelf.bundle(OWN_PLATFORM, needsDawn))
      const transport = await logins.openShell(entry, signal)
      try {
        const setup = {...entry, workDir: entry.workDir ?? options.workDir}
        await deployOver(transport, setup, {shelf, timeoutMs, needsDawn, run, signal})
      } catch (error) {
        transport.destroy()
        throw error
      }
      return membersBehind(await RemoteWorker.attach(entry.host, transport, timeoutMs, signal), entry, options, signal)
    }
    const starts = entries.map((entry) => ({host: entry.host, start: (signal: AbortSignal) => start(entry, signal)}))
    try {
      const launch = await run.stage('deploy', () => gather(starts, {run, signal: closing, tolerates}))
      return {...launch, close: () => logins.close()}
    } catch (error) {
      await logins.close()
      throw error
    }
  }
}
