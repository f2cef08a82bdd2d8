// Runs the encoding of output on this thread, until there proves to be enough of it to pay for others.
import {availableParallelism} from 'node:os'
import {discard} from '../../core/discard.ts'
import {pipelined} from '../../core/waiting.ts'
import {ThreadPool} from '../../core/thread-pool.ts'
import {buffersOf, type Encoded, type EncodeTask, encode} from './encode.ts'

/** About what it takes to start the threads. */
const MOST_INLINE_MS = 20
/** A task that is quicker than this gains nothing from them. */
const HANDING_OVER_MS = 0.5
/** Each thread holds some 15 MB. A few spell plain CSV faster than one file is written. */
const MOST_THREADS = {plain: 5, other: 14}

export class Encoders {
  private readonly threadCount: number
  private readonly signal: AbortSignal
  private pool?: ThreadPool<EncodeTask, Encoded>
  private inlineMs = 0
  private isClosed = false

  constructor(work: keyof typeof MOST_THREADS, threads: number | undefined, signal: AbortSignal) {
    this.threadCount = Math.min(MOST_THREADS[work], threads ?? availableParallelism())
    this.signal = signal
  }

  /** How many tasks keep the threads busy. */
  get depth(): number {
    return this.threadCount + 2
  }

  /** Takes over the arrays of the task's rows. */
  async run(task: EncodeTask): Promise<Encoded> {
    if (this.inlineMs > MOST_INLINE_MS && this.threadCount > 1 && !this.isClosed) {
      this.pool ??= new ThreadPool('output-thread.js', this.threadCount)
      return this.pool.run(task, buffersOf(task))
    }
    const startedMs = performance.now()
    const encoded = encode(task)
    // No one task starts threads: it may be the only one, or have been slowed by compiling.
    this.inlineMs += Math.min(MOST_INLINE_MS / 2, Math.max(0, performance.now() - startedMs - HANDING_OVER_MS))
    return encoded
  }

  /** Encodes the items side by side, and hands each to `take` in order. Its bytes are freed afterwards. */
  async each<Item>(
    items: AsyncIterable<Item> | Iterable<Item>,
    taskOf: (item: Item) => EncodeTask,
    take: (encoded: Encoded) => Promise<void>,
  ): Promise<void> {
    for await (const encoded of pipelined(items, this.depth, this.signal, (item) => this.run(taskOf(item)))) {
      await take(encoded)
      discard(encoded.bytes.buffer)
    }
  }

  /** Ends the threads, which start again if more work comes. */
  async release(): Promise<void> {
    const {pool} = this
    this.pool = undefined
    await pool?.close()
  }

  close(): Promise<void> {
    this.isClosed = true
    return this.release()
  }
}
