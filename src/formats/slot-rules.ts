// What each slot allows and how it is narrowed, in the layout that assembly/csv/narrow.ts reads.

import type {Field, LoadPlan, Narrowing} from '../core/table.ts'
import {type Remark, shown} from './faults.ts'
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

/** The least size at which f32 has all its digits. */
const LEAST_FLOAT32 = 2 ** -126
const FINAL = {fallback: undefined, isScaleOpen: false}

/** The power of two that brings a size to between 1 and 2. */
export const scaleFor = (size: number): number => 2 ** Math.min(1000, -Math.floor(Math.log2(size)))

/** Whether f32 makes one of over a quarter of the neighbours that differ by more than f64's own rounding. */
export function merges(values: Float64Array, offset: number, scale: number): boolean {
  let [stepCount, mergedCount] = [0, 0]
  for (let index = 1; index < values.length; index++) {
    const [before, value] = [values[index - 1], values[index]]
    if (value - before <= Math.abs(value) * 1e-15) continue
    stepCount++
    if (Math.fround((before - offset) * scale) === Math.fround((value - offset) * scale)) mergedCount++
  }
  return mergedCount > Math.max(1, stepCount / 4)
}

export class SlotRules {
  readonly address: number
  private readonly workspace: Workspace
  private readonly plan: LoadPlan
  private readonly openSlots: number[] = []
  private readonly coarseSlots = new Set<number>()
  private readonly foundScales = new Map<number, number>()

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
      const {offset, scale, fallback} = field
      const foundScale = this.foundScales.get(slot)
      if (scale !== 1 && this.read(slot, Rule.overflows) !== 0) better.set(slot, {...FINAL, offset: 0, scale: 1})
      else if (offset !== 0) better.set(slot, {...FINAL, offset: 0, scale, ...fallback})
      else if (foundScale) better.set(slot, {...FINAL, offset, scale: foundScale})
    }
    return better
  }

  /** Looks at rows just narrowed, in the slots whose first rows held only zeros and so said nothing of their size. */
  review(values: number, rowCount: number, strideBytes: number, sizeOf: (slot: number) => number): void {
    for (const slot of this.openSlots) {
      const lacksScale = this.read(slot, Rule.isLossy) !== 0 && !this.foundScales.has(slot)
      const mayMerge = sizeOf(slot) > 2 ** 24 && !this.coarseSlots.has(slot)
      if (!lacksScale && !mayMerge) continue
      const {doubles} = this.workspace
      const cells = Float64Array.from({length: rowCount}, (_, row) => doubles[(values + row * strideBytes) / 8 + slot])
      const tiny = lacksScale && cells.find((cell) => cell !== 0 && Math.abs(cell) < LEAST_FLOAT32)
      if (tiny) this.foundScales.set(slot, scaleFor(Math.abs(tiny)))
      if (mayMerge && merges(cells.filter(Number.isFinite).sort(), 0, 1)) this.coarseSlots.add(slot)
    }
  }

  remarks(names: readonly string[]): Remark[] {
    const coarse = Array.from(this.coarseSlots, (slot) => shown(names[slot]))
    if (coarse.length === 0) return []
    const text =
      `32-bit floats keep about 7 digits, so different values become equal in ${coarse.slice(0, 12).join(', ')}. ` +
      'If a far value stands for "missing", list it in --na. Otherwise subtract a common part from the column.'
    return [{code: 'digits-lost', text, isWarning: true}]
  }

  private indexOf(slot: number): number {
    return this.address / 8 + (slot >> 1) * Rule.size + (slot & 1)
  }

  private read(slot: number, part: number): number {
    return this.workspace.doubles[this.indexOf(slot) + part]
  }

  private write(slot: number, field: Field | undefined, exact: ReadOptions['exact']): void {
    const {doubles, words} = this.workspace
    const {offset = 0, scale = 1, nonNegative, isScaleOpen, isCoarse} = field?.kind === 'number' ? field : {}
    if (isScaleOpen) this.openSlots.push(slot)
    if (isCoarse) this.coarseSlots.add(slot)
    const at = this.indexOf(slot)
    const [centre, reach] = this.plan.fixedNarrowing ? [offset, MAX_FLOAT32 / scale] : [0, MAX_FLOAT32]
    const exactReach = exact === 'lenient' ? Infinity : Number.MAX_VALUE
    doubles[at + Rule.lowest] = nonNegative ? 0 : exact ? -exactReach : centre - reach
    doubles[at + Rule.highest] = exact ? exactReach : centre + reach
    doubles[at + Rule.offset] = offset
    doubles[at + Rule.scale] = scale
    doubles[at + Rule.inverse] = 1 / scale
    // No other narrowing would do better, so the scanner may take the loss as known.
    if (offset === 0 && scale === 1 && !isScaleOpen)
      words.fill(0xffffffff, 2 * (at + Rule.isLossy), 2 * (at + Rule.isLossy) + 2)
    if (field?.missing === 'keep') words.fill(0xffffffff, 2 * (at + Rule.allowsNaN), 2 * (at + Rule.allowsNaN) + 2)
  }
}
