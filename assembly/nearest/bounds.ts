// What both kinds of bounds share. Each is widened by the rounding of f32.
import {addSquare, featureCount, pointBytes} from './rows'

/** Covers squares that vanish. */
export const FLOOR: f32 = 1e-18
export const UP: f32 = 1.0000003
export const DOWN: f32 = 0.9999997

/** The relative error of a computed distance, with room to spare. */
export function slack(): f32 {
  return f32(featureCount + 8) * f32(1.2e-7)
}

/** Summed in any order, so it serves for bounds alone. */
export function distanceBetween(left: usize, right: usize): f32 {
  // Two sums, so that an addition need not wait for the last.
  let sums = f32x4.splat(0)
  let others = sums
  let at: usize = 0
  for (const end = pointBytes; at + 32 <= end; at += 32) {
    sums = addSquare(sums, v128.load(left + at), v128.load(right + at))
    others = addSquare(others, v128.load(left + at, 16), v128.load(right + at, 16))
  }
  if (at < pointBytes) sums = addSquare(sums, v128.load(left + at), v128.load(right + at))
  sums = f32x4.add(sums, others)
  sums = f32x4.add(sums, v128.shuffle<f32>(sums, sums, 2, 3, 0, 1))
  return sqrt<f32>(f32x4.extract_lane(sums, 0) + f32x4.extract_lane(sums, 1))
}

/** The shared function, for one pair. */
export function squaredDistance(point: usize, anchor: usize): f32 {
  let sum: f32 = 0
  for (let at: usize = 0; at < featureCount * 4; at += 4) {
    const difference = load<f32>(point + at) - load<f32>(anchor + at)
    sum += difference * difference
  }
  return sum
}
