import {setImmediate as nextTurn} from 'node:timers/promises'

/** For work whose promises resolve without a turn of the event loop, which would shut out signals and heartbeats. */
export class Rests {
  private readonly maxBusyMs: number
  private restedMs = performance.now()

  constructor(maxBusyMs: number) {
    this.maxBusyMs = maxBusyMs
  }

  async takeIfDue(): Promise<void> {
    if (performance.now() - this.restedMs <= this.maxBusyMs) return
    await nextTurn()
    this.restedMs = performance.now()
  }
}
