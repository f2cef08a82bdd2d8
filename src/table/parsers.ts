import {availableParallelism} from 'node:os'
import type {ParsedBlock} from '../formats/block-builder.ts'
import type {SourceOptions} from '../formats/source.ts'
import {ParsingThreads} from './parsing-threads.ts'
import {performTask, type StagedTask} from './steps/task.ts'

/** A thread takes as long to start as this much text takes to parse. */
const BYTES_PER_THREAD = 8 << 20
/** One thread inflates or receives a stream, and this many keep up with it. */
export const STREAM_THREAD_COUNT = 4
const MOST_THREADS = 32

/** Parses on this thread, until the input proves large enough to pay for others. */
export class Parsers {
  private readonly threads?: number
  private readonly bytesPerThread: number
  private readonly expectsSteps: boolean
  private pool?: ParsingThreads
  private ending: Promise<unknown> = Promise.resolve()
  private readCount = 0
  threadCount = 0

  constructor({threads, bytesPerThread = BYTES_PER_THREAD, expectsSteps = false}: SourceOptions) {
    this.expectsSteps = expectsSteps
    this.threads = threads
    this.bytesPerThread = bytesPerThread
  }

  /** Starts threads for an input of this size, unless their number is settled. */
  expect(sizeBytes: number, mostThreads = MOST_THREADS): void {
    if (this.threadCount > 0) return
    // On a large machine, cores are left for the thread that opens the device and uploads.
    const most = this.threads ?? Math.min(mostThreads, Math.ceil((availableParallelism() * 7) / 8))
    const count = Math.min(most, Math.floor(sizeBytes / this.bytesPerThread))
    if (count < 2) return
    this.threadCount = count
    const pool = this.startedPool()
    if (this.expectsSteps) pool.warmUp()
  }

  beginRead(): void {
    this.readCount++
  }

  /** Most jobs read once, so after a whole read the threads give their memory back while the job goes on. */
  endRead(wasWhole: boolean): void {
    if (--this.readCount === 0 && wasWhole) void this.close()
  }

  parse(task: StagedTask, isUrgent = false): Promise<ParsedBlock[]> {
    const {piece} = task
    const isInMemory = piece.format === 'array' && ArrayBuffer.isView(piece.data)
    if (this.threadCount === 0 || isUrgent || isInMemory) return performTask(task)
    return this.startedPool().parse(task)
  }

  async close(): Promise<void> {
    this.ending = Promise.allSettled([this.ending, this.pool?.close()])
    this.pool = undefined
    await this.ending
  }

  private startedPool(): ParsingThreads {
    return (this.pool ??= new ParsingThreads(this.threadCount))
  }
}
