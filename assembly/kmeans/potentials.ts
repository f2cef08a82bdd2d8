import {toIntegers} from '../nearest/moments'
import {
  factors,
  loadScaled,
  pointBytes,
  points,
  TILE_ROWS,
  tileDistances,
  transposePoints,
  weightOf,
} from '../nearest/rows'

const distances = memory.data(128, 16)
const weights = memory.data(32, 16)
const tileCosts = memory.data(32, 16)
const tileMarks = memory.data(32, 16)

function addCosts(sums: usize, low: v128, high: v128, scale: f32): void {
  const lows = f32x4.mul(low, f32x4.splat(scale))
  const highs = f32x4.mul(high, f32x4.splat(scale))
  let total = i64x2.add(toIntegers(lows), toIntegers(v128.shuffle<f64>(lows, lows, 1, 1)))
  total = i64x2.add(total, i64x2.add(toIntegers(highs), toIntegers(v128.shuffle<f64>(highs, highs, 1, 1))))
  v128.store(sums, i64x2.add(v128.load(sums), total))
}

/**
 * Adds into i64[1 + trialCount][2] the whole costs as they are, then with each trial as one more centroid. Unless `marks`
 * is 0, it gets a byte for each row, with a bit for each trial that would lower its cost.
 */
export function potentials(
  start: usize,
  end: usize,
  trials: usize,
  trialCount: usize,
  costs: usize,
  scale: f32,
  sums: usize,
  marks: usize,
): void {
  for (let first = start; first < end; first += TILE_ROWS) {
    for (let index: usize = 0; index < TILE_ROWS; index++) {
      const row = first + index
      store<f32>(tileCosts + index * 4, row < end ? load<f32>(costs + row * 4) : 0)
      if (trialCount == 0 || row >= end) continue
      store<f32>(weights + index * 4, weightOf(row))
      loadScaled(row, factors, points + index * pointBytes)
    }
    const low = v128.load(tileCosts)
    const high = v128.load(tileCosts, 16)
    addCosts(sums, low, high, scale)
    if (trialCount > 0) transposePoints()
    let lowMarks = i32x4.splat(0)
    let highMarks = lowMarks
    for (let trial: usize = 0; trial < trialCount; trial++) {
      if (trial % 4 == 0) tileDistances(trials + trial * pointBytes, distances)
      const own = distances + (trial % 4) * 32
      const lowTried = f32x4.mul(v128.load(own), v128.load(weights))
      const highTried = f32x4.mul(v128.load(own, 16), v128.load(weights, 16))
      addCosts(sums + 16 + trial * 16, f32x4.pmin(low, lowTried), f32x4.pmin(high, highTried), scale)
      const mark = i32x4.splat(1 << i32(trial))
      lowMarks = v128.or(lowMarks, v128.and(f32x4.lt(lowTried, low), mark))
      highMarks = v128.or(highMarks, v128.and(f32x4.lt(highTried, high), mark))
    }
    if (marks == 0) continue
    v128.store(tileMarks, lowMarks)
    v128.store(tileMarks, highMarks, 16)
    for (let index: usize = 0; index < TILE_ROWS && first + index < end; index++)
      store<u8>(marks + first + index, load<u32>(tileMarks + index * 4))
  }
}
