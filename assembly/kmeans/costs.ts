// Each row's cost, for seeding and the inertia.
import {
  factors,
  featureCount,
  loadScaled,
  pointBytes,
  points,
  TILE_ROWS,
  tile,
  tileDistances,
  transposePoints,
  weightOf,
} from './rows'
import {toIntegers} from './sums'

const distances = memory.data(128, 16)
const weights = memory.data(32, 16)
const tileCosts = memory.data(32, 16)

/** `assignments` is 0 where there is one centroid, and `centroids` is 0 where there is none. */
export function measure(
  start: usize,
  end: usize,
  centroids: usize,
  assignments: usize,
  costs: usize,
  isWeighted: bool,
  keepsLower: bool,
): void {
  for (let first = start; first < end; first += TILE_ROWS) {
    const count = min<usize>(TILE_ROWS, end - first)
    if (centroids != 0) ownDistances(first, count, centroids, assignments)
    for (let index: usize = 0; index < count; index++) {
      let cost: f32 = centroids == 0 ? 1 : load<f32>(distances + index * 4)
      if (isWeighted) cost *= weightOf(first + index)
      const place = costs + (first + index) * 4
      if (!keepsLower || cost < load<f32>(place)) store<f32>(place, cost)
    }
  }
}

function ownDistances(first: usize, count: usize, centroids: usize, assignments: usize): void {
  for (let index: usize = 0; index < count; index++) {
    const point = points + index * pointBytes
    const centroid =
      centroids + (assignments == 0 ? 0 : usize(load<u32>(assignments + (first + index) * 4)) * pointBytes)
    loadScaled(first + index, factors, point)
    for (let at: usize = 0; at < pointBytes; at += 16) {
      v128.store(point + at, f32x4.sub(v128.load(point + at), v128.load(centroid + at)))
    }
  }
  transposePoints()
  let low = f32x4.splat(0)
  let high = low
  for (let at = tile; at < tile + featureCount * 32; at += 32) {
    low = f32x4.add(low, f32x4.mul(v128.load(at), v128.load(at)))
    high = f32x4.add(high, f32x4.mul(v128.load(at, 16), v128.load(at, 16)))
  }
  v128.store(distances, low)
  v128.store(distances, high, 16)
}

function addCosts(sums: usize, low: v128, high: v128, scale: f32): void {
  const lows = f32x4.mul(low, f32x4.splat(scale))
  const highs = f32x4.mul(high, f32x4.splat(scale))
  let total = i64x2.add(toIntegers(lows), toIntegers(v128.shuffle<f64>(lows, lows, 1, 1)))
  total = i64x2.add(total, i64x2.add(toIntegers(highs), toIntegers(v128.shuffle<f64>(highs, highs, 1, 1))))
  v128.store(sums, i64x2.add(v128.load(sums), total))
}

/** Adds into i64[1 + trialCount][2] the whole costs as they are, then with each trial as one more centroid. */
export function potentials(
  start: usize,
  end: usize,
  trials: usize,
  trialCount: usize,
  costs: usize,
  scale: f32,
  sums: usize,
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
    for (let trial: usize = 0; trial < trialCount; trial++) {
      if (trial % 4 == 0) tileDistances(trials + trial * pointBytes, distances)
      const own = distances + (trial % 4) * 32
      addCosts(
        sums + 16 + trial * 16,
        f32x4.pmin(low, f32x4.mul(v128.load(own), v128.load(weights))),
        f32x4.pmin(high, f32x4.mul(v128.load(own, 16), v128.load(weights, 16))),
        scale,
      )
    }
  }
}
