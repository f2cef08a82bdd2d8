// Sweeps over plain rows of floats, f32[row][width], for src/formats/npy/plain-rows.ts. Each may read or write 16 bytes
// past its last cell.

/** Eight at a time in integers, which covers zeros and normal numbers. It may write 32 bytes past its last cell. */
export function widenHalves(halves: u32, cells: u32, count: u32): void {
  const sizeMask = i16x8.splat(0x7fff)
  const rebias = i16x8.splat(112 << 7)
  const leastNormal = i16x8.splat(0x400)
  const toSign = i16x8.splat(0x7ff)
  for (const end = cells + 4 * count; cells < end; cells += 32, halves += 16) {
    const eight = v128.load(halves)
    const size = v128.and(eight, sizeMask)
    const isZero = i16x8.eq(size, i16x8.splat(0))
    // Adding the least normal number takes infinity and NaN to the sign bit.
    const isNormal = i16x8.gt_s(i16x8.add(size, leastNormal), toSign)
    if (i16x8.all_true(v128.or(isNormal, isZero))) {
      const upper = v128.or(v128.and(i16x8.add(i16x8.shr_u(size, 3), rebias), isNormal), v128.xor(eight, size))
      const lower = i16x8.shl(eight, 13)
      v128.store(cells, i16x8.shuffle(lower, upper, 0, 8, 1, 9, 2, 10, 3, 11))
      v128.store(cells, i16x8.shuffle(lower, upper, 4, 12, 5, 13, 6, 14, 7, 15), 16)
    } else {
      v128.store(cells, widenAny(v128.load16x4_u(halves)))
      v128.store(cells, widenAny(v128.load16x4_u(halves, 8)), 16)
    }
  }
}

// @inline
function widenAny(four: v128): v128 {
  const exponentMask = i32x4.splat(0x0f800000)
  const rebias = i32x4.splat(112 << 23)
  const shifted = i32x4.shl(v128.and(four, i32x4.splat(0x7fff)), 13)
  const exponent = v128.and(shifted, exponentMask)
  const normal = i32x4.add(i32x4.add(shifted, rebias), v128.and(i32x4.eq(exponent, exponentMask), rebias))
  // A subnormal is given a leading 1, which is then subtracted. Arithmetic on subnormals is a hundred times slower.
  const subnormal = f32x4.sub(i32x4.add(shifted, i32x4.splat(113 << 23)), i32x4.splat(113 << 23))
  const size = v128.bitselect(subnormal, normal, i32x4.eq(exponent, i32x4.splat(0)))
  return v128.or(size, i32x4.shl(i32x4.shr_u(four, 15), 31))
}

/**
 * Each row's length, to the bit as `normalizeRows` in csv/narrow.ts has it, which fixes the order of a row's sum. Four
 * rows go side by side, so it may read three rows and write three lengths too many.
 */
export function measureRows(cells: u32, rowCount: u32, width: u32, lengths: u32): void {
  const rowBytes = 4 * width
  for (let row: u32 = 0; row < rowCount; row += 4, cells += 4 * rowBytes, lengths += 32) {
    let first = 0.0
    let second = 0.0
    let third = 0.0
    let fourth = 0.0
    for (let at = cells; at < cells + rowBytes; at += 4) {
      first += square(at)
      second += square(at + rowBytes)
      third += square(at + 2 * rowBytes)
      fourth += square(at + 3 * rowBytes)
    }
    store<f64>(lengths, sqrt(first))
    store<f64>(lengths, sqrt(second), 8)
    store<f64>(lengths, sqrt(third), 16)
    store<f64>(lengths, sqrt(fourth), 24)
  }
}

// @inline
function square(at: u32): f64 {
  const value = <f64>load<f32>(at)
  return value * value
}

// @inline
function dividedPair(at: u32, divisor: v128): v128 {
  return f32x4.demote_f64x2_zero(f64x2.div(f64x2.promote_low_f32x4(v128.load64_zero(at)), divisor))
}

