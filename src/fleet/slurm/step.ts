import {spawn} from 'node:child_process'
import {once} from 'node:events'
import {createInterface} from 'node:readline'
import type {Writable} from 'node:stream'
import type {FleetOptions} from '../../core/fleet.ts'
import {BUSY_LINE} from '../../protocol/install.ts'
import {childTransport, Log, type Transport} from '../transport.ts'
import {settlesWithin} from '../../core/waiting.ts'

/** The others live on when a task or a node dies, and every task's shell hears all of srun's stdin. */
const STEP_ARGUMENTS = '--mpi=none --no-kill --kill-on-bad-exit=0 --wait=0 --label --input=all --output=all --error=all'

/**
 * Runs beside srun, and acts when its stdin ends, which happens however the combiner ends. srun alone is not enough:
 * in the queue it does not read its stdin, and after a node's death it may never exit.
 */
const JANITOR = `trap '' HUP INT TERM
srun=$1
target=
while read -r kind value; do case $kind in cancel) target=$value ;; ended) srun= ;; esac; done
[ -z "$srun" ] || kill -TERM "$srun"
[ -z "$target" ] || scancel --quiet "$target"
count=0
while [ -n "$srun" ] && kill -0 "$srun"; do
  count=$((count + 1))
  [ $count -lt 30 ] || { kill -KILL "$srun"; exit; }
  sleep 0.1
done`
const JANITOR_WAIT_MS = 4000
const SRUN_EXIT_WAIT_MS = 3000

export function srunArguments({slurm, slurmArgs = [], backend, gpus = 1}: FleetOptions, env = process.env): string[] {
  const asksForGpus = slurmArgs.some((word) => /^(--gpus|--gres(=|$)|-G)/.test(word))
  // A step that names no GPUs has all of its job's.
  const takesAll = gpus === 'all' && env.SLURM_JOB_ID !== undefined
  const request = asksForGpus || takesAll || backend === 'cpu' ? [] : [`--gpus-per-task=${gpus === 'all' ? 1 : gpus}`]
  return [
    '--job-name=gpumine',
    // Inside a step, a second would wait for ever for what the first one holds.
    ...(env.SLURM_STEP_ID === undefined ? [] : ['--overlap']),
    ...request,
    ...slurmArgs,
    `--ntasks=${slurm}`,
    ...STEP_ARGUMENTS.split(' '),
    '/bin/sh',
    '-s',
  ]
}

/** One srun with a shell in each task: a job of its own, or a step of the allocation that this process runs in. */
export class Step {
  readonly transport: Transport
  readonly hasStarted: boolean
  /** As `JOB` while it waits, then as `JOB.STEP`. */
  id?: string
  onQueued?: (jobId: string) => void
  /** Other steps hold what this one needs of its allocation. */
  onBlocked?: () => void
  /** By task. */
  readonly busyListeners = new Map<number, () => void>()
  private readonly isInAllocation: boolean
  private readonly taskLogs = new Map<number, Log>()
  private readonly janitor?: {orders: Writable; ended: Promise<unknown>}

  constructor(options: FleetOptions) {
    const {SLURM_JOB_ID, SLURM_JOBID} = process.env
    this.isInAllocation = Boolean(
      SLURM_JOB_ID ?? SLURM_JOBID ?? options.slurmArgs?.some((word) => word.startsWith('--jobi')),
    )
    // Detached, since srun would answer Ctrl-C in its own way.
    const srun = spawn('srun', srunArguments(options), {detached: true})
    this.transport = childTransport(srun, srun.stdout, 'srun')
    this.hasStarted = srun.pid !== undefined
    if (!this.hasStarted) return
    const janitor = spawn('/bin/sh', ['-c', JANITOR, 'gpumine-janitor', String(srun.pid)], {
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    })
    this.janitor = {orders: janitor.stdin.on('error', () => {}), ended: once(janitor, 'exit').catch(() => {})}
    srun.on('exit', () => this.tellJanitor('ended'))
    createInterface(srun.stderr).on('line', (line) => this.readLine(line))
    createInterface(srun.stdout).on('line', (line) => {
      if (line.endsWith(BUSY_LINE)) this.busyListeners.get(Number.parseInt(line, 10))?.()
    })
  }

  logOf(task: number): Log {
    const log = this.taskLogs.get(task) ?? new Log()
    this.taskLogs.set(task, log)
    return log
  }

  /** An allocation that the user made is theirs, so only the step is ever cancelled there. */
  identify(jobId: string, stepId?: string): void {
    const id = stepId === undefined ? jobId : `${jobId}.${stepId}`
    if (id === this.id || !/^\d+(\.\d+)?$/.test(id)) return
    this.id = id
    if (stepId !== undefined || !this.isInAllocation) this.tellJanitor(`cancel ${this.isInAllocation ? id : jobId}`)
  }

  /** Where all tasks are ending by themselves it waits for that, so that the job counts as completed. Never fails. */
  async close(isEnding = false): Promise<void> {
    this.transport.output.end()
    if (isEnding) await settlesWithin(this.transport.ended, SRUN_EXIT_WAIT_MS)
    this.janitor?.orders.end()
    if (this.janitor) await settlesWithin(this.janitor.ended, JANITOR_WAIT_MS)
    this.transport.destroy()
  }

  private tellJanitor(line: string): void {
    if (this.janitor?.orders.writable) this.janitor.orders.write(`${line}\n`)
  }

  private readLine(line: string): void {
    const [, task, text] = /^\s*(\d+): (.*)/.exec(line) ?? []
    if (task) this.logOf(Number(task)).add(`${text}\n`)
    if (/^srun: .*step creation temporarily disabled/i.test(line)) this.onBlocked?.()
    const [, jobId] = /^srun: job (\d+) queued/.exec(line) ?? []
    if (!jobId || this.id) return
    this.identify(jobId)
    this.onQueued?.(jobId)
  }
}
