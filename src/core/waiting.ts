import {setMaxListeners} from 'node:events'
import {EventLoopTurns} from './event-loop-turns.ts'

/** A longer timer would fire at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1

/** Settles as `work` does, or fails as soon as the signal is aborted. */
export function abortable<Result>(work: Promise<Result>, signal: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason)
    if (signal.aborted) abort()
    // A large fleet has a listener for each worker, which is no leak.
    setMaxListeners(0, signal)
    signal.addEventListener('abort', abort)
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort))
  })
}

/** For a promise that is awaited later or never: its failure must not end the process meanwhile. */
export function awaitedLater<Result>(work: Promise<Result>): Promise<Result> {
  work.catch(() => {})
  return work
}

/** Waits for `work`, but no longer than `limitMs`. Says whether it settled, and fails only for the signal. */
export function settlesWithin(work: Promise<unknown>, limitMs: number, signal?: AbortSignal): Promise<boolean> {
  let timer: NodeJS.Timeout | undefined
  const outcome = new Promise<boolean>((resolve) => {
    if (limitMs <= MAX_TIMER_MS) timer = setTimeout(resolve, limitMs, false)
    const settle = (): void => resolve(true)
    work.then(settle, settle)
  })
  return (signal ? abortable(outcome, signal) : outcome).finally(() => clearTimeout(timer))
}

const MAX_BUSY_MS = 25
const turns = new EventLoopTurns(MAX_BUSY_MS)

/** Passes in this process may resolve without a turn of the event loop, which would keep signals from being heard. */
export async function heedSignal(signal: AbortSignal): Promise<void> {
  await turns.takeIfDue()
  signal.throwIfAborted()
}

/** Runs `work` on up to `depth` items at once, and yields the results in the items' order as soon as each is ready. */
export async function* pipelined<Item, Result>(
  items: AsyncIterable<Item> | Iterable<Item>,
  depth: number,
  signal: AbortSignal,
  work: (item: Item) => Promise<Result>,
): AsyncGenerator<Result> {
  const source = Symbol.asyncIterator in items ? items[Symbol.asyncIterator]() : items[Symbol.iterator]()
  let isOver = false
  // Each step waits for the one before to have its item, so a slow pipe never holds back a finished result.
  let turn: Promise<unknown> = Promise.resolve()
  const step = (): Promise<{result: Result} | undefined> => {
    const next = turn.then(() => (isOver ? undefined : source.next()))
    turn = next
    return awaitedLater(
      next.then(async (item) => (!item || item.done || isOver ? undefined : {result: await work(item.value)})),
    )
  }
  const steps = Array.from({length: depth}, step)
  try {
    for (;;) {
      await heedSignal(signal)
      const first = await abortable(steps.shift() ?? step(), signal)
      if (!first) return
      steps.push(step())
      yield first.result
    }
  } finally {
    isOver = true
    // Not awaited: the source may be waiting on a pipe that never ends.
    void Promise.resolve(source.return?.()).catch(() => {})
  }
}
