// Reference: src/primitives/pca/reference.ts.
import {factors, featureCount, loadScaled, pointBytes, points} from './nearest/rows'

export {flush} from './nearest/moments'
export {configure} from './nearest/rows'

/** As in src/primitives/pca/passes.ts. Values are widened times this too, so a product is in units of 2^−22. */
const MAX_VALUE: f64 = 2048
/** Adding 1.5 × 2^52 leaves an integer below 2^51 in the low bits of an f64. */
const SHIFT: f64 = 6755399441055744

function loadCentred(row: usize, centres: usize, target: usize): void {
  loadScaled(row, factors, target)
  for (let at: usize = 0; at < pointBytes; at += 16) {
    v128.store(target + at, f32x4.sub(v128.load(target + at), v128.load(centres + at)))
  }
}

// @inline
function addProducts(sums: v128, left: v128, right: v128): v128 {
  return i64x2.add(sums, f64x2.add(f64x2.mul(left, right), f64x2.splat(SHIFT)))
}

/** Two lines of a tile, since the sums of all four would not fit the registers. */
function addLines(left: usize, right: usize, rowCount: usize, sums: usize): void {
  const shifts = i64x2.splat(reinterpret<i64>(SHIFT) * i64(rowCount))
  let upperLow = i64x2.sub(v128.load(sums), shifts)
  let upperHigh = i64x2.sub(v128.load(sums, 16), shifts)
  let lowerLow = i64x2.sub(v128.load(sums, 32), shifts)
  let lowerHigh = i64x2.sub(v128.load(sums, 48), shifts)
  for (const end = left + rowCount * 32; left < end; left += 32, right += 32) {
    const low = v128.load(right)
    const high = v128.load(right, 16)
    const upper = v128.load64_splat(left)
    const lower = v128.load64_splat(left, 8)
    upperLow = addProducts(upperLow, upper, low)
    upperHigh = addProducts(upperHigh, upper, high)
    lowerLow = addProducts(lowerLow, lower, low)
    lowerHigh = addProducts(lowerHigh, lower, high)
  }
  v128.store(sums, upperLow)
  v128.store(sums, upperHigh, 16)
  v128.store(sums, lowerLow, 32)
  v128.store(sums, lowerHigh, 48)
}

/** Adds into i64[tile][4][4]. `values` is zeroed room for f64[quad][roomRows][4], and the rows must fit it. */
export function sumProducts(
  start: usize,
  end: usize,
  centres: usize,
  values: usize,
  roomRows: usize,
  sums: usize,
): void {
  const quadBytes = roomRows * 32
  const scale = f64x2.splat(MAX_VALUE)
  for (let row = start, first = values; row < end; row++, first += 32) {
    loadCentred(row, centres, points)
    for (let at = points, target = first; at < points + pointBytes; at += 16, target += quadBytes) {
      v128.store(target, f64x2.mul(f64x2.promote_low_f32x4(v128.load64_zero(at)), scale))
      v128.store(target, f64x2.mul(f64x2.promote_low_f32x4(v128.load64_zero(at, 8)), scale), 16)
    }
    store<f64>(first + (featureCount >> 2) * quadBytes + (featureCount & 3) * 8, MAX_VALUE * MAX_VALUE)
  }
  for (let left = values; left <= values + (featureCount >> 2) * quadBytes; left += quadBytes) {
    for (let right = values; right <= left; right += quadBytes, sums += 128) {
      addLines(left, right, end - start, sums)
      addLines(left + 16, right, end - start, sums + 64)
    }
  }
}

// @inline
function addWeighted(sums: v128, value: usize, weights: v128): v128 {
  return f32x4.add(sums, f32x4.mul(v128.load32_splat(value), weights))
}

/** Writes f32[row][width], four rows at a time. So it may write three rows and a quad too many. */
export function project(start: usize, end: usize, centres: usize, weights: usize, width: usize, target: usize): void {
  const rowBytes = width * 4
  const weightBytes = (rowBytes + 15) & ~15
  const stride = pointBytes
  for (let row = start; row < end; row += 4, target += rowBytes * 4) {
    for (let lane: usize = 0; lane < 4; lane++) loadCentred(min(row + lane, end - 1), centres, points + lane * stride)
    // The last quad goes first, since its padding lands on the start of the next row.
    for (let slot = weightBytes; slot > 0; ) {
      slot -= 16
      let first = f32x4.splat(0)
      let second = first
      let third = first
      let fourth = first
      for (let at = points, line = weights + slot; at < points + featureCount * 4; at += 4, line += weightBytes) {
        const quad = v128.load(line)
        first = addWeighted(first, at, quad)
        second = addWeighted(second, at + stride, quad)
        third = addWeighted(third, at + 2 * stride, quad)
        fourth = addWeighted(fourth, at + 3 * stride, quad)
      }
      v128.store(target + slot, first)
      v128.store(target + slot + rowBytes, second)
      v128.store(target + slot + 2 * rowBytes, third)
      v128.store(target + slot + 3 * rowBytes, fourth)
    }
  }
}

/** Narrows f32[width] at `lows` and `highs`, and may write a quad too many. */
export function findRanges(rows: usize, rowCount: usize, width: usize, lows: usize, highs: usize): void {
  for (const end = rows + width * rowCount * 4; rows < end; rows += width * 4) {
    for (let at: usize = 0; at < width * 4; at += 16) {
      v128.store(lows + at, f32x4.pmin(v128.load(lows + at), v128.load(rows + at)))
      v128.store(highs + at, f32x4.pmax(v128.load(highs + at), v128.load(rows + at)))
    }
  }
}
