import type {KernelSources} from '../../backends/kernel-sources.ts'
import {HostError, refuseFlag} from '../../core/errors.ts'
import type {FleetOptions} from '../../core/fleet.ts'
import type {CardWish} from '../member.ts'
import type {Launcher} from '../roster.ts'

/** For cutting the input into enough blocks before any host has told how many cards it has. */
const LIKELY_CARD_COUNT = 4

function likelyCount(gpus: CardWish = 1): number {
  if (gpus === 'all') return LIKELY_CARD_COUNT
  return typeof gpus === 'number' ? gpus : gpus.length
}

export function checkFleetOptions(options: FleetOptions): void {
  const {hosts, workers, slurm, gpus} = options
  const given = (flags: Record<string, unknown>): string[] =>
    Object.keys(flags).filter((flag) => flags[flag] !== undefined && flags[flag] !== false)
  const places = given({'--hosts': hosts, '--workers': workers, '--slurm': slurm})
  if (places.length > 1) refuseFlag(`${places.join(' and ')} cannot be used together.`, 'Choose one.')
  for (const [flag, count] of Object.entries({
    '--workers': workers,
    '--slurm': slurm,
    '--gpus': gpus === 'all' ? 1 : gpus,
  })) {
    if (count !== undefined && !(Number.isInteger(count) && count >= 1)) {
      refuseFlag(`${flag} is ${count}.`, 'Give a whole number of at least 1.')
    }
  }
  if (gpus !== undefined && workers !== undefined) {
    refuseFlag('--gpus and --workers cannot be used together.', '--gpus starts one worker for each card.')
  }
  if (
    gpus !== undefined &&
    gpus !== 1 &&
    gpus !== 'all' &&
    hosts === undefined &&
    /cpu|gpujs/.test(options.backend ?? '')
  ) {
    refuseFlag(`The ${options.backend} backend cannot use ${gpus} GPUs.`, 'Leave out --backend or --gpus.')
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
  const {hosts, workers, slurm, gpus} = options
  if (hosts !== undefined) {
    const [{readHostsFile}, {sshLauncher}] = await Promise.all([import('../hosts-file.ts'), import('./ssh.ts')])
    const entries = await readHostsFile(hosts)
    const workerCount = entries.reduce((sum, entry) => sum + likelyCount(entry.gpus ?? gpus), 0)
    return {launcher: sshLauncher(options, entries, tolerates), workerCount}
  }
  if (slurm !== undefined) {
    return {
      launcher: (await import('./slurm.ts')).slurmLauncher(options, slurm, tolerates),
      workerCount: slurm * likelyCount(gpus),
    }
  }
  if (workers === undefined) {
    const launcher: Launcher = async (run, signal) =>
      (await import('./this-process.ts')).plainLauncher(kernels, options)(run, signal)
    return {launcher, workerCount: likelyCount(gpus)}
  }
  return {launcher: (await import('./processes.ts')).processLauncher(options, workers), workerCount: workers}
}
