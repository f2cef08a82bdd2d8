// The combiner's loop: asks a search for generations until a rule stops the run.
import type {Run} from '../../core/run.ts'
import {abbreviated} from '../../core/terminal-text.ts'
import {LONGEST_PASS} from './kernel.ts'
import type {Search} from './search.ts'
import type {Stopping} from './settings.ts'

export type StopReason = 'stop-fitness' | 'generations' | 'stall' | 'time-limit' | 'interrupted'

/** A pass aims at this length: short enough for the bar and Ctrl-C, long enough to hide a round trip. */
const PASS_MS = 200

function reachedLimit(search: Search, {generations, stall}: Stopping): StopReason | undefined {
  const {next, lastGain, hasReachedGoal, hasConverged} = search.standing()
  if (hasReachedGoal) return 'stop-fitness'
  if (next > (generations ?? Infinity)) return 'generations'
  if (next > lastGain + (stall ?? Infinity)) return 'stall'
  return hasConverged && (generations ?? stall) === undefined ? 'stall' : undefined
}

/** An interrupt is a reason to stop like the others, once there is an individual to show. */
export async function evolve(
  search: Search,
  stopping: Stopping,
  betweenPasses: () => Promise<void>,
  run: Run,
): Promise<StopReason> {
  const {generations = Infinity, stall = Infinity, timeLimitMs = Infinity} = stopping
  const startedMs = performance.now()
  const resumedCount = search.standing().evaluationCount
  let reason = reachedLimit(search, stopping)
  try {
    for (let passLength = 1; !reason; ) {
      const {next: from, lastGain} = search.standing()
      const passStartedMs = performance.now()
      // A pass ends wherever a stop could fall, so its length, which follows the clock, changes no result.
      await search.advance(Math.min(from + passLength, generations + 1, lastGain + stall + 1))
      const {next, bestFitness, evaluationCount} = search.standing()
      const nowMs = performance.now()
      const remainingMs = timeLimitMs - (nowMs - startedMs)
      const affordable = Math.floor((Math.min(PASS_MS, remainingMs) * (next - from)) / (nowMs - passStartedMs))
      passLength = Math.max(1, Math.min(LONGEST_PASS, 4 * passLength, affordable || 0))
      const rate = abbreviated((1000 * (evaluationCount - resumedCount)) / (nowMs - startedMs))
      run.progress({
        stage: 'evolving',
        done: Math.max(0, next - 1),
        total: stopping.generations,
        unit: 'generations',
        detail: `best ${bestFitness}  ${rate} evaluations/s`,
      })
      reason = reachedLimit(search, stopping) ?? (remainingMs <= 0 ? 'time-limit' : undefined)
      if (!reason) await betweenPasses()
    }
    return reason
  } catch (error) {
    const hasAnswer = search.standing().bestFitness !== undefined
    if (run.signal.aborted && error === run.signal.reason && hasAnswer) return 'interrupted'
    throw error
  }
}
