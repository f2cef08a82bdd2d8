// Node aborts the process if it ends a thread that is inside DuckDB's bindings. So such work passes a gate that the
// threads share, and they end only once it is shut and empty.
import {onExit} from '../core/cleanup.ts'
import {ThreadPool} from '../core/thread-pool.ts'
import type {ParsedBlock} from '../formats/block-builder.ts'
import {ownBytesOf} from '../formats/pieces.ts'
import {scannerModule} from '../formats/workspace.ts'
import {type SentTask, sentJobOf} from './sent-job.ts'
import {type StagedTask, taskMayUseDuckDb} from './steps/task.ts'

const IS_SHUT = 0
const BUSY_COUNT = 1
const TURN_COUNT = 2
const ENDED_TURN_COUNT = 3
/** Node's pool has four threads, and the main thread needs one of them. */
const TURNS_AT_ONCE = 3
/** An exit waits no longer for one piece. */
const MOST_WAIT_MS = 5000

export interface ThreadData {
  scanner: WebAssembly.Module
  gate: Int32Array<SharedArrayBuffer>
}

/** The thread's side. */
export async function throughGate<Result>({gate}: ThreadData, work: () => Promise<Result>): Promise<Result> {
  Atomics.add(gate, BUSY_COUNT, 1)
  try {
    if (Atomics.load(gate, IS_SHUT)) throw new Error('The threads were closed.')
    return await work()
  } finally {
    Atomics.sub(gate, BUSY_COUNT, 1)
    Atomics.notify(gate, BUSY_COUNT)
  }
}

/** For long work on Node's pool, which all threads share. */
export async function inTurn({gate}: ThreadData, work: () => Promise<void>): Promise<void> {
  const turn = Atomics.add(gate, TURN_COUNT, 1)
  for (let ended = 0; turn >= ended + TURNS_AT_ONCE; ended = Atomics.load(gate, ENDED_TURN_COUNT))
    Atomics.wait(gate, ENDED_TURN_COUNT, ended)
  await work().finally(() => {
    Atomics.add(gate, ENDED_TURN_COUNT, 1)
    Atomics.notify(gate, ENDED_TURN_COUNT)
  })
}

export class ParsingThreads {
  private readonly gate = new Int32Array(new SharedArrayBuffer(16))
  private readonly pool: ThreadPool<SentTask | 'warm up', ParsedBlock[]>
  private readonly gated = new Set<Promise<unknown>>()
  private readonly withdrawFromExit = onExit(() => this.drainNow())

  constructor(count: number) {
    const data: ThreadData = {scanner: scannerModule(), gate: this.gate}
    this.pool = new ThreadPool('input-thread.js', count, data)
  }

  parse(task: StagedTask): Promise<ParsedBlock[]> {
    const parsed = this.pool.run({...task, job: sentJobOf(task.job)}, ownBytesOf(task.piece))
    if (taskMayUseDuckDb(task)) this.watch(parsed)
    return parsed
  }

  /** Call it first, so that each thread gets one. */
  warmUp(): void {
    for (let index = 0; index < this.pool.size; index++) this.watch(this.pool.run('warm up'))
  }

  async close(): Promise<void> {
    Atomics.store(this.gate, IS_SHUT, 1)
    await Promise.allSettled(this.gated)
    this.withdrawFromExit()
    await this.pool.close()
  }

  private watch(gated: Promise<unknown>): void {
    const forget = (): void => void this.gated.delete(gated)
    this.gated.add(gated)
    gated.then(forget, forget)
  }

  /** For `process.exit`, which runs no promise. */
  private drainNow(): void {
    const {gate} = this
    Atomics.store(gate, IS_SHUT, 1)
    for (let count = Atomics.load(gate, BUSY_COUNT); count > 0; count = Atomics.load(gate, BUSY_COUNT))
      if (Atomics.wait(gate, BUSY_COUNT, count, MOST_WAIT_MS) === 'timed-out') return
  }
}