/** In f64. A row of zeros stays. */
export function divideRows(cells: u32, rowCount: u32, width: u32, lengths: u32): void {
  for (let row: u32 = 0; row < rowCount; row++, cells += 4 * width) {
    const length = load<f64>(lengths + 8 * row)
    if (length == 0) continue
    const divisor = f64x2.splat(length)
    let at = cells
    for (const end = cells + 4 * (width & ~1); at < end; at += 8) v128.store64_lane(at, dividedPair(at, divisor), 0)
    if (width & 1) store<f32>(at, <f32>(<f64>load<f32>(at) / length))
  }
}

export function subtractOffsets(cells: u32, rowCount: u32, width: u32, offsets: u32): void {
  for (let row: u32 = 0; row < rowCount; row++)
    for (let slot: u32 = 0; slot < width; slot++, cells += 4)
      store<f32>(cells, load<f32>(cells) - load<f32>(offsets + 4 * slot))
}

/** Widens each slot's range, f32[width] at `lows` and `highs`. False if a cell is not finite. */
export function extendRanges(cells: u32, rowCount: u32, width: u32, lows: u32, highs: u32): bool {
  v128.store(cells + 4 * rowCount * width, i32x4.splat(0))
  // x − x is 0 for every finite x.
  let strays = i32x4.splat(0)
  for (let row: u32 = 0; row < rowCount; row++, cells += 4 * width) {
    for (let at: u32 = 0; at < 4 * width; at += 16) {
      const four = v128.load(cells + at)
      strays = v128.or(strays, f32x4.sub(four, four))
      v128.store(lows + at, f32x4.pmin(v128.load(lows + at), four))
      v128.store(highs + at, f32x4.pmax(v128.load(highs + at), four))
    }
  }
  return !v128.any_true(strays)
}

// @inline
function slackOf(bounds: v128): v128 {
  return f32x4.add(f32x4.mul(f32x4.abs(bounds), f32x4.splat(1.0 / 1048576)), f32x4.splat(2 * f32.MIN_NORMAL_VALUE))
}

// @inline
function drawInner(inner: u32, low: v128, high: v128): void {
  v128.store(inner, f32x4.add(low, slackOf(low)))
  v128.store(inner, f32x4.sub(high, slackOf(high)), 16)
}

/**
 * As `divideRows` and then `extendRanges`, but it writes no cell, and divides only those that may set a record. A product
 * with the f32 reciprocal is within 2^-22 of the quotient's size, or within the least normal number of it. So it is held
 * against ranges that are narrower by more than that, for which `inner` has 8 bytes a slot.
 */
export function extendDividedRanges(
  cells: u32,
  rowCount: u32,
  width: u32,
  lengths: u32,
  lows: u32,
  highs: u32,
  inner: u32,
): bool {
  for (let at: u32 = 0; at < 4 * width; at += 16) drawInner(inner + 2 * at, v128.load(lows + at), v128.load(highs + at))
  for (let row: u32 = 0; row < rowCount; row++, cells += 4 * width) {
    const length = load<f64>(lengths + 8 * row)
    if (!isFinite(length)) return false
    const divisor = f64x2.splat(length == 0 ? 1 : length)
    // Where the reciprocal would lose digits, NaN makes every cell a candidate.
    const factor = f32x4.splat(length > 1e-37 && length < 1e37 ? <f32>(1 / length) : NaN)
    for (let at: u32 = 0, bounds = inner; at < 4 * width; at += 16, bounds += 32) {
      const guess = f32x4.mul(v128.load(cells + at), factor)
      const isWithin = v128.and(f32x4.ge(guess, v128.load(bounds)), f32x4.le(guess, v128.load(bounds, 16)))
      if (i32x4.bitmask(isWithin) == 15) continue
      const four = i64x2.shuffle(dividedPair(cells + at, divisor), dividedPair(cells + at + 8, divisor), 0, 2)
      const low = f32x4.pmin(v128.load(lows + at), four)
      const high = f32x4.pmax(v128.load(highs + at), four)
      v128.store(lows + at, low)
      v128.store(highs + at, high)
      drawInner(bounds, low, high)
    }
  }
  return true
}
