// The combiner's inner loops over a histogram, f64[bin][gradient, hessian]. Caller: src/algorithms/boost/splits.ts.

/** A node's totals and rules, and then the best cut so far. As SEARCH in the caller. */
const GRADIENT = 0
const HESSIAN = 8
const L2 = 16
const LEAST_HESSIAN = 24
const SCORE = 32
const LAST_BIN = 40
const LEFT_SUMS = 48

export function subtract(whole: usize, part: usize, bytes: usize): void {
  for (const end = whole + bytes; whole < end; whole += 16, part += 16) {
    v128.store(whole, f64x2.sub(v128.load(whole), v128.load(part)))
  }
}

/** Keeps the cut after `bin` if it is allowed, and better than the best so far. */
// @inline
function tryCut(search: usize, bin: i32, left: v128): void {
  const leftGradient = f64x2.extract_lane(left, 0)
  const leftHessian = f64x2.extract_lane(left, 1)
  const rightGradient = load<f64>(search, GRADIENT) - leftGradient
  const rightHessian = load<f64>(search, HESSIAN) - leftHessian
  const leastHessian = load<f64>(search, LEAST_HESSIAN)
  if (leftHessian < leastHessian || rightHessian < leastHessian) return
  const l2 = load<f64>(search, L2)
  const score =
    (leftGradient * leftGradient) / (leftHessian + l2) + (rightGradient * rightGradient) / (rightHessian + l2)
  if (score <= load<f64>(search, SCORE)) return
  store<f64>(search, score, SCORE)
  store<f64>(search, f64(bin), LAST_BIN)
  v128.store(search, left, LEFT_SUMS)
}

/**
 * Tries sending bins `first` to each bin before `end` left. Says whether one of those cuts is the best so far.
 * With W for both weights together, a score is also gradient² / W + excess² / (W × left weight × right weight),
 * which rules out most cuts without a division, two at a time. It may read the bin at `end`.
 */
export function improves(search: usize, sums: usize, first: i32, end: i32): bool {
  const scoreBefore = load<f64>(search, SCORE)
  const gradient = f64x2.splat(load<f64>(search, GRADIENT))
  const l2 = f64x2.splat(load<f64>(search, L2))
  const weight = f64x2.splat(load<f64>(search, HESSIAN) + 2 * load<f64>(search, L2))
  const square = f64x2.mul(gradient, gradient)
  let bar = f64x2.sub(f64x2.mul(f64x2.splat(scoreBefore), weight), square)
  let later = f64x2.splat(0)
  for (let bin = first, at = sums + ((<usize>first) << 4); bin < end; bin += 2, at += 32) {
    const own = v128.load(at)
    const earlier = f64x2.add(later, own)
    later = f64x2.add(later, f64x2.add(own, v128.load(at, 16)))
    const leftWeights = f64x2.add(i64x2.shuffle(earlier, later, 1, 3), l2)
    const excess = f64x2.sub(f64x2.mul(i64x2.shuffle(earlier, later, 0, 2), weight), f64x2.mul(gradient, leftWeights))
    const limit = f64x2.mul(f64x2.mul(bar, leftWeights), f64x2.sub(weight, leftWeights))
    const hopeful = i64x2.bitmask(f64x2.gt(f64x2.mul(excess, excess), limit))
    if (hopeful === 0) continue
    if (hopeful & 1) tryCut(search, bin, earlier)
    if (hopeful & 2 && bin + 1 < end) tryCut(search, bin + 1, later)
    bar = f64x2.sub(f64x2.mul(f64x2.splat(load<f64>(search, SCORE)), weight), square)
  }
  return load<f64>(search, SCORE) > scoreBefore
}
