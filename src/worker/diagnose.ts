import {availableParallelism} from 'node:os'
import {cardAllowance} from '../backends/cards/allowance.ts'
import {withMemory} from '../backends/cards/list.ts'
import {memoryShare} from '../core/memory-limit.ts'
import {type CardProbe, probeBackends} from '../backends/probe.ts'
import type {Diagnosis} from '../protocol/calls.ts'

async function probeCards(): Promise<CardProbe[]> {
  const {reachable, allowed} = cardAllowance()
  return (await withMemory(reachable)).map((card) => ({...card, isAllowed: allowed.includes(reachable[card.index])}))
}

export async function diagnose(): Promise<Diagnosis & {cards: CardProbe[]}> {
  const [cards, backends] = await Promise.all([probeCards(), probeBackends()])
  return {
    node: {version: process.versions.node, path: process.execPath},
    platform: `${process.platform}-${process.arch}`,
    coreCount: availableParallelism(),
    ...memoryShare(),
    cards,
    backends,
  }
}
