// Opens a device on a card that is ours to take, and confirms that it is that card.
import type {BackendOptions} from '../../core/backend.ts'
import {messageOf} from '../../core/errors.ts'
import type {Notice} from '../../core/run.ts'
import {type Allowance, cardAllowance} from '../cards/allowance.ts'
import {byUse, type Card} from '../cards/list.ts'
import {isOnCard, underMask} from '../cards/mask.ts'
import {type Absence, explainAbsence, type FoundAdapter, findAdapter} from './adapter.ts'

const NVIDIA_NAMES = /nvidia|tesla|quadro|geforce|titan|grid/i

const CONFINE_CURE =
  "Take all of the machine's GPUs, or hide the others: with a container, or under Slurm with ConstrainDevices=yes in cgroup.conf."

/** An adapter that may be opened. */
export interface OwnAdapter extends FoundAdapter {
  /** Absent where it is not known to be one of NVIDIA's cards. */
  card?: Card
  /** The card, where others had to be hidden for it. */
  masked?: Card
  warnings: Notice[]
}

/** The driver may read its profile only once, so a process keeps to its first card where it can. */
let firstCard: Card | undefined

/** Why no GPU may be taken, where it could be someone else's. */
export function foreignCards({reachable, allowed, limit, isScheduled}: Allowance): Absence {
  if (reachable.length > 0 && allowed.length === 0) {
    const cure = isScheduled
      ? 'Ask Slurm for one, with --gpus-per-task=1. Where it does not manage GPUs, name yours in CUDA_VISIBLE_DEVICES.'
      : 'Name one of the cards that `gpumine doctor` lists, or unset the variable.'
    return {reason: `no card is allowed: ${limit}`, cure, code: isScheduled ? 'gpu-unknown' : undefined}
  }
  const reason = `the driver cannot be made to choose a card, and its first may be someone else's: ${limit}`
  return {reason, cure: CONFINE_CURE, code: 'gpu-unknown'}
}

async function adapterOn(
  card: Card | undefined,
  allowance: Allowance,
  options: BackendOptions,
): Promise<OwnAdapter | Absence> {
  const {reachable, mayTakeAny, isShared} = allowance
  const masked = reachable.length > 1 ? card : undefined
  const found = await findAdapter(options.checksIndices, masked)
  if (!('adapter' in found)) return found
  if (found.isSoftware) return {...found, warnings: []}
  if (!card || found.adapter.info.vendor !== 'nvidia') {
    const message = "The driver cannot choose a card, so this task takes the first, as the node's other tasks do."
    return mayTakeAny ? {...found, warnings: isShared ? [{code: 'gpu-shared', message}] : []} : foreignCards(allowance)
  }
  const {adapterNames} = await import('./dawn.ts')
  const shown = masked ? await underMask(masked, () => adapterNames(String(masked.minor))) : []
  if (masked && shown.filter((name) => NVIDIA_NAMES.test(name)).length >= reachable.length) {
    const message = `The driver ignores the choice of a card, so every worker here takes its first. Update the driver, or give each worker a container with one card.`
    return mayTakeAny ? {...found, warnings: [{code: 'gpu-shared', message}]} : foreignCards(allowance)
  }
  const message = `The node has more tasks than cards, so some share one. Ask for --gpus-per-task=1.`
  return {...found, card, masked, warnings: isShared ? [{code: 'gpu-shared', message}] : []}
}

/** The adapters of the cards that may be taken, the least used first. It stops after a reason why there is none. */
export async function* ownAdapters(options: BackendOptions): AsyncGenerator<OwnAdapter | Absence, void> {
  const allowance = cardAllowance(options.cards)
  const {reachable, allowed} = allowance
  if (reachable.length > 0 && allowed.length === 0) return yield foreignCards(allowance)
  const own = await byUse(allowed.filter(({index}) => index === (options.card ?? index)))
  own.sort((left, right) => Number(right.minor === firstCard?.minor) - Number(left.minor === firstCard?.minor))
  for (const card of own.length > 0 ? own : [undefined]) {
    const found = await adapterOn(card, allowance, options)
    yield found
    if (!('adapter' in found && found.masked)) return
  }
}

/** Opens the first card that gives a device. `open` must ask for the device before it first waits. */
export async function openOwnCard<Opened extends {close(): unknown}>(
  options: BackendOptions,
  open: (found: OwnAdapter) => Promise<Opened>,
): Promise<Opened | Absence> {
  let absence: Absence | undefined
  const refusals: Notice[] = []
  for await (const found of ownAdapters(options)) {
    if (!('adapter' in found)) return absence ?? found
    if (found.isSoftware && (options.backend !== 'webgpu' || options.requireGpu)) break
    const name = found.card ? `card ${found.card.index}` : found.name
    try {
      const opened = await underMask(found.masked, () => open({...found, warnings: [...refusals, ...found.warnings]}))
      if (found.masked && !isOnCard(found.masked)) {
        await opened.close()
        return {reason: `the driver opened another card than ${name}`, cure: CONFINE_CURE, code: 'gpu-unknown'}
      }
      firstCard ??= found.masked
      return opened
    } catch (error) {
      const reason = `${name} gave no device, as happens when other programs fill its memory (${messageOf(error).split('\n')[0].replace(/\.$/, '')})`
      absence ??= {reason, cure: 'See who uses it with nvidia-smi, and run again when it has room.', code: 'gpu-busy'}
      refusals.push({code: 'gpu-busy', message: `Another card is used, because ${reason}.`})
    }
  }
  return absence ?? explainAbsence()
}
