import {spawn} from 'node:child_process'
import {availableParallelism} from 'node:os'
import type {Readable} from 'node:stream'
import {hostBudget} from '../../backends/budget.ts'
import {builtFile} from '../../core/built-files.ts'
import type {FleetOptions} from '../../core/fleet.ts'
import {Member, type MemberSettings} from '../member.ts'
import {RemoteWorker} from '../remote-worker.ts'
import type {Launcher} from '../roster.ts'
import {childTransport, hostTimeoutOf} from '../transport.ts'
import {gather} from './gather.ts'

/** Starts a worker on this machine. */
export async function startProcess(
  settings: MemberSettings,
  env: Record<string, string> | undefined,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<Member> {
  // Detached, so that Ctrl-C reaches the combiner alone. The worker ends when its stdin does.
  const child = spawn(process.execPath, [builtFile('worker.js'), String(timeoutMs)], {
    stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
    env: {...process.env, ...env},
    detached: true,
    windowsHide: true,
  })
  const transport = childTransport(child, child.stdio[3] as Readable, settings.host)
  transport.log.follow(child.stdout)
  return new Member(settings, await RemoteWorker.attach(settings.host, transport, timeoutMs, signal))
}

/** `--workers N`: the workers split this machine's cores and memory. */
export function processLauncher(options: FleetOptions, workerCount: number): Launcher {
  return (run, signal) => {
    const threads = options.threads ?? Math.ceil(availableParallelism() / workerCount)
    const env = {GPUMINE_HOST_MEMORY: process.env.GPUMINE_HOST_MEMORY ?? String(hostBudget().freeBytes / workerCount)}
    const starts = Array.from({length: workerCount}, (_, index) => {
      const host = `worker-${index + 1}`
      return {host, start: (stop: AbortSignal) => startProcess({host, threads}, env, hostTimeoutOf(options), stop)}
    })
    return run.stage('deploy', () => gather(starts, {run, signal, tolerates: () => false}))
  }
}
