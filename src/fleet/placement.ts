import type {Placement} from '../core/fleet.ts'
import type {Pass, UnitParameters} from '../core/pass.ts'
import type {Run} from '../core/run.ts'
import {ignoreLoss, type Member} from './member.ts'
import type {Roster} from './roster.ts'
import {allSlots, Shares, slotsByOwner} from './shares.ts'
import {abortable, heedSignal} from '../core/waiting.ts'

export async function placeUnits(
  roster: Roster,
  unitCount: number,
  operationCount: number,
  run: Run,
  only?: 'cpu',
): Promise<Placement> {
  const {weights, backendOf} = await roster.engage(operationCount, run, only)
  const members = [...weights.keys()]
  const setId = roster.newId()
  const open = (member: Member): Promise<void> =>
    member
      .call('openUnits', {id: setId, backend: backendOf(member), operationCount: operationCount / members.length})
      .catch(ignoreLoss)
  await abortable(Promise.all(members.map(open)), run.signal)
  const shares = new Shares(weights, unitCount)
  const holders: Member[] = []

  return {
    async pass<Shared, Own, Result>(
      pass: Pass<UnitParameters<Shared, Own>, Result>,
      shared: Shared,
      ownParameters: (unit: number, arriving: boolean) => Own,
    ): Promise<Result> {
      const partials: Result[] = []
      const waiting = new Set(allSlots(shares))
      const runOn = async ([member, ids]: [Member, number[]]): Promise<void> => {
        const units = ids.map((id) => ({id, own: ownParameters(id, holders[id] !== member)}))
        partials.push((await member.call('passUnits', {setId, name: pass.name, parameters: {shared, units}})) as Result)
        for (const id of ids) {
          holders[id] = member
          waiting.delete(id)
        }
      }
      while (waiting.size > 0) {
        await heedSignal(run.signal)
        if (!shares.isWhole) shares.reassign()
        const groups = [...slotsByOwner(shares, [...waiting])]
        await abortable(Promise.all(groups.map((group) => runOn(group).catch(ignoreLoss))), run.signal)
      }
      return partials.reduce((left, right) => pass.combine(left, right))
    },
    async release(): Promise<void> {
      await abortable(Promise.all(members.map((member) => member.release(setId))), run.signal).catch(() => {})
    },
  }
}
