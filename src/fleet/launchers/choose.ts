import type {KernelSources} from '../../backends/kernel-sources.ts'
import {HostError, refuseFlag} from '../../core/errors.ts'
import type {FleetOptions} from '../../core/fleet.ts'
import {Member} from '../member.ts'
import type {Launcher} from '../roster.ts'

async function inProcess(kernels: KernelSources): ReturnType<Launcher> {
  const [{WorkerService}, {openBackend}] = await Promise.all([
    import('../../worker/service.ts'),
    import('../../backends/open.ts'),
  ])
  const service = new WorkerService({openBackend: (options) => openBackend(kernels, options)})
  return {members: [new Member({host: 'local'}, service, true)]}
}

export function checkFleetOptions(options: FleetOptions): void {
  const {hosts, workers, slurm} = options
  const given = (flags: Record<string, unknown>): string[] =>
    Object.keys(flags).filter((flag) => flags[flag] !== undefined && flags[flag] !== false)
  const places = given({'--hosts': hosts, '--workers': workers, '--slurm': slurm})
  if (places.length > 1) refuseFlag(`${places.join(' and ')} cannot be used together.`, 'Choose one.')
  for (const [flag, count] of Object.entries({'--workers': workers, '--slurm': slurm})) {
    if (count !== undefined && !(Number.isInteger(count) && count >= 1)) {
      refuseFlag(`${flag} is ${count}.`, 'Give a whole number of at least 1.')
    }
  }
  if (options.hostTimeoutMs !== undefined && !(options.hostTimeoutMs > 0)) {
    refuseFlag(`--host-timeout is ${options.hostTimeoutMs}.`, 'Give a time above 0.')
  }
  const {slurmArgs, listen, queueTimeoutMs} = options
  const [stray] = given({'--slurm-args': slurmArgs, '--listen': listen, '--queue-timeout': queueTimeoutMs})
  if (stray && slurm === undefined)
    refuseFlag(`${stray} has no effect without --slurm.`, 'Add --slurm N, or leave it out.')
}

/** Each launcher is loaded on demand, so that a plain run pays for none of the others. */
export async function chooseLauncher(
  kernels: KernelSources,
  options: FleetOptions,
  tolerates = (error: unknown): boolean => options.skipUnreachable === true && error instanceof HostError,
): Promise<{launcher: Launcher; workerCount: number}> {
  checkFleetOptions(options)
  const {hosts, workers, slurm} = options
  if (hosts !== undefined) {
    const [{readHostsFile}, {sshLauncher}] = await Promise.all([import('../hosts-file.ts'), import('./ssh.ts')])
    const entries = await readHostsFile(hosts)
    return {launcher: sshLauncher(options, entries, tolerates), workerCount: entries.length}
  }
  if (slurm !== undefined) {
    return {launcher: (await import('./slurm.ts')).slurmLauncher(options, slurm, tolerates), workerCount: slurm}
  }
  if (workers === undefined) return {launcher: () => inProcess(kernels), workerCount: 1}
  return {launcher: (await import('./processes.ts')).processLauncher(options, workers), workerCount: workers}
}
