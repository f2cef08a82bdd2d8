// Which cards are this process's to take. Vulkan reads none of the variables that say so.
import type {CardName} from '../../core/backend.ts'
import {UserError} from '../../core/errors.ts'
import {countOf} from '../../core/terminal-text.ts'
import {placeOnNode} from '../../core/slurm-task.ts'
import {byUse, type Card, reachableCards, renderNodeCount} from './list.ts'

export interface Allowance {
  /** NVIDIA's cards that this process can open. */
  reachable: Card[]
  allowed: Card[]
  /** Whether no GPU within reach can be someone else's, so that whichever a driver offers will do. */
  mayTakeAny: boolean
  /** What keeps the others out, as the end of a sentence. */
  limit?: string
  /** Whether that is the scheduler. */
  isScheduled: boolean
  /** Another task of this step takes the same card, for want of more or of a way to choose. */
  isShared: boolean
}

function findCard(cards: Card[], name: CardName): Card | undefined {
  if (/^\d+$/.test(String(name))) return cards[Number(name)]
  const matching = cards.filter(({uuid}) => String(name).startsWith('GPU-') && uuid?.startsWith(String(name)))
  return matching.length === 1 ? matching[0] : undefined
}

/** As in CUDA, a list ends before its first entry that names no card. */
function listedCards(cards: Card[], list: string): Card[] {
  const found = list.split(',').map((name) => findCard(cards, name.trim()))
  const end = found.indexOf(undefined)
  return [...new Set(end < 0 ? found : found.slice(0, end))] as Card[]
}

/** Slurm's word on this node's cards. Undefined off the nodes of a job. */
function allocationOf(env: NodeJS.ProcessEnv): {list?: string; count: number; isCommon: boolean} | undefined {
  if (env.SLURMD_NODENAME === undefined) return undefined
  const list = env.SLURM_STEP_GPUS ?? env.SLURM_JOB_GPUS
  const listedCount = list?.split(',').length ?? 0
  const count = Math.max(Number(env.SLURM_GPUS_ON_NODE) || 0, listedCount)
  // With --gpus-per-task each task is told of its own cards. With --gres all are told of all.
  return {list, count, isCommon: listedCount === count}
}

/** `wished` narrows the allowance further, and must lie within it. */
export function cardAllowance(
  wished?: readonly CardName[],
  env = process.env,
  reachable = reachableCards(),
): Allowance {
  const {CUDA_VISIBLE_DEVICES: visible} = env
  const allocation = allocationOf(env)
  // Where control groups hide the other jobs' cards, Slurm's numbers are no longer this process's.
  const holdsAll = !allocation || allocation.count >= (reachable.length || renderNodeCount())
  let allowed = visible === undefined ? reachable : listedCards(reachable, visible)
  const isNarrowed = allowed.length < reachable.length
  if (!holdsAll && (allocation.list !== undefined || visible === undefined)) {
    const allocated = listedCards(reachable, allocation.list ?? '')
    allowed = allowed.filter((card) => allocated.includes(card))
  }
  const isOwnBinding = allocation?.isCommon === false && holdsAll
  let mayTakeAny = reachable.length === 0 ? holdsAll : allowed.length === reachable.length || isOwnBinding
  let limit = isNarrowed ? `CUDA_VISIBLE_DEVICES is "${visible}"` : undefined
  if (!holdsAll) limit = `this Slurm job holds ${countOf(allocation.count, 'GPU')} on the node`

  const {taskIndex, taskCount} = allocation?.isCommon ? placeOnNode(env) : {taskIndex: 0, taskCount: 1}
  const turnCount = Math.min(taskCount, allowed.length)
  const isShared =
    reachable.length > 0 ? taskCount > allowed.length : placeOnNode(env).taskCount > 1 && renderNodeCount() > 1
  allowed = allowed.filter((_, position) => position % turnCount === taskIndex % turnCount)

  if (wished) {
    const chosen = wished.map((name) => {
      const card = findCard(reachable, name)
      if (card && allowed.includes(card)) return card
      throw new UserError(
        `"gpus" names the card ${name}, but ${card ? (limit ?? 'it is another task’s') : 'there is none such'}.`,
        {
          code: 'gpu-missing',
          cure: '`gpumine doctor` lists the cards.',
        },
      )
    })
    allowed = [...new Set(chosen)]
    if (allowed.length < reachable.length) [mayTakeAny, limit] = [false, `"gpus" names ${wished.join(', ')}`]
  }
  return {reachable, allowed, mayTakeAny, limit, isScheduled: !holdsAll, isShared}
}

/** The indices of the cards for a host's workers, one each. Empty where there is no card to choose. */
export async function chooseCards(gpus: number | 'all' | readonly CardName[]): Promise<number[]> {
  const {reachable, allowed, limit} = cardAllowance(typeof gpus === 'object' ? gpus : undefined)
  if (typeof gpus === 'number' && gpus > allowed.length) {
    const found =
      reachable.length === 0
        ? 'there is no NVIDIA card, and no other can be chosen'
        : `only ${allowed.length} can be had`
    throw new UserError(`${gpus} GPUs are asked for, but ${found}${limit ? `: ${limit}` : ''}.`, {
      code: 'gpu-missing',
      cure: '--gpus all takes as many as there are.',
    })
  }
  const chosen = typeof gpus === 'number' && gpus < allowed.length ? (await byUse(allowed)).slice(0, gpus) : allowed
  return chosen.map(({index}) => index).sort((left, right) => left - right)
}
