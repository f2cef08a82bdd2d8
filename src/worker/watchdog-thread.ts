import {writeSync} from 'node:fs'
import {parentPort, workerData} from 'node:worker_threads'
import {systemCodeOf} from '../core/errors.ts'
import {NOBODY, OUTPUT_DESCRIPTOR, PULSE, WATCHDOG, type WatchdogData, WRITER} from './watchdog.ts'

/** How long the main thread gets to release the device. It may be stuck in a driver. */
const EXIT_GRACE_MS = 1000

const {cells, intervalMs, sign} = workerData as WatchdogData
const kill = (): void => void process.kill(process.pid, 'SIGKILL')
let lastPulse = -1

function standIn(): void {
  const pulse = Atomics.load(cells, PULSE)
  const isStalled = pulse === lastPulse
  lastPulse = pulse
  if (!isStalled || Atomics.compareExchange(cells, WRITER, NOBODY, WATCHDOG) !== NOBODY) return
  try {
    writeSync(OUTPUT_DESCRIPTOR, sign)
  } catch (error) {
    // The combiner is gone, and the main thread may never look.
    if (systemCodeOf(error) !== 'EAGAIN') kill()
  } finally {
    Atomics.store(cells, WRITER, NOBODY)
  }
}

setInterval(standIn, intervalMs)
parentPort?.on('message', () => setTimeout(kill, EXIT_GRACE_MS))
