// Dawn polls the device on every turn of the event loop, and each poll leaves garbage with a finalizer. Unpaced, that keeps
// a core busy and brings a 25 ms collection every few iterations. So while a readback is awaited, each turn is stretched a little.

const PAUSE_SHARE = 0.02
const MIN_PAUSE_MS = 0.008
/** A shorter sleep would overshoot. */
const MIN_SLEEP_MS = 1
const MAX_PAUSE_MS = 1
/** A turn that took this long did other work, which should not be held up. */
const BUSY_TURN_MS = 0.1

const sleeper = new Int32Array(new SharedArrayBuffer(4))
const starts = new Set<{ms: number}>()
let isTurning = false

function turn(resumedMs: number): void {
  isTurning = starts.size > 0
  if (!isTurning) return
  const nowMs = performance.now()
  if (nowMs - resumedMs < BUSY_TURN_MS) {
    const [oldest] = starts
    const pauseMs = Math.min(MAX_PAUSE_MS, MIN_PAUSE_MS + PAUSE_SHARE * (nowMs - oldest.ms))
    if (pauseMs >= MIN_SLEEP_MS) Atomics.wait(sleeper, 0, 0, pauseMs)
    else while (performance.now() < nowMs + pauseMs);
  }
  setImmediate(turn, performance.now())
}

export async function paced<Result>(readback: Promise<Result>): Promise<Result> {
  const start = {ms: performance.now()}
  starts.add(start)
  if (!isTurning) setImmediate(turn, start.ms)
  isTurning = true
  try {
    return await readback
  } finally {
    starts.delete(start)
  }
}
