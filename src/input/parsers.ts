import {availableParallelism} from 'node:os'
import type {ThreadPool} from '../thread-pool.ts'
import type {ParsedBlock} from './block-builder.ts'
import {parsePiece, type Task} from './pieces.ts'
import type {SourceOptions} from './source.ts'
import {scannerModule} from './workspace.ts'

/** A thread takes as long to start as this much text takes to parse. */
const BYTES_PER_THREAD = 8 << 20
/** One thread inflates or receives a stream, and this many keep up with it. */
export const STREAM_THREAD_COUNT = 4
const MOST_THREADS = 32

/** Parses on this thread, until the input proves large enough to pay for others. */
export class Parsers {
  private readonly threads?: number
  private readonly bytesPerThread: number
  private pool?: Promise<ThreadPool<Task, ParsedBlock[]>>
  private isClosed = false
  threadCount = 0

  constructor({threads, bytesPerThread = BYTES_PER_THREAD}: SourceOptions) {
    this.threads = threads
    this.bytesPerThread = bytesPerThread
  }

  /** Starts threads for an input of this size, unless some run already. */
  expect(sizeBytes: number, mostThreads = MOST_THREADS): void {
    const most = this.threads ?? Math.min(mostThreads, availableParallelism())
    const count = Math.min(most, Math.floor(sizeBytes / this.bytesPerThread))
    if (count >= 2) this.start(count)
  }

  private start(count: number): void {
    if (this.pool || this.isClosed) return
    this.threadCount = count
    this.pool = import('../thread-pool.ts').then(
      ({ThreadPool}) => new ThreadPool('input-thread.js', count, scannerModule()),
    )
  }

  async parse(task: Task, isUrgent = false): Promise<ParsedBlock[]> {
    const {piece} = task
    const isInMemory = piece.format === 'array' && piece.data instanceof Uint8Array
    if (!this.pool || isUrgent || isInMemory) return parsePiece(task)
    const transfer =
      piece.format === 'csv' && piece.text instanceof Uint8Array ? [piece.text.buffer as ArrayBuffer] : []
    return (await this.pool).run(task, transfer)
  }

  async close(): Promise<void> {
    this.isClosed = true
    await this.pool?.then((pool) => pool.close()).catch(() => {})
  }
}
