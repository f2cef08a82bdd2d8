import type {BackendName} from '../core/backend.ts'
import {GpumineError} from '../core/errors.ts'
import type {FleetOptions} from '../core/fleet.ts'
import {type Notice, Run, type RunOptions} from '../core/run.ts'
import type {Diagnosis} from '../protocol/calls.ts'
import {chooseLauncher} from './launchers/choose.ts'
import {startProcess} from './launchers/processes.ts'
import type {Launch, Member} from './member.ts'
import {hostTimeoutOf} from './transport.ts'
import {abortable} from './waiting.ts'

export interface HostProblem {
  code: string
  message: string
  cure?: string
  exitCode: number
}

/** Of a host that could not be examined, only `host` and `error` are known. */
export interface HostHealth extends Partial<Diagnosis> {
  host: string
  /** What a job with the same flags would run on. */
  backend?: BackendName
  device?: string
  isGpu?: boolean
  warnings?: Notice[]
  /** Why such a job would fail here. */
  error?: HostProblem
}

export interface DoctorReport {
  hosts: HostHealth[]
}

export function problemOf(error: unknown): HostProblem {
  if (!(error instanceof GpumineError)) throw error
  const {code, message, cure, exitCode} = error
  return {code, message, cure, exitCode}
}

async function examine(member: Member, options: FleetOptions): Promise<HostHealth> {
  const {host, settings} = member
  const {backend: choice = 'auto', requireGpu} = options
  let diagnosis: Diagnosis | undefined
  try {
    diagnosis = await member.call('diagnose', {})
    const {backend, device, isGpu, warnings} = await member.call('openBackend', {
      backend: settings.backend ?? choice,
      requireGpu,
    })
    return {host, ...diagnosis, backend, device, isGpu, warnings}
  } catch (error) {
    return {host, ...diagnosis, error: problemOf(error)}
  }
}

async function startWorkers(options: FleetOptions, run: Run): Promise<Launch> {
  const {launcher} = await chooseLauncher({}, options, (error) => error instanceof GpumineError)
  if ((options.hosts ?? options.slurm ?? options.workers) !== undefined) return launcher(run, run.signal)
  // A driver that crashes should be a finding, so even this machine is examined by a process of its own.
  return {members: [await startProcess({host: 'local'}, undefined, hostTimeoutOf(options), run.signal)]}
}

/** Starts the workers as a job would, and asks each what it has. One host's trouble does not hide the others. */
export async function doctor(options: FleetOptions & RunOptions = {}): Promise<DoctorReport> {
  const run = new Run(options)
  const launch = await startWorkers(options, run)
  try {
    const examined = await abortable(Promise.all(launch.members.map((member) => examine(member, options))), run.signal)
    const absent = launch.absentees?.map(({host, error}) => ({host, error: problemOf(error)})) ?? []
    return {hosts: [...examined, ...absent]}
  } finally {
    await Promise.all(launch.members.map((member) => member.close()))
    await launch.close?.()
  }
}
