// What each slot allows and how it is narrowed, in the layout that assembly/csv/narrow.ts reads.

import type {Field, LoadPlan, Narrowing} from '../core/table.ts'
import {MAX_FLOAT32} from './limits.ts'
import type {ReadOptions} from './source.ts'
import type {Workspace} from './workspace.ts'

/** In f64. Two slots share one rule, as the two lanes of its vectors. */
const Rule = {
  lowest: 0,
  highest: 2,
  allowsNaN: 4,
  offset: 6,
  scale: 8,
  inverse: 10,
  isLossy: 12,
  overflows: 14,
  size: 16,
}

export class SlotRules {
  readonly address: number
  private readonly workspace: Workspace
  private readonly plan: LoadPlan

  constructor(workspace: Workspace, plan: LoadPlan, exact: ReadOptions['exact']) {
    const pairCount = Math.ceil(plan.fields.length / 2)
    this.workspace = workspace
    this.plan = plan
    this.address = workspace.allocate(8 * Rule.size * pairCount)
    workspace.bytes.fill(0, this.address, this.address + 8 * Rule.size * pairCount)
    for (let slot = 0; slot < 2 * pairCount; slot++) this.write(slot, plan.fields[slot], exact)
  }

  /** False for NaN. */
  isOutOfBounds(slot: number, value: number): boolean {
    return value < this.read(slot, Rule.lowest) || value > this.read(slot, Rule.highest)
  }

  /** By slot: a narrowing to read again with, where the plan's has cost a cell its digits. */
  betterNarrowings(): Map<number, Narrowing> {
    const better = new Map<number, Narrowing>()
    for (const [slot, field] of this.plan.fields.entries()) {
      if (field.kind !== 'number' || this.plan.fixedNarrowing || this.read(slot, Rule.isLossy) === 0) continue
      const scale = this.read(slot, Rule.overflows) === 0 ? field.scale : 1
      if (field.offset !== 0 || scale !== field.scale) better.set(slot, {offset: 0, scale})
    }
    return better
  }

  private indexOf(slot: number): number {
    return this.address / 8 + (slot >> 1) * Rule.size + (slot & 1)
  }

  private read(slot: number, part: number): number {
    return this.workspace.doubles[this.indexOf(slot) + part]
  }

  private write(slot: number, field: Field | undefined, exact: ReadOptions['exact']): void {
    const {doubles, words} = this.workspace
    const {offset = 0, scale = 1, nonNegative = false} = field?.kind === 'number' ? field : {}
    const at = this.indexOf(slot)
    const [centre, reach] = this.plan.fixedNarrowing ? [offset, MAX_FLOAT32 / scale] : [0, MAX_FLOAT32]
    const exactReach = exact === 'lenient' ? Infinity : Number.MAX_VALUE
    doubles[at + Rule.lowest] = nonNegative ? 0 : exact ? -exactReach : centre - reach
    doubles[at + Rule.highest] = exact ? exactReach : centre + reach
    doubles[at + Rule.offset] = offset
    doubles[at + Rule.scale] = scale
    doubles[at + Rule.inverse] = 1 / scale
    if (field?.missing === 'keep') words.fill(0xffffffff, 2 * (at + Rule.allowsNaN), 2 * (at + Rule.allowsNaN) + 2)
  }
}
