import type {Run} from '../core/run.ts'

const MIN_NOTED_MS = 1000

const backlogMs = new WeakMap<Run, number>()

/** Times how long blocks queue up for the workers. While the parser is the slower, few are under way at once. */
export class Backlog {
  private readonly run: Run
  private readonly limit: number
  private count = 0
  private sinceMs = 0

  /** `depth` is the most that can be under way. */
  constructor(run: Run, depth: number) {
    this.run = run
    this.limit = Math.ceil(depth / 2)
  }

  async time<Reply>(sending: Promise<Reply>): Promise<Reply> {
    if (++this.count === this.limit) this.sinceMs = performance.now()
    try {
      return await sending
    } finally {
      if (this.count-- === this.limit) {
        backlogMs.set(this.run, (backlogMs.get(this.run) ?? 0) + performance.now() - this.sinceMs)
      }
    }
  }
}

/** At the end of a run on other machines. */
export function noteSlowSending(run: Run): void {
  const [sendMs, {totalMs}] = [backlogMs.get(run) ?? 0, run.timings()]
  if (sendMs < Math.max(MIN_NOTED_MS, totalMs / 2)) return
  backlogMs.delete(run)
  const seconds = (ms: number): string => (ms / 1000).toFixed(1)
  run.note(
    'slow-sending',
    `Sending the rows took ${seconds(sendMs)} of the run's ${seconds(totalMs)} s. If the hosts see the same files at the same paths, --data shared lets each read its own part.`,
  )
}
