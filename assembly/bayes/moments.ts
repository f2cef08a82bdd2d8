// Σw, Σwv and Σwv² by class and column. Reference: sumMoments and sumFineMoments in src/algorithms/bayes/reference.ts.
import {addPiece, addTo, fixedSize, isInFold, shiftOf} from './cells'

const PIECE: u64 = 0xffffff

function addPair(address: usize, value: v128): void {
  v128.store(address, i64x2.add(v128.load(address), value))
}

/**
 * Sums four neighbouring slots at a time. A quad is 48 bytes: f32x4 scales, f32x4 inverse scales and its first slot.
 * `sums` is i64[class][quad][count, sum, low word of the square, high word][4]. `rounded` is u32[quad][4].
 */
export function sumMoments(
  rows: usize,
  rowCount: u32,
  width: u32,
  labelSlot: u32,
  folds: usize,
  fold: u32,
  quads: usize,
  quadCount: u32,
  sums: usize,
  rounded: usize,
): void {
  const lowWords = i64x2.splat(0xffffffff)
  for (let row: u32 = 0; row < rowCount; row++, rows += width * 4) {
    const label = load<f32>(rows + labelSlot * 4)
    if (isNaN(label) || !isInFold(row, folds, fold)) continue
    let sum = sums + u32(label) * quadCount * 128
    for (let index: u32 = 0; index < quadCount; index++, sum += 128) {
      const quad = quads + index * 48
      const raw = v128.load(rows + load<u32>(quad, 32) * 4)
      const isPresent = f32x4.eq(raw, raw)
      const cells = v128.and(raw, isPresent)
      const whole = f32x4.nearest(f32x4.mul(cells, v128.load(quad)))
      const changed = f32x4.ne(f32x4.mul(whole, v128.load(quad, 16)), cells)
      v128.store(rounded + index * 16, v128.or(v128.load(rounded + index * 16), changed))

      const values = i32x4.trunc_sat_f32x4_s(whole)
      const ones = i32x4.neg(isPresent)
      const firstSquares = i64x2.extmul_low_i32x4_s(values, values)
      const lastSquares = i64x2.extmul_high_i32x4_s(values, values)
      addPair(sum, i64x2.extend_low_i32x4_u(ones))
      addPair(sum + 16, i64x2.extend_high_i32x4_u(ones))
      addPair(sum + 32, i64x2.extend_low_i32x4_s(values))
      addPair(sum + 48, i64x2.extend_high_i32x4_s(values))
      addPair(sum + 64, v128.and(firstSquares, lowWords))
      addPair(sum + 80, v128.and(lastSquares, lowWords))
      addPair(sum + 96, i64x2.shr_u(firstSquares, 32))
      addPair(sum + 112, i64x2.shr_u(lastSquares, 32))
    }
  }
}

/**
 * At most 2^22 rows a call. A column is f64 scale and f64 slot. `sums` is i64[class][column][limbCount], with the limbs
 * of Σw first. Without weights, `weightSlot` is −1.
 */
export function sumFineMoments(
  rows: usize,
  rowCount: u32,
  width: u32,
  labelSlot: u32,
  folds: usize,
  fold: u32,
  weightSlot: i32,
  weightScale: f64,
  columns: usize,
  columnCount: u32,
  sums: usize,
  firstSumLimb: u32,
  firstSquareLimb: u32,
  limbCount: u32,
): void {
  for (let row: u32 = 0; row < rowCount; row++, rows += width * 4) {
    const label = load<f32>(rows + labelSlot * 4)
    if (isNaN(label) || !isInFold(row, folds, fold)) continue
    const weightSize: u64 = weightSlot < 0 ? 1 : fixedSize(load<f32>(rows + weightSlot * 4), weightScale)
    const weightShift = shiftOf(weightSize)
    const weight = weightSize >> u64(weightShift)
    let limbs = sums + u32(label) * columnCount * limbCount * 8
    for (let column: u32 = 0; column < columnCount; column++, limbs += limbCount * 8) {
      const cell = load<f32>(rows + u32(load<f64>(columns + column * 16, 8)) * 4)
      if (isNaN(cell)) continue
      addTo(limbs + (weightShift >> 4) * 8, weight << u64(weightShift & 15))
      const size = fixedSize(cell, load<f64>(columns + column * 16))
      const shift = shiftOf(size)
      const value = size >> u64(shift)

      const product = weight * value
      const sign = select<i64>(-1, 1, cell < 0)
      addPiece(limbs + firstSumLimb * 8, sign * i64(product & PIECE), weightShift + shift)
      addPiece(limbs + firstSumLimb * 8, sign * i64(product >> 24), weightShift + shift + 24)

      const low = (product & PIECE) * value
      const high = (product >> 24) * value + (low >> 24)
      addPiece(limbs + firstSquareLimb * 8, low & PIECE, weightShift + 2 * shift)
      addPiece(limbs + firstSquareLimb * 8, high & PIECE, weightShift + 2 * shift + 24)
      addPiece(limbs + firstSquareLimb * 8, high >> 24, weightShift + 2 * shift + 48)
    }
  }
}
