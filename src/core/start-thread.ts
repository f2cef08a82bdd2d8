import {setFlagsFromString} from 'node:v8'
import {Worker, type WorkerOptions} from 'node:worker_threads'
import {builtFile} from './built-files.ts'

/** `entry` is a file in dist/. */
export function startThread(entry: string, options: WorkerOptions = {}): Worker {
  // Node can abort the process if a thread ends while V8 still optimises its code in the background. With this, threads
  // that start from now on optimise their own.
  setFlagsFromString('--no-concurrent-recompilation')
  return new Worker(builtFile(entry), {execArgv: [], ...options})
}
