import {parentPort, type ResourceLimits, type Worker} from 'node:worker_threads'
import {type PackedError, packError, unpackError} from './errors.ts'
import {startThread} from './start-thread.ts'

interface Answer<Result> {
  id: number
  result: Result
  error?: PackedError
}

interface Thread<Result> {
  worker: Worker
  waiting: Map<number, {resolve: (result: Result) => void; reject: (error: Error) => void}>
}

/** Tasks that make little garbage lose nothing by a small young generation, which saves memory. */
const LEAN: ResourceLimits = {maxYoungGenerationSizeMb: 8}

export class ThreadPool<Task, Result> {
  private readonly threads: Thread<Result>[]
  private nextId = 0
  private failure?: Error

  /** `entry` is a file in dist/ that calls `serveTasks`. An idle pool does not keep the process alive. */
  constructor(entry: string, size: number, workerData?: unknown, resourceLimits = LEAN) {
    this.threads = Array.from({length: size}, () => {
      const worker = startThread(entry, {workerData, resourceLimits, trackUnmanagedFds: false})
      const thread: Thread<Result> = {worker, waiting: new Map()}
      worker.on('message', ({id, result, error}: Answer<Result>) => {
        const caller = thread.waiting.get(id)
        thread.waiting.delete(id)
        // A late answer must not let the process end while `close` waits for the thread.
        if (thread.waiting.size === 0 && !this.failure) worker.unref()
        if (error) caller?.reject(unpackError(error))
        else caller?.resolve(result)
      })
      worker.on('error', (error) => this.fail(error))
      worker.on('exit', () => this.fail(new Error('A thread ended.')))
      worker.unref()
      return thread
    })
  }

  get size(): number {
    return this.threads.length
  }

  /** Goes to the thread with the shortest queue. */
  run(task: Task, transfer: ArrayBuffer[] = []): Promise<Result> {
    return new Promise((resolve, reject) => {
      if (this.failure) throw this.failure
      const {worker, waiting} = this.threads.reduce((best, next) =>
        next.waiting.size < best.waiting.size ? next : best,
      )
      const id = this.nextId++
      worker.postMessage({id, task}, transfer)
      worker.ref()
      waiting.set(id, {resolve, reject})
    })
  }

  async close(): Promise<void> {
    this.fail(new Error('The threads were closed.'))
    await Promise.all(this.threads.map(({worker}) => worker.terminate()))
  }

  private fail(error: Error): void {
    this.failure ??= error
    for (const {waiting} of this.threads) {
      for (const {reject} of waiting.values()) reject(this.failure)
      waiting.clear()
    }
  }
}

/** The thread's side. Tasks run one after another. */
export function serveTasks<Task>(perform: (task: Task) => Promise<{result: unknown; transfer: ArrayBuffer[]}>): void {
  let turn = Promise.resolve()
  parentPort?.on('message', ({id, task}: {id: number; task: Task}) => {
    turn = turn
      .then(() => perform(task))
      .then(({result, transfer}) => parentPort?.postMessage({id, result}, transfer))
      .catch((error) => parentPort?.postMessage({id, error: packError(error)}))
  })
}
