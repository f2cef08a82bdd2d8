import {Errors, Flags, type Interfaces} from '@oclif/core'
import {BACKEND_NAMES} from '../../src/core/backend.ts'
import {DATA_MODES, type FleetOptions} from '../../src/core/fleet.ts'
import type {JobOptions} from '../../src/core/job.ts'
import {splitWords} from '../../src/core/shell-words.ts'
import type {CheckpointOptions} from '../../src/output/checkpoint.ts'
import {countFlag, durationFlag, sizeFlag} from './flag-values.ts'

export const reportFlags = {
  json: Flags.boolean({helpGroup: 'OUTPUT', summary: 'Print one JSON report in place of the usual output.'}),
  quiet: Flags.boolean({helpGroup: 'OUTPUT', summary: 'Print no progress and no notes. Warnings stay.'}),
}

export const seedFlag = countFlag({default: 0, summary: 'Seed of every random draw.'})

const helpGroup = 'FLEET'

/** How to reach the hosts of a hosts file. */
export const hostFlags = {
  hosts: Flags.string({helpGroup, helpValue: 'FILE', summary: 'Run on these hosts, over SSH.'}),
  'accept-new-host-keys': Flags.boolean({
    helpGroup,
    summary: 'Trust and remember the key of a host that known_hosts lacks. A changed key is still refused.',
  }),
  'host-timeout': durationFlag({helpGroup, summary: 'How long a silent host is waited for. 30s by default.'}),
  'work-dir': Flags.string({
    helpGroup,
    helpValue: 'DIR',
    summary: 'Where hosts keep their copy of the worker. Under Slurm, a folder that all nodes share.',
  }),
}

export const slurmFlags = {
  slurm: countFlag({helpGroup, min: 1, summary: 'Run on this many Slurm tasks, with a GPU each.'}),
  'slurm-args': Flags.string({
    helpGroup,
    helpValue: 'WORDS',
    summary: 'More arguments for srun, such as "-p gpu -t 30".',
  }),
  listen: Flags.string({helpGroup, helpValue: 'HOST[:PORT]', summary: "Where Slurm's tasks can reach this machine."}),
  'queue-timeout': durationFlag({helpGroup, summary: "How long to wait in Slurm's queue. No limit by default."}),
}

const gpusFlag = Flags.custom<number | 'all'>({
  async parse(text) {
    if (text === 'all' || /^[1-9]\d*$/.test(text)) return text === 'all' ? text : Number(text)
    throw new Errors.CLIError(`Expected "all" or a count from 1, but got "${text}". CUDA_VISIBLE_DEVICES names cards.`)
  },
})

export const fleetFlags = {
  ...hostFlags,
  'skip-unreachable': Flags.boolean({
    helpGroup,
    summary: 'Go on without the hosts that are out of reach at the start.',
  }),
  workers: countFlag({helpGroup, min: 1, max: 1024, summary: 'Run on this many local processes.'}),
  gpus: gpusFlag({
    helpGroup,
    helpValue: 'all|N',
    summary: 'Take this many GPUs, here or on each host or Slurm task, with one worker for each. 1 by default.',
  }),
  ...slurmFlags,
  data: Flags.option({options: DATA_MODES})({
    helpGroup,
    summary:
      "Where the files are: here (the default), at the same path everywhere (Slurm's default), or each host's own.",
  }),
  backend: Flags.option({options: ['auto', ...BACKEND_NAMES] as const})({
    helpGroup,
    default: 'auto',
    summary: 'What runs the kernels.',
  }),
  'require-gpu': Flags.boolean({helpGroup, summary: 'Fail where a worker has no hardware GPU.'}),
  threads: countFlag({helpGroup, min: 1, summary: 'Threads for each worker. All cores by default.'}),
  'gpu-memory': sizeFlag({helpGroup, summary: 'GPU memory that rows may fill, such as 512MB. The rest is streamed.'}),
}

/** The flags of every job. */
export const jobFlags = {
  ...fleetFlags,
  report: Flags.string({
    helpGroup: 'OUTPUT',
    helpValue: 'OUT.html',
    summary: 'Write a page with pictures of the result.',
  }),
  ...reportFlags,
  seed: seedFlag,
}

export function fleetOptions(flags: Partial<Interfaces.InferredFlags<typeof fleetFlags>>): FleetOptions {
  return {
    hosts: flags.hosts,
    acceptNewHostKeys: flags['accept-new-host-keys'],
    skipUnreachable: flags['skip-unreachable'],
    hostTimeoutMs: flags['host-timeout'],
    workDir: flags['work-dir'],
    workers: flags.workers,
    gpus: flags.gpus,
    slurm: flags.slurm,
    slurmArgs: flags['slurm-args'] === undefined ? undefined : splitWords(flags['slurm-args'], '--slurm-args'),
    listen: flags.listen,
    queueTimeoutMs: flags['queue-timeout'],
    data: flags.data,
    backend: flags.backend,
    requireGpu: flags['require-gpu'],
    threads: flags.threads,
    gpuMemoryBytes: flags['gpu-memory'],
  }
}

/** For a command that reports on every host: 75 only where each failure is worth retrying. */
export function exitCodeOf(hosts: readonly {error?: {exitCode: number}}[]): number {
  const codes = hosts.flatMap(({error}) => error?.exitCode ?? [])
  return codes.length === 0 ? 0 : Math.min(...codes)
}

export function jobOptions(flags: Interfaces.InferredFlags<typeof jobFlags>): JobOptions & {report?: string} {
  return {...fleetOptions(flags), seed: flags.seed, report: flags.report}
}

export const checkpointFlags = {
  checkpoint: Flags.string({
    helpGroup: 'CHECKPOINT',
    helpValue: 'FILE',
    summary: 'Save progress here, and resume from it if it exists. It is removed when the job is done.',
  }),
  'checkpoint-interval': durationFlag({
    helpGroup: 'CHECKPOINT',
    dependsOn: ['checkpoint'],
    summary: 'Time between saves. 5s by default.',
  }),
}

export function checkpointOptions(flags: Interfaces.InferredFlags<typeof checkpointFlags>): CheckpointOptions {
  return {checkpoint: flags.checkpoint, checkpointIntervalMs: flags['checkpoint-interval']}
}
