import type {ChildProcess} from 'node:child_process'
import type {Readable, Writable} from 'node:stream'
import type {FleetOptions} from '../core/fleet.ts'
import type {Streams} from '../protocol/peer.ts'
import {MAX_TIMER_MS} from '../core/waiting.ts'

const DEFAULT_HOST_TIMEOUT_MS = 30_000
const LOG_CHARACTERS = 16_000

export const hostTimeoutOf = ({hostTimeoutMs = DEFAULT_HOST_TIMEOUT_MS}: FleetOptions): number =>
  Math.min(hostTimeoutMs, MAX_TIMER_MS)

/** A short timeout is meant for workers that are running. Starting Node on a busy machine takes longer. */
export const startLimitOf = (timeoutMs: number): number => Math.max(timeoutMs, DEFAULT_HOST_TIMEOUT_MS)

export const seconds = (ms: number): string => `${ms / 1000} s`

/** The byte stream to one process on a host, which is all that a launcher supplies. */
export interface Transport extends Streams {
  /** Resolves when the process is gone or out of reach, with how it ended: "it was killed by SIGKILL". */
  ended: Promise<string>
  log: Log
  /** For heartbeats that come by another way than the stream. */
  onBusy?(listener: () => void): void
  /** Frees everything on this side at once. */
  destroy(): void
}

/** The end of what a process has printed. Its streams must be read in any case, or it stalls. */
export class Log {
  text = ''
  private readonly label?: string

  /** With a label, GPUMINE_VERBOSE shows all of it. */
  constructor(label?: string) {
    this.label = label
  }

  follow(stream: Readable): this {
    stream.setEncoding('utf8').on('data', (text: string) => this.add(text))
    return this
  }

  add(text: string): void {
    this.text = (this.text + text).slice(-LOG_CHARACTERS)
    if (this.label && process.env.GPUMINE_VERBOSE) process.stderr.write(text.replace(/^(?=.)/gm, `${this.label}: `))
  }

  /** Without stack frames, and without the warnings that Dawn prints on a healthy start. */
  lastLines(): string {
    const isTelling = (line: string): boolean => /\w/.test(line) && !/^(\s+at |Warning: |Node\.js v)/.test(line)
    return this.text
      .split(/[\r\n]+/)
      .filter(isTelling)
      .slice(-4)
      .join(' / ')
      .slice(-600)
  }

  /** A sentence to append to a message, or nothing. */
  lastWords(): string {
    const lines = this.lastLines()
    return lines && ` It last said: ${lines}`
  }
}

export function describeExit(status: number | null | undefined, signal?: string | null): string {
  if (signal) return `it was killed by ${signal}`
  return typeof status === 'number' ? `it ended with status ${status}` : 'the connection was closed'
}

/** For a child whose stdin and stderr are pipes. */
export function childTransport(child: ChildProcess, input: Readable, label: string): Transport {
  const output = (child.stdin as Writable).on('error', () => {})
  const ended = new Promise<string>((resolve) => {
    child.on('error', (error) => resolve(`it could not start (${error.message})`))
    child.on('close', (status, signal) => resolve(describeExit(status, signal)))
    // A grandchild, such as a shared SSH connection, can hold the pipes open.
    child.on('exit', (status, signal) => setTimeout(resolve, 200, describeExit(status, signal)).unref())
  })
  return {
    input,
    output,
    ended,
    log: new Log(label).follow(child.stderr as Readable),
    destroy(): void {
      child.kill('SIGKILL')
      for (const stream of child.stdio) stream?.destroy()
    },
  }
}
