// Node aborts the process if it ends a thread that is inside DuckDB's bindings. So such work passes a gate that the
// threads share, and they end only once it is shut and empty.
import {onExit} from '../core/cleanup.ts'
import {ThreadPool} from '../core/thread-pool.ts'
import type {ParsedBlock} from '../formats/block-builder.ts'
import {ownBytesOf} from '../formats/pieces.ts'
import {scannerModule} from '../formats/workspace.ts'
import {type StagedTask, taskMayUseDuckDb} from './steps/task.ts'

const IS_SHUT = 0
const BUSY_COUNT = 1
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

export class ParsingThreads {
  private readonly gate = new Int32Array(new SharedArrayBuffer(8))
  private readonly pool: ThreadPool<StagedTask, ParsedBlock[]>
  private readonly gated = new Set<Promise<unknown>>()
  private readonly withdrawFromExit = onExit(() => this.drainNow())

  constructor(count: number) {
    const data: ThreadData = {scanner: scannerModule(), gate: this.gate}
    this.pool = new ThreadPool('input-thread.js', count, data)
  }

  parse(task: StagedTask): Promise<ParsedBlock[]> {
    const parsed = this.pool.run(task, ownBytesOf(task.piece))
    if (taskMayUseDuckDb(task)) {
      const forget = (): void => void this.gated.delete(parsed)
      this.gated.add(parsed)
      parsed.then(forget, forget)
    }
    return parsed
  }

  async close(): Promise<void> {
    Atomics.store(this.gate, IS_SHUT, 1)
    await Promise.allSettled(this.gated)
    this.withdrawFromExit()
    await this.pool.close()
  }

  /** For `process.exit`, which runs no promise. */
  private drainNow(): void {
    const {gate} = this
    Atomics.store(gate, IS_SHUT, 1)
    for (let count = Atomics.load(gate, BUSY_COUNT); count > 0; count = Atomics.load(gate, BUSY_COUNT))
      if (Atomics.wait(gate, BUSY_COUNT, count, MOST_WAIT_MS) === 'timed-out') return
  }
}
