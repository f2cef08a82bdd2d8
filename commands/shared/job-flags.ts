import {Flags, type Interfaces} from '@oclif/core'
import {BACKEND_NAMES} from '../../src/backends/types.ts'
import type {JobOptions} from '../../src/job.ts'
import {countFlag, durationFlag, sizeFlag} from './flag-values.ts'

export const reportFlags = {
  json: Flags.boolean({helpGroup: 'OUTPUT', summary: 'Print one JSON report in place of the usual output.'}),
  quiet: Flags.boolean({helpGroup: 'OUTPUT', summary: 'Print no progress and no notes. Warnings stay.'}),
}

export const seedFlag = countFlag({default: 0, summary: 'Seed of every random draw.'})

const helpGroup = 'FLEET'

export const fleetFlags = {
  hosts: Flags.string({helpGroup, helpValue: 'FILE', exclusive: ['workers'], summary: 'Run on these hosts, over SSH.'}),
  workers: countFlag({helpGroup, min: 1, summary: 'Run on this many local processes.'}),
  backend: Flags.option({options: ['auto', ...BACKEND_NAMES] as const})({
    helpGroup,
    default: 'auto',
    summary: 'What runs the kernels.',
  }),
  'require-gpu': Flags.boolean({helpGroup, summary: 'Fail where a worker has no hardware GPU.'}),
  threads: countFlag({helpGroup, min: 1, summary: 'Threads for each worker. All cores by default.'}),
  'gpu-memory': sizeFlag({helpGroup, summary: 'GPU memory that rows may fill, such as 512MB. The rest is streamed.'}),
  'host-timeout': durationFlag({helpGroup, summary: 'How long a silent host is waited for.'}),
}

/** The flags of every job. */
export const jobFlags = {...fleetFlags, ...reportFlags, seed: seedFlag}

export function jobOptions(flags: Interfaces.InferredFlags<typeof jobFlags>): JobOptions {
  return {
    hosts: flags.hosts,
    workers: flags.workers,
    backend: flags.backend,
    requireGpu: flags['require-gpu'],
    threads: flags.threads,
    gpuMemoryBytes: flags['gpu-memory'],
    hostTimeoutMs: flags['host-timeout'],
    seed: flags.seed,
  }
}
