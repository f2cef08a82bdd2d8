// How the slots of a loaded dataset relate to the file's own units.
import type {Dataset} from '../core/fleet.ts'
import {shortestDecimal} from '../core/numbers.ts'
import type {Narrowing} from '../core/table.ts'

export function narrowingOf({plan}: Dataset, slot: number): Narrowing {
  const field = plan.fields[slot]
  return field.kind === 'number' ? {offset: field.offset, scale: field.scale} : {offset: 0, scale: 1}
}

/** The largest size of a slot's stored values, or 0 if it has none. */
export function extentOf({summaries}: Dataset, slot: number): number {
  const {min, max} = summaries[slot]
  return min <= max ? Math.max(-min, max) : 0
}

/** The shortest decimal that is stored as this value, which is as a rule the cell that the file held. */
export function widened(stored: number, {offset, scale}: Narrowing, fewestDigits = 1): number {
  const narrowsBack = (short: number): boolean => Math.fround((short - offset) * scale) === stored
  return shortestDecimal(stored / scale + offset, narrowsBack, fewestDigits)
}
