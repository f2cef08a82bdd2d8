import type {BusyTimes} from '../core/fleet.ts'
import type {CallName} from '../protocol/calls.ts'

const STAGE_OF: Partial<Record<CallName, keyof BusyTimes>> = {
  openBackend: 'deviceMs',
  measureSpeed: 'deviceMs',
  pass: 'computeMs',
  map: 'computeMs',
  mapOnce: 'computeMs',
  passUnits: 'computeMs',
}

export const runsKernel = (name: CallName): boolean => STAGE_OF[name] === 'computeMs'

/** How long one worker has had calls under way, by stage. Calls that overlap count once. */
export class BusyClock {
  private readonly busyMs: BusyTimes = {deviceMs: 0, loadMs: 0, computeMs: 0}
  private readonly callCounts = {deviceMs: 0, loadMs: 0, computeMs: 0}
  private readonly sinceMs = {deviceMs: 0, loadMs: 0, computeMs: 0}

  async time<Reply>(name: CallName, call: () => Promise<Reply>): Promise<Reply> {
    const stage = STAGE_OF[name] ?? 'loadMs'
    if (this.callCounts[stage]++ === 0) this.sinceMs[stage] = performance.now()
    try {
      return await call()
    } finally {
      if (--this.callCounts[stage] === 0) this.busyMs[stage] += performance.now() - this.sinceMs[stage]
    }
  }

  times(): BusyTimes {
    const rounded = (stage: keyof BusyTimes): number => Math.round(this.busyMs[stage] * 1000) / 1000
    return {deviceMs: rounded('deviceMs'), loadMs: rounded('loadMs'), computeMs: rounded('computeMs')}
  }
}
