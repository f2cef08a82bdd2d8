import type {CardProbe} from '../backends/probe.ts'
import type {BackendInfo, BackendName} from '../core/backend.ts'
import {GpumineError} from '../core/errors.ts'
import type {FleetOptions} from '../core/fleet.ts'
import {type Notice, Run, type RunOptions} from '../core/run.ts'
import type {Diagnosis} from '../protocol/calls.ts'
import {chooseLauncher} from './launchers/choose.ts'
import {startHere} from './launchers/processes.ts'
import {byHost, type Launch, type Member} from './member.ts'
import {abortable} from '../core/waiting.ts'

export interface HostProblem {
  code: string
  message: string
  cure?: string
  exitCode: number
}

/** Of a host that could not be examined, only `host` and `error` are known. */
export interface HostHealth extends Partial<Diagnosis> {
  host: string
  cards?: CardProbe[]
  /** What a job with the same flags would run on. */
  backend?: BackendName
  device?: string
  isGpu?: boolean
  /** The indices of the cards that it would take. */
  chosenCards?: number[]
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

/** `members` are one host's. */
async function examine(members: Member[], options: FleetOptions): Promise<HostHealth> {
  const {backend: choice = 'auto', requireGpu} = options
  const open = (member: Member): Promise<BackendInfo> => {
    const {backend = choice, cards, card} = member.settings
    return member.call('openBackend', {backend, requireGpu, cards, card})
  }
  const describe = (opened: BackendInfo[]): Partial<HostHealth> => {
    const {backend, device, isGpu} = opened.find((info) => info.isGpu) ?? opened[0]
    const chosenCards = opened.flatMap(({card}) => card ?? [])
    return {backend, device, isGpu, chosenCards, warnings: opened.flatMap(({warnings}) => warnings)}
  }
  const failure = (error: unknown): Partial<HostHealth> => ({error: problemOf(error)})
  // Opened first, since a process keeps to the first card that it looks at.
  const verdict = await Promise.all(members.map(open)).then(describe, failure)
  const findings = await members[0].call('diagnose', {}).catch(failure)
  return {host: members[0].settings.host, ...findings, ...verdict}
}

async function startWorkers(options: FleetOptions, run: Run): Promise<Launch> {
  const {launcher} = await chooseLauncher({}, options, (error) => error instanceof GpumineError)
  if ((options.hosts ?? options.slurm ?? options.workers) !== undefined) return launcher(run, run.signal)
  // A driver that crashes should be a finding, so even this machine is examined by a process of its own.
  return {members: await startHere({host: 'local'}, undefined, options, run.signal)}
}

/** Starts the workers as a job would, and asks each what it has. One host's trouble does not hide the others. */
export async function doctor(options: FleetOptions & RunOptions = {}): Promise<DoctorReport> {
  const run = new Run(options)
  const launch = await startWorkers(options, run)
  try {
    const examined = await abortable(
      Promise.all(byHost(launch.members).map((members) => examine(members, options))),
      run.signal,
    )
    const absent = launch.absentees?.map(({host, error}) => ({host, error: problemOf(error)})) ?? []
    return {hosts: [...examined, ...absent]}
  } finally {
    await Promise.all(launch.members.map((member) => member.close()))
    await launch.close?.()
  }
}
