import type {KernelSources} from '../../backends/kernel-sources.ts'
import {openBackend} from '../../backends/open.ts'
import type {BackendOptions} from '../../core/backend.ts'
import type {FleetOptions} from '../../core/fleet.ts'
import type {WorkerHandle} from '../../protocol/calls.ts'
import {WorkerService} from '../../worker/service.ts'
import type {Machine} from '../machine.ts'
import {Member} from '../member.ts'
import type {Remedy} from '../remedies.ts'
import type {Launcher} from '../roster.ts'
import {hostTimeoutOf} from '../transport.ts'

/** A plain run: one worker in this process, or with `--gpus` a process for each card. */
export function plainLauncher(kernels: KernelSources, options: FleetOptions): Launcher {
  return async (run, signal) => {
    const settings = {host: 'local'}
    const machine = async (): Promise<Machine> =>
      (await import('../machine.ts')).localMachine({timeoutMs: hostTimeoutOf(options)}, signal)
    if (options.gpus !== undefined) {
      const {cardMembers} = await import('./host-members.ts')
      const members = await run.stage('deploy', async () => cardMembers(await machine(), settings, options))
      if (members.length > 0) return {members}
    }
    const service = (overrides?: Partial<BackendOptions>): WorkerHandle =>
      new WorkerService({openBackend: (asked) => openBackend(kernels, {...asked, ...overrides})})
    const restart = async ({overrides, needsProcess}: Remedy): Promise<WorkerHandle> =>
      needsProcess ? (await machine()).start({label: settings.host, shareCount: 1, overrides}) : service(overrides)
    return {members: [new Member(settings, service(), {isLocal: true, restart})]}
  }
}
