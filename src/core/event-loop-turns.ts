import {setImmediate as nextTurn} from 'node:timers/promises'

/** For work whose promises resolve without a turn of the event loop, which would shut out signals and heartbeats. */
export class EventLoopTurns {
  private readonly maxBusyMs: number
  private lastTurnMs = performance.now()

  constructor(maxBusyMs: number) {
    this.maxBusyMs = maxBusyMs
  }

  async takeIfDue(): Promise<void> {
    if (performance.now() - this.lastTurnMs <= this.maxBusyMs) return
    await nextTurn()
    this.lastTurnMs = performance.now()
  }
}
