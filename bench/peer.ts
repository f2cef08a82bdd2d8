import {type ChildProcessByStdio, spawn} from 'node:child_process'
import {createInterface} from 'node:readline'
import type {Readable, Writable} from 'node:stream'
import {figure, repositoryPath} from './harness.ts'

export const PYTHON = process.env.GPUMINE_PYTHON ?? 'python3'
export const SERVE_ARGUMENTS = ['-B', repositoryPath('bench/peers/serve.py')]

/** Why a peer gave no figure. */
export interface Absent {
  absent: string
}

export const isAbsent = (answer: object): answer is Absent => 'absent' in answer

/** A peer's time, and how many times ours that is. */
export const versus = (answer: {ms: number} | Absent, ourMs: number): string =>
  isAbsent(answer) ? answer.absent : `${figure(answer.ms)} (${figure(answer.ms / ourMs)}×)`

/** One Python process that calls the functions of bench/peers/ (see serve.py there). */
export class Peers {
  private readonly child: ChildProcessByStdio<Writable, Readable, null>
  private readonly lines: AsyncIterator<string>

  constructor() {
    this.child = spawn(PYTHON, SERVE_ARGUMENTS, {
      stdio: ['pipe', 'pipe', 'inherit'],
      env: {...process.env, XLA_PYTHON_CLIENT_PREALLOCATE: 'false'},
    })
    this.child.on('error', () => this.child.stdout.push(null))
    this.child.stdin.on('error', () => {})
    this.lines = createInterface({input: this.child.stdout})[Symbol.asyncIterator]()
  }

  /** Calls `module.function(**parameters)`. */
  async ask<Answer>(target: string, parameters: object = {}): Promise<Answer | Absent> {
    this.child.stdin.write(`${JSON.stringify({target, parameters})}\n`)
    const line = await this.lines.next()
    return line.done ? {absent: 'absent: no Python'} : (JSON.parse(line.value) as Answer | Absent)
  }

  close(): void {
    this.child.stdin.end()
  }
}

export async function withPeers<Result>(use: (peers: Peers) => Promise<Result>): Promise<Result> {
  const peers = new Peers()
  try {
    return await use(peers)
  } finally {
    peers.close()
  }
}
