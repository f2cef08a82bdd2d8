import type {FleetOptions} from '../../core/fleet.ts'
import type {WorkerHandle} from '../../protocol/calls.ts'
import {HubMachine} from '../hub.ts'
import type {Machine} from '../machine.ts'
import {blameHost, type CardWish, Member, type MemberSettings} from '../member.ts'
import type {RemoteWorker} from '../remote-worker.ts'
import {abortable} from '../../core/waiting.ts'

export type HostSettings = MemberSettings & {gpus?: CardWish}

/** One worker for each of a machine's cards, started side by side. Empty where one worker will do. */
export async function cardMembers(machine: Machine, host: HostSettings, options: FleetOptions): Promise<Member[]> {
  const {gpus = options.gpus ?? 1, backend = options.backend} = host
  // GPU.js cannot choose a card.
  if (gpus === 1 || backend === 'cpu' || backend === 'gpujs') return []
  const {cards, coreCount} = await machine.chooseCards(gpus)
  if (cards.length <= 1) return []
  const shareCount = cards.length
  const threads = host.threads ?? options.threads ?? Math.ceil(coreCount / shareCount)
  const outcomes = await Promise.allSettled(
    cards.map(async (card) => {
      const start = {label: `${host.host} (card ${card})`, shareCount}
      const settings = {...host, ...start, threads, card}
      return new Member(settings, await machine.start(start), {
        restart: ({overrides}) => machine.start({...start, overrides}),
      })
    }),
  )
  const members = outcomes.flatMap((outcome) => (outcome.status === 'fulfilled' ? outcome.value : []))
  const failure = outcomes.find((outcome) => outcome.status === 'rejected')
  if (!failure) return members
  await Promise.all(members.map((member) => member.close()))
  throw failure.reason
}

/** The workers of the host at the end of a link: the one that is there, or through it one for each card. */
export async function membersBehind(
  link: RemoteWorker,
  host: HostSettings,
  options: FleetOptions,
  signal: AbortSignal,
): Promise<Member[]> {
  const machine = new HubMachine(link)
  const settings = {...host, cards: typeof host.gpus === 'object' ? host.gpus : undefined}
  try {
    const members = await abortable(cardMembers(machine, settings, options), signal)
    if (members.length > 0) return machine.own.close().then(() => members)
  } catch (error) {
    await link.close()
    throw blameHost(error, host.host)
  }
  const restart = ({overrides}: {overrides: object}): Promise<WorkerHandle> =>
    machine.start({label: host.host, shareCount: 1, overrides})
  return [new Member(settings, machine.own, {restart})]
}
