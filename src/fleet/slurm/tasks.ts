import {execFile} from 'node:child_process'
import {promisify} from 'node:util'
import {HostError, UserError} from '../../core/errors.ts'
import type {FleetOptions} from '../../core/fleet.ts'
import {countOf} from '../../core/terminal-text.ts'
import {Conversation, failureOf, type Report} from '../deploy/conversation.ts'
import {ARRIVAL_SCRIPT} from '../deploy/scripts.ts'
import type {Gathering} from '../launchers/gather.ts'
import type {Launch} from '../member.ts'
import {hostTimeoutOf, seconds, startLimitOf} from '../transport.ts'
import type {Step} from './step.ts'

const QUEUE_TICK_MS = 1000
/** Slurm's controller is shared by all users, and should not be asked often. */
const TICKS_PER_INQUIRY = 15

/** The tasks of a step while they are set up. All hear every order, and each answers for itself. */
export class Tasks {
  /** Those still taking part, by number. */
  readonly names = new Map<number, string>()
  readonly absentees: NonNullable<Launch['absentees']> = []
  readonly limitMs: number
  private readonly step: Step
  private readonly options: FleetOptions
  private readonly gathering: Gathering
  private readonly talk: Conversation

  constructor(step: Step, options: FleetOptions, gathering: Gathering) {
    this.step = step
    this.options = options
    this.gathering = gathering
    this.limitMs = startLimitOf(hostTimeoutOf(options))
    this.talk = new Conversation(step.transport, gathering.signal)
    for (let task = 0; task < (options.slurm ?? 0); task++) this.names.set(task, `task ${task}`)
  }

  /** Waits in the queue, and names the tasks after their nodes. Returns the addresses from which they heard srun. */
  async arrive(): Promise<string[]> {
    this.talk.say(ARRIVAL_SCRIPT)
    const arrivals = await this.collect('task', await this.gathering.run.stage('queue', () => this.waitInQueue()))
    const counts = new Map<string, number>()
    for (const task of this.names.keys()) {
      const node = arrivals.get(task)?.[2] ?? ''
      const count = (counts.get(node) ?? 0) + 1
      counts.set(node, count)
      this.names.set(task, count === 1 ? node : `${node}#${count}`)
    }
    return [...arrivals.values()].map((fields) => fields[3])
  }

  say(text: string): void {
    this.talk.say(text)
  }

  /** The fields of each task's answer. */
  ask(text: string, kind: string): Promise<Map<number, string[]>> {
    this.talk.say(text)
    return this.collect(kind)
  }

  /** Goes on without a task where that is allowed, and throws otherwise. */
  private drop(task: number, error: Error): void {
    if (!this.gathering.tolerates(error)) throw error
    this.absentees.push({host: this.names.get(task) ?? '', error})
    this.names.delete(task)
    if (this.names.size === 0) throw error
  }

  private async collect(kind: string, first?: Report): Promise<Map<number, string[]>> {
    const answers = new Map<number, string[]>()
    for (let heard: Report | string | undefined = first; answers.size < this.names.size; heard = undefined) {
      heard ??= await this.talk.hear(this.limitMs)
      if (typeof heard === 'string') {
        for (const task of this.names.keys()) if (!answers.has(task)) this.drop(task, this.silence(task, heard))
        break
      }
      const host = this.names.get(heard.task)
      if (host && heard.kind === 'failed') this.drop(heard.task, failureOf(host, heard.fields))
      else if (host && heard.kind === kind) answers.set(heard.task, heard.fields)
    }
    return answers
  }

  private silence(task: number, how: string): HostError {
    const host = this.names.get(task)
    const words = this.step.logOf(task).lastWords() || this.step.transport.log.lastWords()
    const cure = 'Run again, or pass --skip-unreachable to go on without such a task.'
    return new HostError(`The worker on ${host} did not start: ${how}.${words}`, {code: 'worker-failed', host, cure})
  }

  private async waitInQueue(): Promise<Report> {
    const {step} = this
    const {run} = this.gathering
    const {slurm: taskCount = 0, queueTimeoutMs = Infinity} = this.options
    step.onQueued = (id) =>
      run.note('queued', `Waiting in Slurm's queue for ${countOf(taskCount, 'task')}, as job ${id}.`)
    const startedMs = performance.now()
    let reason = ''
    step.onBlocked = () => {
      reason = 'other steps hold the allocation'
      run.note('queued', `Waiting, since ${reason}. --slurm-args=--overlap shares it with them.`)
    }
    for (let tick = 0; ; tick++) {
      const leftMs = startedMs + queueTimeoutMs - performance.now()
      if (leftMs <= 0) {
        const cure = 'Try again later, ask for less, or give a longer --queue-timeout.'
        const message = `Slurm did not start the tasks within ${seconds(queueTimeoutMs)}${reason && ` (${reason})`}.`
        throw new HostError(message, {code: 'queue-timeout', cure})
      }
      const heard = await this.talk.hear(Math.min(QUEUE_TICK_MS, leftMs))
      if (typeof heard !== 'string') {
        step.identify(heard.fields[0], heard.fields[1])
        return heard
      }
      if (this.talk.hasEnded) throw this.refusal(heard)
      if (step.id && tick % TICKS_PER_INQUIRY === 0) void this.reasonForWait(step.id).then((found) => (reason = found))
      const waited = `${Math.round((performance.now() - startedMs) / 1000)} s`
      const detail = [step.id && `job ${step.id}`, reason, waited].filter(Boolean).join(', ')
      run.progress({stage: 'queued', done: 0, total: taskCount, unit: 'tasks', detail})
    }
  }

  private reasonForWait(jobId: string): Promise<string> {
    const limits = {signal: this.gathering.signal, timeout: this.limitMs}
    return promisify(execFile)('squeue', ['--noheader', '--format=%r', '--jobs', jobId], limits).then(
      ({stdout}) => stdout.trim(),
      () => '',
    )
  }

  private refusal(how: string): Error {
    if (!this.step.hasStarted) {
      const cure = "Run this on the cluster's login node, or in a job there."
      return new UserError(`--slurm needs srun, but ${how}.`, {code: 'slurm-missing', cure})
    }
    const said = this.step.transport.log.lastLines() || how
    if (this.step.id || /unable to contact|timed out|temporarily/i.test(said)) {
      return new HostError(`Slurm did not start the tasks: ${said}`, {code: 'slurm-failed', cure: 'Try again later.'})
    }
    const cure = 'Check --slurm and --slurm-args against `sinfo`. Each task asks for a GPU unless the backend is cpu.'
    return new UserError(`Slurm refused the job: ${said}`, {code: 'slurm-refused', cure})
  }
}
