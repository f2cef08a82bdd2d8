import {StringDecoder} from 'node:string_decoder'
import {GpumineError, HostError} from '../../core/errors.ts'
import {REPORT_MARKER} from '../../protocol/install.ts'
import {seconds, type Transport} from '../transport.ts'
import {settlesWithin} from '../../core/waiting.ts'

export interface Report {
  task: number
  kind: string
  fields: string[]
}

const MAX_LINE_CHARACTERS = 8192
/** Small enough that a slow link finishes one within the time limit. */
const UPLOAD_PIECE_BYTES = 2 ** 18

const OTHER_FOLDER = 'Name another folder with "workDir" in the hosts file, or with --work-dir.'
export const NODE_CURE =
  'Install Node 20.19 or later there. If it is not on the PATH, name it as "node" in the hosts file.'

/** What a `failed` report means. */
export function failureOf(host: string, [reason, detail]: string[]): GpumineError {
  const failures: Record<string, string[]> = {
    'cache-unwritable': ['cache-unusable', `cannot write to ${detail}`, OTHER_FOLDER],
    'cache-foreign': [
      'cache-unusable',
      `${detail} is a link or belongs to another user`,
      `Remove it. Or: ${OTHER_FOLDER}`,
    ],
    'node-named': [
      'node-missing',
      `${detail} is not Node 20.19 or later`,
      'Correct "node" in the hosts file, or leave it out.',
    ],
    'node-copy': [
      'node-missing',
      `Node could not be copied into ${detail} and checked, which takes free space and sha256sum`,
      NODE_CURE,
    ],
    'node-unfit': [
      'node-missing',
      `there is no Node 20.19 or later, and this machine's does not run (${detail})`,
      NODE_CURE,
    ],
  }
  const [code, problem, cure] = Object.hasOwn(failures, reason)
    ? failures[reason]
    : ['cache-unusable', `the worker could not be installed: ${detail}`, OTHER_FOLDER]
  return new GpumineError(`On ${host}: ${problem}.`, {code, host, cure})
}

/** The exchange of lines with a host's shell and installer, or with all of a Slurm step's. */
export class Conversation {
  private readonly transport: Transport
  private readonly signal: AbortSignal
  private readonly reports: Report[] = []
  private readonly decoder = new StringDecoder()
  private line = ''
  private ending?: string
  private wake?: () => void

  constructor(transport: Transport, signal: AbortSignal) {
    this.transport = transport
    this.signal = signal
    transport.input.on('data', this.listen)
    void transport.ended.then((how) => {
      this.ending = how
      this.wake?.()
    })
  }

  get hasEnded(): boolean {
    return this.ending !== undefined
  }

  say(text: string): void {
    this.transport.output.write(text)
  }

  /** Stops early where the other side has something to say or stands still. The next `hear` tells which. */
  async upload(bytes: Buffer, limitMs: number): Promise<void> {
    for (let start = 0; start < bytes.length; start += UPLOAD_PIECE_BYTES) {
      if (this.ending !== undefined || this.reports.length > 0) return
      const written = new Promise<unknown>((resolve) => {
        this.wake = () => resolve(undefined)
        this.transport.output.write(bytes.subarray(start, start + UPLOAD_PIECE_BYTES), resolve)
      })
      if (!(await settlesWithin(written, limitMs, this.signal))) {
        this.ending ??= `it took no data for ${seconds(limitMs)}`
      }
    }
  }

  /** The next report, or in words why none came. */
  async hear(limitMs: number): Promise<Report | string> {
    if (this.reports.length === 0 && this.ending === undefined) {
      const news = new Promise<void>((resolve) => {
        this.wake = resolve
      })
      await settlesWithin(news, limitMs, this.signal)
    }
    return this.reports.shift() ?? this.ending ?? `it was silent for ${seconds(limitMs)}`
  }

  /** With one host: the fields of its next report, which must be of this kind. */
  async expect(kind: string, host: string, limitMs: number): Promise<string[]> {
    const report = await this.hear(limitMs)
    if (typeof report !== 'string' && report.kind === kind) return report.fields
    if (typeof report !== 'string' && report.kind === 'failed') throw failureOf(host, report.fields)
    const how = typeof report === 'string' ? report : 'it answered out of turn'
    throw new HostError(`The worker on ${host} did not start: ${how}.${this.transport.log.lastWords()}`, {
      code: 'worker-failed',
      host,
      cure: 'The host must let this user run /bin/sh. GPUMINE_VERBOSE=1 shows all that it printed.',
    })
  }

  /** Leaves the stream to the frames. */
  end(): void {
    this.transport.input.off('data', this.listen).pause()
  }

  private readonly listen = (chunk: Buffer): void => {
    const lines = (this.line + this.decoder.write(chunk)).split('\n')
    this.line = (lines.pop() ?? '').slice(-MAX_LINE_CHARACTERS)
    for (const line of lines) {
      const start = line.indexOf(`${REPORT_MARKER}\t`)
      const [, task, kind, ...fields] = line.slice(start).split('\t')
      if (start >= 0) this.reports.push({task: Number(task), kind, fields})
      else if (line.trim()) this.transport.log.add(`${line}\n`)
    }
    if (this.reports.length > 0) this.wake?.()
  }
}
