import {setMaxListeners} from 'node:events'
import type {Run} from '../../core/run.ts'
import type {Launch, Member} from '../member.ts'

export interface Start {
  host: string
  /** Must give up, and leave nothing behind, when the signal is aborted. */
  start: (signal: AbortSignal) => Promise<Member[]>
}

export interface Gathering {
  run: Run
  signal: AbortSignal
  /** Whether the run goes on without a host that failed in this way. */
  tolerates: (error: unknown) => boolean
}

/** Starts workers side by side. The first failure that is not tolerated stops the others. */
export async function gather(starts: readonly Start[], {run, signal, tolerates}: Gathering): Promise<Launch> {
  const failing = new AbortController()
  const either = AbortSignal.any([signal, failing.signal])
  setMaxListeners(0, either)
  let done = 0
  const showProgress = (): void => run.progress({stage: 'deploying', done, total: starts.length, unit: 'hosts'})
  showProgress()
  const outcomes = await Promise.all(
    starts.map(async ({host, start}) => {
      try {
        const members = await start(either)
        done++
        showProgress()
        return {members}
      } catch (error) {
        if (!tolerates(error)) failing.abort(error)
        return {absentee: {host, error}}
      }
    }),
  )
  const members = outcomes.flatMap((outcome) => outcome.members ?? [])
  if (!either.aborted) return {members, absentees: outcomes.flatMap(({absentee}) => absentee ?? [])}
  await Promise.all(members.map((member) => member.close()))
  throw either.reason
}
