// A long kernel keeps the main thread from its heartbeats, so a second thread stands in. It carries no other traffic:
// passing each frame through a thread would double the cost of a round trip.
import {Writable} from 'node:stream'
import {Worker} from 'node:worker_threads'
import {builtFile} from '../core/built-files.ts'

/** Frames go out here, where nothing that prints can disturb them. */
export const OUTPUT_DESCRIPTOR = 3

/** The cells that the two threads share: a count that rises while the main thread runs, and who may write. */
export const [PULSE, WRITER] = [0, 1]
export const [NOBODY, MAIN_THREAD, WATCHDOG] = [0, 1, 2]

export interface WatchdogData {
  cells: Int32Array
  intervalMs: number
  /** What to write in the main thread's place. */
  sign: Uint8Array
}

const MAX_INTERVAL_MS = 1000

export class Watchdog {
  private readonly cells = new Int32Array(new SharedArrayBuffer(8))
  private readonly thread: Worker

  constructor(sign: Uint8Array, timeoutMs: number) {
    const intervalMs = Math.min(MAX_INTERVAL_MS, timeoutMs / 10)
    const workerData: WatchdogData = {cells: this.cells, intervalMs, sign}
    this.thread = new Worker(builtFile('watchdog-thread.js'), {workerData, execArgv: []})
    setInterval(() => Atomics.add(this.cells, PULSE, 1), intervalMs / 2)
  }

  /** For the stream on the output descriptor: the watchdog's sign never lands inside one write. */
  guard(output: Writable): Writable {
    const release = (): void => {
      if (output.writableLength === 0) Atomics.compareExchange(this.cells, WRITER, MAIN_THREAD, NOBODY)
    }
    const guarded = new Writable({
      write: (chunk: Uint8Array, _, done) => {
        while (Atomics.compareExchange(this.cells, WRITER, NOBODY, MAIN_THREAD) === WATCHDOG);
        output.write(chunk, (error) => {
          release()
          done(error)
        })
        release()
      },
    })
    output.on('error', (error) => guarded.destroy(error))
    return guarded
  }

  /** Kills the process shortly, unless it has ended by then. */
  expectExit(): void {
    this.thread.postMessage(null)
  }
}
