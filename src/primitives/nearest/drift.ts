import {broadcast} from '../../core/broadcast.ts'
import type {Anchors} from './passes.ts'

const known = new WeakMap<Anchors, {since: string; drifts: Float32Array}>()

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
  for (let anchor = 0, at = 0; isKnown && at < Math.min(now.length, then.length); anchor++) {
    let squares = 0
    for (const end = at + featureCount; at < end; at++) {
      const step = now[at] - then[at]
      squares += step * step
    }
    drifts[anchor] = squares && Math.max(1e-30, Math.sqrt(squares) * (1 + 2 ** -22))
  }
  known.set(anchors, {since: before.handle, drifts})
  return drifts
}
