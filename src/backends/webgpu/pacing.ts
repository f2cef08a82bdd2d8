// Dawn polls the device on every turn of the event loop, and each poll leaves garbage with a finalizer. Unpaced, that keeps
// a core busy and brings a 25 ms collection every few iterations. So while Dawn is awaited, each turn is stretched a little.

const PAUSE_SHARE = 0.02
const MIN_PAUSE_MS = 0.008
/** A shorter sleep would overshoot, so shorter pauses spin. */
const SLEEP_MS = 1
/** For a wait that other work goes on beside. */
export const BRIEF_PAUSE_MS = 0.04
/** A turn that took this long did other work, which should not be held up. */
const BUSY_TURN_MS = 0.1

const sleeper = new Int32Array(new SharedArrayBuffer(4))
const waits = new Set<{startedMs: number; maxPauseMs: number}>()
let isTurning = false

function turn(resumedMs: number): void {
  isTurning = waits.size > 0
  if (!isTurning) return
  const nowMs = performance.now()
  if (nowMs - resumedMs < BUSY_TURN_MS) {
    let pauseMs = SLEEP_MS
    for (const {startedMs, maxPauseMs} of waits) {
      pauseMs = Math.min(pauseMs, maxPauseMs, MIN_PAUSE_MS + PAUSE_SHARE * (nowMs - startedMs))
    }
    if (pauseMs === SLEEP_MS) Atomics.wait(sleeper, 0, 0, pauseMs)
    else while (performance.now() < nowMs + pauseMs);
  }
  setImmediate(turn, performance.now())
}

export async function paced<Result>(answer: Promise<Result>, maxPauseMs = SLEEP_MS): Promise<Result> {
  const wait = {startedMs: performance.now(), maxPauseMs}
  waits.add(wait)
  if (!isTurning) setImmediate(turn, wait.startedMs)
  isTurning = true
  try {
    return await answer
  } finally {
    waits.delete(wait)
  }
}
