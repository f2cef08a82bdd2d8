// Twins: tally.wgsl and measure.wgsl in shaders/boost. A total here is two i64: a sum of low halves, and one of high.
import {decay, reciprocal, TERM_ONE, termOf, upperHalf} from './gradients'
import {areAside, lineBytesOf, Task} from './task'

const TOTAL_ONE: f32 = 2199023255552
const MOST_LOSS: f32 = 64
/** An f64 holds the sum of 64 rows' integers exactly. */
const RUN_BYTES: u32 = 256

// @inline
function addTo(totals: usize, index: u32, value: f64): void {
  const whole = i64(nearest(value))
  const at = totals + index * 16
  store<i64>(at, load<i64>(at) + (whole & 0xffffffff))
  store<i64>(at, load<i64>(at, 8) + (whole >> 32), 8)
}

export function tally(address: usize, totals: usize): void {
  const task = changetype<Task>(address)
  for (let at: u32 = 0; at < task.rowCount * 4; at += 4) {
    if (task.hasKeys && load<u32>(task.keys + at) === 0) continue
    const weight = load<f32>(task.weights + at) * TOTAL_ONE
    const first = task.classScores === 0 ? 0 : 3 * load<u32>(task.labels + at)
    addTo(totals, first, 1)
    addTo(totals, first + 1, weight)
    if (task.classScores === 0) addTo(totals, 2, f32(weight * load<f32>(task.labels + at)))
  }
}

// @inline
function nested(term: f32, squares: v128, inner: v128): v128 {
  return f32x4.add(f32x4.splat(term), f32x4.mul(squares, inner))
}

/** ln(total / TERM_ONE), by the series of atanh. */
// @inline
function logOf(totals: v128): v128 {
  const one = f32x4.splat(1)
  const bits = f32x4.convert_i32x4_u(totals)
  const fractions = v128.or(v128.and(bits, i32x4.splat(0x7fffff)), one)
  const ratios = f32x4.div(f32x4.sub(fractions, one), f32x4.add(fractions, one))
  const squares = f32x4.mul(ratios, ratios)
  const tail = nested(0.4, squares, nested(0.28571429, squares, nested(0.22222222, squares, f32x4.splat(0.2))))
  const exponents = f32x4.convert_i32x4_s(i32x4.sub(i32x4.shr_u(bits, 23), i32x4.splat(149)))
  const series = f32x4.mul(ratios, nested(2, squares, nested(0.66666667, squares, tail)))
  return f32x4.add(f32x4.mul(exponents, f32x4.splat(0.69314718)), series)
}

// @inline
function logLosses(task: Task, scores: usize, labels: v128): v128 {
  let tops = v128.load(scores)
  if (task.classScores === 1) {
    const against = f32x4.pmax(f32x4.splat(0), v128.xor(tops, i32x4.shl(labels, 31)))
    return f32x4.add(against, logOf(i32x4.add(i32x4.splat(TERM_ONE), termOf(decay(task, f32x4.abs(tops))))))
  }
  const lineBytes = lineBytesOf(task)
  let owns = tops
  let totals = i32x4.splat(0)
  for (let line: u32 = 1; line < task.classScores; line++) {
    const next = v128.load(scores + line * lineBytes)
    tops = f32x4.pmax(tops, next)
    owns = v128.bitselect(next, owns, i32x4.eq(labels, i32x4.splat(line)))
  }
  const end = scores + task.classScores * lineBytes
  for (; scores < end; scores += lineBytes) {
    totals = i32x4.add(totals, termOf(decay(task, f32x4.sub(tops, v128.load(scores)))))
  }
  v128.store(end, tops)
  v128.store(end + lineBytes, reciprocal(totals))
  return f32x4.add(f32x4.sub(tops, owns), logOf(totals))
}

// @inline
function withFour(sums: v128, values: v128): v128 {
  return f64x2.add(sums, f64x2.add(f64x2.promote_low_f32x4(values), f64x2.promote_low_f32x4(upperHalf(values))))
}

// @inline
function addBoth(totals: usize, index: u32, sums: v128): void {
  addTo(totals, index, f64x2.extract_lane(sums, 0) + f64x2.extract_lane(sums, 1))
}

/** Returns the peak. */
export function measure(address: usize, scores: usize, totals: usize): f32 {
  const task = changetype<Task>(address)
  const lineBytes = lineBytesOf(task)
  const zero = f32x4.splat(0)
  let peaks = zero
  for (let first: u32 = 0; first < lineBytes; first += RUN_BYTES) {
    let trainingLoss = zero
    let trainingWeight = zero
    let asideLoss = zero
    let asideWeight = zero
    for (let at = first; at < min(first + RUN_BYTES, lineBytes); at += 16) {
      const labels = v128.load(task.labels + at)
      const aside = areAside(task, at)
      let weights = v128.load(task.weights + at)
      let losses = zero
      if (task.classScores === 0) {
        const errors = f32x4.sub(v128.load(scores + at), labels)
        losses = f32x4.mul(errors, errors)
        peaks = f32x4.pmax(peaks, v128.andnot(f32x4.mul(f32x4.abs(errors), weights), aside))
      } else {
        losses = logLosses(task, scores + at, labels)
      }
      weights = f32x4.mul(weights, f32x4.splat(TOTAL_ONE))
      losses = f32x4.nearest(f32x4.mul(f32x4.pmin(losses, f32x4.splat(MOST_LOSS)), weights))
      weights = f32x4.nearest(weights)
      trainingLoss = withFour(trainingLoss, v128.andnot(losses, aside))
      trainingWeight = withFour(trainingWeight, v128.andnot(weights, aside))
      asideLoss = withFour(asideLoss, v128.and(losses, aside))
      asideWeight = withFour(asideWeight, v128.and(weights, aside))
    }
    addBoth(totals, 0, trainingLoss)
    addBoth(totals, 1, trainingWeight)
    addBoth(totals, 2, asideLoss)
    addBoth(totals, 3, asideWeight)
  }
  peaks = f32x4.pmax(peaks, upperHalf(peaks))
  return max(f32x4.extract_lane(peaks, 0), f32x4.extract_lane(peaks, 1))
}
