import {availableParallelism} from 'node:os'
import type {FleetOptions} from '../../core/fleet.ts'
import {memoryShareVariable, startProcess} from '../machine.ts'
import type {Member} from '../member.ts'
import type {Launcher} from '../roster.ts'
import {hostTimeoutOf} from '../transport.ts'
import {gather} from './gather.ts'
import {type HostSettings, membersBehind} from './host-members.ts'

/** Starts the workers of a host that is this machine. */
export async function startHere(
  host: HostSettings,
  env: Record<string, string> | undefined,
  options: FleetOptions,
  signal: AbortSignal,
): Promise<Member[]> {
  const link = await startProcess(host.host, env, {timeoutMs: hostTimeoutOf(options)}, signal)
  return membersBehind(link, host, options, signal)
}

/** `--workers N`: the workers split this machine's cores and memory. */
export function processLauncher(options: FleetOptions, workerCount: number): Launcher {
  return (run, signal) => {
    const threads = options.threads ?? Math.ceil(availableParallelism() / workerCount)
    const env = memoryShareVariable(workerCount)
    const starts = Array.from({length: workerCount}, (_, index) => {
      const host = `worker-${index + 1}`
      return {host, start: (stop: AbortSignal) => startHere({host, threads}, env, options, stop)}
    })
    return run.stage('deploy', () => gather(starts, {run, signal, tolerates: () => false}))
  }
}
