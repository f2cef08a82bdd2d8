import {HostError} from '../core/errors.ts'
import type {Member} from './member.ts'

/** Who holds which blocks or units. Ids fall into slots, and a slot moves as a whole. */
export interface Ownership {
  readonly slotCount: number
  slotOf(id: number): number
  ownerOfSlot(slot: number): Member
  /** False once an owner is lost. */
  readonly isWhole: boolean
  /** Gives the lost workers' slots to the others, and returns those slots. Fails where nobody can take them. */
  reassign(): number[]
}

export const ownerOf = (ownership: Ownership, id: number): Member => ownership.ownerOfSlot(ownership.slotOf(id))

export const allSlots = ({slotCount}: Ownership): number[] => Array.from({length: slotCount}, (_, slot) => slot)

export function slotsByOwner(ownership: Ownership, slots: readonly number[]): Map<Member, number[]> {
  const groups = new Map<Member, number[]>()
  for (const slot of slots) {
    const owner = ownership.ownerOfSlot(slot)
    groups.set(owner, [...(groups.get(owner) ?? []), slot])
  }
  return groups
}

export function noHostLeft(members: readonly Member[]): HostError {
  const losses = members.flatMap(({latest}) => latest.loss ?? [])
  return new HostError(`No worker is left. ${losses.map(({message}) => message).join(' ')}`, {
    code: 'host-lost',
    host: members.at(-1)?.settings.host,
    cure: 'Run again when the hosts or their GPUs are back. With --checkpoint FILE, a run goes on from where it stopped.',
  })
}

/** Deals slots in turn, so that every run of ids from 0 is shared out by weight, however short it is. */
export class Shares implements Ownership {
  readonly slotCount: number
  private readonly weights: ReadonlyMap<Member, number>
  private readonly owners: Member[] = []
  private readonly heldCounts = new Map<Member, number>()

  constructor(weights: ReadonlyMap<Member, number>, slotCount: number) {
    this.weights = weights
    this.slotCount = slotCount
    for (let slot = 0; slot < slotCount; slot++) this.deal(slot)
  }

  get isWhole(): boolean {
    for (const member of this.heldCounts.keys()) if (member.loss) return false
    return true
  }

  slotOf(id: number): number {
    return id % this.slotCount
  }

  ownerOfSlot(slot: number): Member {
    return this.owners[slot]
  }

  reassign(): number[] {
    const moved = allSlots(this).filter((slot) => this.owners[slot].loss)
    for (const slot of moved) this.deal(slot)
    for (const member of this.heldCounts.keys()) if (member.loss) this.heldCounts.delete(member)
    return moved
  }

  /** The slot goes to the worker that would be done soonest with it. */
  private deal(slot: number): void {
    let best: {member: Member; time: number} | undefined
    for (const [{latest: member}, weight] of this.weights) {
      const time = ((this.heldCounts.get(member) ?? 0) + 1) / weight
      if (!member.loss && time < (best?.time ?? Infinity)) best = {member, time}
    }
    if (!best) throw noHostLeft([...this.weights.keys()])
    this.owners[slot] = best.member
    this.heldCounts.set(best.member, (this.heldCounts.get(best.member) ?? 0) + 1)
  }
}
