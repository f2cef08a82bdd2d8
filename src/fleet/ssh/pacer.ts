import {setTimeout as sleep} from 'node:timers/promises'
import {SerialQueue} from '../../core/serial-queue.ts'
import type {Endpoint} from './config.ts'
import {outOfReach, TurnedAwayError} from './refusals.ts'

/** By default, sshd starts to drop connections once ten have not yet logged in. */
const LOGINS_PER_SERVER = 8
const RETRY_COUNT = 7
const FIRST_BACKOFF_MS = 50

/** Spaces out the logins to each server, and repeats those that it turns away. */
export class Pacer {
  private readonly servers = new Map<string, {lanes: SerialQueue[]; loginCount: number}>()

  async login<Result>(endpoint: Endpoint, signal: AbortSignal, attempt: () => Promise<Result>): Promise<Result> {
    const address = `${endpoint.hostname}:${endpoint.port}`
    const server = this.servers.get(address) ?? {lanes: [], loginCount: 0}
    this.servers.set(address, server)
    const lane = (server.lanes[server.loginCount++ % LOGINS_PER_SERVER] ??= new SerialQueue())
    return lane.run(async () => {
      for (let retry = 0; ; retry++) {
        signal.throwIfAborted()
        try {
          return await attempt()
        } catch (error) {
          if (!(error instanceof TurnedAwayError)) throw error
          if (retry === RETRY_COUNT) throw outOfReach(endpoint, error.message)
        }
        await sleep(FIRST_BACKOFF_MS * 2 ** retry * (0.5 + Math.random()), undefined, {signal})
      }
    })
  }
}
