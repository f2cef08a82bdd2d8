// The search in plain code. A GPU fuses each multiply with its add, so its last bit may differ.
import type {Space} from './space.ts'

const {fround} = Math

/** One stored row: all of its slots. */
export type StoredRow = Float32Array

export const valuesOf = ({slots}: Space, row: StoredRow): Float32Array => Float32Array.from(slots, (slot) => row[slot])

export const weightOf = ({weightSlot, weightFactor}: Space, row: StoredRow): number =>
  weightSlot < 0 ? 1 : fround(row[weightSlot] * weightFactor)

/** The shared function: differences in column order, summed in f32. */
function squaredDistance({slots, factors}: Space, row: StoredRow, anchor: Float32Array): number {
  let sum = 0
  for (let feature = 0; feature < slots.length; feature++) {
    const difference = fround(fround(row[slots[feature]] * factors[feature]) - anchor[feature])
    sum = fround(sum + fround(difference * difference))
  }
  return sum
}

/** Ties go to the lower index. */
export function nearestAnchor(space: Space, row: StoredRow, anchors: Float32Array): {index: number; distance: number} {
  const featureCount = space.slots.length
  let nearest = {index: 0, distance: Infinity}
  for (let index = 0; index * featureCount < anchors.length; index++) {
    const distance = squaredDistance(space, row, anchors.subarray(index * featureCount))
    if (distance < nearest.distance) nearest = {index, distance}
  }
  return nearest
}

export const costOf = (space: Space, row: StoredRow, anchors: Float32Array): number =>
  fround(weightOf(space, row) * (anchors.length > 0 ? nearestAnchor(space, row, anchors).distance : 1))
