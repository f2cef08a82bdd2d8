// Exact sums. They gather in i64, which holds 2^15 values of 48 bits, and the caller flushes them into 96-bit totals.
import {factors, loadScaled, pointBytes, points, weightOf} from './rows'

/** As in src/primitives/nearest/space.ts: 2^46. */
export const UNIT_SCALE: f32 = 70368744177664

/** The two low lanes, rounded to even. Adding 1.5 × 2^52 leaves an integer below 2^51 in the low bits of an f64. */
export function toIntegers(values: v128): v128 {
  const shift = f64x2.splat(6755399441055744)
  return i64x2.sub(f64x2.add(f64x2.promote_low_f32x4(values), shift), shift)
}

export function addFour(sums: usize, values: v128): void {
  v128.store(sums, i64x2.add(v128.load(sums), toIntegers(values)))
  v128.store(sums, i64x2.add(v128.load(sums, 16), toIntegers(v128.shuffle<f64>(values, values, 1, 1))), 16)
}

/** Adds into i64[moment][padded feature]. */
export function sumMoments(start: usize, end: usize, centres: usize, sums: usize): void {
  for (let row = start; row < end; row++) {
    loadScaled(row, factors, points)
    const weights = f32x4.splat(weightOf(row) * UNIT_SCALE)
    for (let at: usize = 0; at < pointBytes; at += 16) {
      const point = v128.load(points + at)
      const isPresent = f32x4.eq(point, point)
      const values = v128.and(f32x4.sub(point, v128.load(centres + at)), isPresent)
      const weighted = f32x4.mul(values, weights)
      addFour(sums + 2 * at, weighted)
      addFour(sums + 2 * (pointBytes + at), f32x4.mul(weighted, values))
      addFour(sums + 2 * (2 * pointBytes + at), v128.and(weights, isPresent))
    }
  }
}

/** Moves a grid of i64 sums into totals, and leaves them 0. Strides count sums and totals. */
export function flush(
  sums: usize,
  sumStride: usize,
  totals: usize,
  totalStride: usize,
  totalStep: usize,
  lineCount: usize,
  lineLength: usize,
): void {
  for (let line: usize = 0; line < lineCount; line++) {
    for (let index: usize = 0; index < lineLength; index++) {
      const source = sums + (line * sumStride + index) * 8
      const value = load<i64>(source)
      const total = totals + (line * totalStride + index * totalStep) * 12
      const low = load<u64>(total) + u64(value)
      store<u64>(total, low)
      store<i32>(total, load<i32>(total, 8) + i32(value >> 63) + i32(low < u64(value)), 8)
      store<i64>(source, 0)
    }
  }
}
