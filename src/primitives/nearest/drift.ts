import {broadcast} from '../../core/broadcast.ts'
import type {Anchors} from './passes.ts'

const known = new WeakMap<Anchors, {since: string; drifts: Float32Array}>()

/** Seeding's anchors are ever longer views of one array. */
export const beginAlike = (left: Float32Array, right: Float32Array): boolean =>
  left.buffer === right.buffer && left.byteOffset === right.byteOffset

export function squaresBetween(
  left: Float32Array,
  leftStart: number,
  right: Float32Array,
  rightStart: number,
  count: number,
): number {
  let squares = 0
  for (let at = 0; at < count; at++) {
    const step = left[leftStart + at] - right[rightStart + at]
    squares += step * step
  }
  return squares
}

/** The successors of anchors that a shader has moved. */
export function movedOnDevice(before: Anchors, drifts: Float32Array): Anchors {
  const anchors: Anchors = {...broadcast(before.value, before), isOnDevice: true}
  known.set(anchors, {since: before.handle, drifts})
  return anchors
}

/** Upper bounds on how far each anchor moved: 0 only if it is the same, and infinite if it is new or not known. Chunks share the work. */
export function driftsOf(anchors: Anchors, before: Anchors, featureCount: number): Float32Array {
  const found = known.get(anchors)
  if (found?.since === before.handle) return found.drifts
  const [now, then] = [anchors.value, before.value]
  const drifts = new Float32Array(now.length / featureCount).fill(Infinity)
  const isKnown = !anchors.isOnDevice && !before.isOnDevice
  const isSameMemory = beginAlike(now, then)
  for (let anchor = 0, at = 0; isKnown && at < Math.min(now.length, then.length); anchor++, at += featureCount) {
    const squares = isSameMemory ? 0 : squaresBetween(now, at, then, at, featureCount)
    drifts[anchor] = squares && Math.max(1e-30, Math.sqrt(squares) * (1 + 2 ** -22))
  }
  known.set(anchors, {since: before.handle, drifts})
  return drifts
}
