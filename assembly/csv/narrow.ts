// From f64[row][stride] to f32[row][width], where the stride is the width rounded up to even.
//
// Rules, for each pair of slots, as f64x2
//   0 lowest   16 highest   32 all ones where NaN needs no attention   48 offset   64 scale   80 1 / scale
//   96 all ones once the offset has cost a cell digits   112 all ones once a cell has overflowed

const RULE_BYTES = 128
const TILE_ROW_COUNT: u32 = 64

/** The first row with a cell that is out of bounds or missing against the rules, or `rowCount`. */
export function firstIrregularRow(values: u32, rowCount: u32, width: u32, rules: u32): u32 {
  const lastRule = rules + ((width + 1) >> 1) * RULE_BYTES
  for (let row: u32 = 0; row < rowCount; row++) {
    let isRegular = i32x4.splat(-1)
    for (let rule = rules; rule < lastRule; rule += RULE_BYTES) {
      const pair = v128.load(values)
      const isWithin = v128.and(f64x2.ge(pair, v128.load(rule)), f64x2.le(pair, v128.load(rule, 16)))
      isRegular = v128.and(isRegular, v128.or(isWithin, v128.and(f64x2.ne(pair, pair), v128.load(rule, 32))))
      values += 16
    }
    if (i64x2.bitmask(isRegular) != 3) return row
  }
  return rowCount
}

/** Gives the first `count` slots of each row length 1. Missing cells add nothing, and a row of zeros stays. */
export function normalizeRows(values: u32, rowCount: u32, width: u32, count: u32): void {
  for (let row: u32 = 0; row < rowCount; row++, values += ((width + 1) >> 1) * 16) {
    const end = values + count * 8
    let sum = 0.0
    // A second try with larger cells, should their squares vanish.
    for (let attempt = 0; attempt < 2 && sum < 1e-250; attempt++) {
      sum = 0
      for (let at = values; at < end; at += 8) {
        if (attempt > 0) store<f64>(at, load<f64>(at) * 1e200)
        const value = load<f64>(at)
        if (!isNaN(value)) sum += value * value
      }
    }
    const length = sqrt(sum)
    if (length > 0) for (let at = values; at < end; at += 8) store<f64>(at, load<f64>(at) / length)
  }
}

/** May write 4 bytes past the last row. */
export function narrowRows(values: u32, rowCount: u32, width: u32, rules: u32, out: u32): void {
  const pairCount = (width + 1) >> 1
  const tolerance = f64x2.splat(1.0 / 1048576)
  const infinity = f64x2.splat(Infinity)
  for (let row: u32 = 0; row < rowCount; row += TILE_ROW_COUNT) {
    const end = values + min(rowCount, row + TILE_ROW_COUNT) * pairCount * 16
    // Backwards, because the spare lane of an odd width lands on the next row's first cell.
    for (let pair = <i32>pairCount - 1; pair >= 0; pair--) {
      const rule = rules + pair * RULE_BYTES
      const offset = v128.load(rule, 48)
      const scale = v128.load(rule, 64)
      const inverse = v128.load(rule, 80)
      let isLost = v128.load(rule, 96)
      let overflows = v128.load(rule, 112)
      let cell = out + row * width * 4 + pair * 8
      let at = values + (row * pairCount + pair) * 16
      // With no offset and no scale, a loss that is known already leaves nothing to look for.
      if (i64x2.all_true(v128.and(isLost, v128.and(f64x2.eq(offset, f64x2.splat(0)), f64x2.eq(scale, inverse))))) {
        for (; at < end; at += pairCount * 16, cell += width * 4) {
          v128.store64_lane(cell, f32x4.demote_f64x2_zero(v128.load(at)), 0)
        }
      }
      for (; at < end; at += pairCount * 16, cell += width * 4) {
        const wide = v128.load(at)
        const narrow = f32x4.demote_f64x2_zero(f64x2.mul(f64x2.sub(wide, offset), scale))
        v128.store64_lane(cell, narrow, 0)
        const error = f64x2.abs(f64x2.sub(f64x2.add(f64x2.mul(f64x2.promote_low_f32x4(narrow), inverse), offset), wide))
        isLost = v128.or(isLost, f64x2.gt(error, f64x2.mul(f64x2.abs(wide), tolerance)))
        overflows = v128.or(overflows, f64x2.eq(error, infinity))
      }
      v128.store(rule, isLost, 96)
      v128.store(rule, overflows, 112)
    }
  }
}

/** Updates, for each four slots, f32x4 minima, f32x4 maxima and u32x4 NaN counts. Lanes past the width hold nonsense. */
export function summarizeRows(cells: u32, rowCount: u32, width: u32, summaries: u32): void {
  const end = cells + rowCount * width * 4
  for (let slot: u32 = 0; slot < width; slot += 4, summaries += 48) {
    let lowest = v128.load(summaries)
    let highest = v128.load(summaries, 16)
    let missing = v128.load(summaries, 32)
    for (let at = cells + slot * 4; at < end; at += width * 4) {
      const four = v128.load(at)
      lowest = f32x4.pmin(lowest, four)
      highest = f32x4.pmax(highest, four)
      missing = i32x4.sub(missing, f32x4.ne(four, four))
    }
    v128.store(summaries, lowest)
    v128.store(summaries, highest, 16)
    v128.store(summaries, missing, 32)
  }
}
