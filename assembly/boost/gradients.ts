// Gradients and hessians as integers, four rows at a time. The twin, shaders/boost/gradients.wgsl, says why it is done so.
import {areAside, lineBytesOf, Task} from './task'

export const TERM_ONE: i32 = 0x400000
const CERTAIN: i32 = 0x1000000

// @inline
function lookUp(table: usize, places: v128): v128 {
  const addresses = i32x4.add(i32x4.splat(i32(table)), i32x4.shl(places, 2))
  let found = v128.load32_zero(i32x4.extract_lane(addresses, 0))
  found = v128.load32_lane(i32x4.extract_lane(addresses, 1), found, 1)
  found = v128.load32_lane(i32x4.extract_lane(addresses, 2), found, 2)
  return v128.load32_lane(i32x4.extract_lane(addresses, 3), found, 3)
}

// @inline
function rounded(values: v128): v128 {
  return i32x4.trunc_sat_f32x4_s(f32x4.nearest(values))
}

// @inline
export function decay(task: Task, distances: v128): v128 {
  const steps = i32x4.trunc_sat_f32x4_s(f32x4.mul(f32x4.pmin(distances, f32x4.splat(31)), f32x4.splat(65536)))
  const coarse = lookUp(task.lookups, i32x4.shr_u(steps, 10))
  return f32x4.mul(coarse, lookUp(task.lookups + 8192, v128.and(steps, i32x4.splat(1023))))
}

// @inline
export function termOf(decayed: v128): v128 {
  return rounded(f32x4.mul(decayed, f32x4.splat(f32(TERM_ONE))))
}

// @inline
export function upperHalf(values: v128): v128 {
  return i64x2.shuffle(values, values, 1, 1)
}

// @inline
function reciprocalOfLowHalf(totals: v128): v128 {
  return f32x4.demote_f64x2_zero(f64x2.floor(f64x2.div(f64x2.splat(70368744177664), f64x2.convert_low_i32x4_u(totals))))
}

// @inline
export function reciprocal(totals: v128): v128 {
  return i64x2.shuffle(reciprocalOfLowHalf(totals), reciprocalOfLowHalf(upperHalf(totals)), 0, 2)
}

// @inline
function probabilitiesOf(task: Task, firstScores: usize, scores: v128): v128 {
  if (task.classScores === 1) {
    const odds = decay(task, f32x4.abs(scores))
    const lesser = rounded(f32x4.mul(odds, reciprocal(i32x4.add(i32x4.splat(TERM_ONE), termOf(odds)))))
    return v128.bitselect(i32x4.sub(i32x4.splat(CERTAIN), lesser), lesser, f32x4.gt(scores, f32x4.splat(0)))
  }
  const tops = firstScores + task.classScores * lineBytesOf(task)
  return rounded(f32x4.mul(decay(task, f32x4.sub(v128.load(tops), scores)), v128.load(tops + lineBytesOf(task))))
}

// @inline
function areLeftOut(task: Task, at: u32): v128 {
  let bits = v128.xor(v128.load(task.keys + at), i32x4.splat(task.sampleKey))
  bits = i32x4.mul(v128.xor(bits, i32x4.shr_u(bits, 16)), i32x4.splat(0x85ebca6b))
  bits = i32x4.mul(v128.xor(bits, i32x4.shr_u(bits, 13)), i32x4.splat(0xc2b2ae35))
  return v128.or(areAside(task, at), i32x4.gt_u(v128.xor(bits, i32x4.shr_u(bits, 16)), i32x4.splat(task.sampleLimit)))
}

/** Fills i32[row][gradient, hessian]. A row outside the tree's sample gets zeros. */
export function findGradients(address: usize, allScores: usize, pairs: usize): void {
  const task = changetype<Task>(address)
  const ownClass = i32x4.splat(task.classScores === 1 ? 1 : task.output)
  const certain = i32x4.splat(CERTAIN)
  const lineBytes = lineBytesOf(task)
  for (let at: u32 = 0; at < lineBytes; at += 16) {
    const scores = v128.load(allScores + task.output * lineBytes + at)
    const labels = v128.load(task.labels + at)
    let gradients = scores
    let hessians = f32x4.splat(1)
    if (task.classScores === 0) {
      gradients = f32x4.sub(scores, labels)
    } else {
      const chances = probabilitiesOf(task, allScores + at, scores)
      gradients = f32x4.convert_i32x4_s(i32x4.sub(chances, v128.and(certain, i32x4.eq(labels, ownClass))))
      hessians = f32x4.mul(f32x4.convert_i32x4_s(chances), f32x4.convert_i32x4_s(i32x4.sub(certain, chances)))
    }
    let weights = v128.load(task.weights + at)
    if (task.hasKeys) weights = v128.andnot(weights, areLeftOut(task, at))
    gradients = rounded(f32x4.mul(gradients, f32x4.mul(weights, f32x4.splat(task.gradientScale))))
    hessians = rounded(f32x4.mul(hessians, f32x4.mul(weights, f32x4.splat(task.hessianScale))))
    v128.store(pairs + 2 * at, i32x4.shuffle(gradients, hessians, 0, 4, 1, 5))
    v128.store(pairs + 2 * at, i32x4.shuffle(gradients, hessians, 2, 6, 3, 7), 16)
  }
}
