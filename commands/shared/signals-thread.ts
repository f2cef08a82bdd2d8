// A user's code may never return, and then the main thread hears no signal. This thread hears them too, and ends the
// process if the main thread does not stir.
import {createRequire} from 'node:module'
import {parentPort, workerData} from 'node:worker_threads'

export interface SignalsThreadData {
  exitCodes: Record<string, number>
  /** Rises while the main thread runs, from the first signal on. */
  pulse: Int32Array
  stallMs: number
  /** The key in `globalThis` of the main thread's way out. */
  exitKey: string
}

const {exitCodes, pulse, stallMs, exitKey} = workerData as SignalsThreadData
const require = createRequire(import.meta.url)

function endProcess(exitCode: number): void {
  // For a main thread that is stuck in native code, or a Node without an inspector.
  setTimeout(() => process.kill(process.pid, 'SIGKILL'), stallMs / 2)
  try {
    // The inspector alone can interrupt running JavaScript. It opens no port for this.
    const session = new (require('node:inspector') as typeof import('node:inspector')).Session()
    session.connectToMainThread()
    session.post('Runtime.evaluate', {expression: `globalThis[Symbol.for('${exitKey}')](${exitCode})`})
  } catch {}
}

// Node gives signals to the main thread only, unless asked in this way.
const {startListeningIfSignal} = require('internal/process/signal') as {startListeningIfSignal: (name: string) => void}
for (const [name, exitCode] of Object.entries(exitCodes)) {
  startListeningIfSignal(name)
  process.once(name, () => {
    let last = Atomics.load(pulse, 0)
    setInterval(() => {
      if (last === Atomics.load(pulse, 0)) endProcess(exitCode)
      last = Atomics.load(pulse, 0)
    }, stallMs)
  })
}
parentPort?.postMessage('listening')
// A listener for signals keeps no thread alive.
setInterval(() => {}, 2 ** 30)
