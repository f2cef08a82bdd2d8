// The combiner's update of k-means centroids. At a thousand centroids, plain JavaScript would take longer than the pass.

/** Two neighbouring 96-bit totals, to within f64's rounding. */
function twoTotals(address: usize): v128 {
  const left = v128.load(address)
  const right = v128.load(address, 12)
  const word = f64x2.splat(4294967296)
  const high = f64x2.convert_low_i32x4_s(v128.shuffle<i32>(left, right, 2, 6, 3, 7))
  const middle = f64x2.convert_low_i32x4_u(v128.shuffle<i32>(left, right, 1, 5, 1, 5))
  const low = f64x2.convert_low_i32x4_u(v128.shuffle<i32>(left, right, 0, 4, 1, 5))
  return f64x2.add(f64x2.mul(f64x2.add(f64x2.mul(high, word), middle), word), low)
}

/** Adds `count` totals of two or three words, or with `negates` takes them away. */
export function addTotals(target: usize, source: usize, count: usize, wordCount: usize, negates: bool): void {
  const flip: u64 = negates ? u64.MAX_VALUE : 0
  for (const end = source + count * wordCount * 4; source < end; source += wordCount * 4, target += 12) {
    // a − b is the complement of (the complement of a) + b.
    const added = load<u64>(source)
    const addedHigh = wordCount == 3 ? load<u32>(source, 8) : u32(i64(added) >> 63)
    const low = (load<u64>(target) ^ flip) + added
    const high = (load<u32>(target, 8) ^ u32(flip)) + addedHigh + u32(low < added)
    store<u64>(target, low ^ flip)
    store<u32>(target, high ^ u32(flip), 8)
  }
}

/**
 * Moves each centroid (f64, in stored units) and its point (f32) to its cluster's mean, or with `isSpherical` to that
 * direction. Returns the points' summed squared shift. A cluster with no weight stays, as does one whose byte
 * in `changed` is 0.
 * With `sumsByCluster` the shift is added up as a device does it.
 * `features` holds four f64 for each pair: the values of one unit of their sums, then their factors. Padding is 0.
 */
export function moveToMeans(
  k: usize,
  featureCount: usize,
  totalStride: usize,
  weightQuantum: f64,
  isSpherical: bool,
  sumsByCluster: bool,
  features: usize,
  totals: usize,
  centroids: usize,
  points: usize,
  changed: usize,
): f64 {
  let shifts = f64x2.splat(0)
  let shift: f64 = 0
  for (let cluster: usize = 0; cluster < k; cluster++) {
    const sums = totals + cluster * totalStride * 12
    let divisor = f64x2.extract_lane(twoTotals(sums + (totalStride - 1) * 12), 0) * weightQuantum
    if (divisor == 0 || load<u8>(changed + cluster) == 0) continue
    if (isSpherical) {
      let pairs = f64x2.splat(0)
      for (let feature: usize = 0; feature < featureCount; feature += 2) {
        const values = f64x2.mul(twoTotals(sums + feature * 12), v128.load(features + feature * 16))
        pairs = f64x2.add(pairs, f64x2.mul(values, values))
      }
      const squares = f64x2.extract_lane(pairs, 0) + f64x2.extract_lane(pairs, 1)
      if (squares > 0) divisor = sqrt<f64>(squares)
    }
    const divisors = f64x2.splat(divisor)
    for (let feature: usize = 0, at = cluster * featureCount; feature < featureCount; feature += 2, at += 2) {
      const factors = v128.load(features + feature * 16, 16)
      const means = f64x2.div(f64x2.mul(twoTotals(sums + feature * 12), v128.load(features + feature * 16)), divisors)
      const steps = f64x2.mul(f64x2.sub(means, v128.load(centroids + at * 8)), factors)
      // A factor of 0 may meet an infinite start.
      shifts = f64x2.add(shifts, v128.and(f64x2.mul(steps, steps), f64x2.eq(steps, steps)))
      const moved = f32x4.mul(f32x4.demote_f64x2_zero(means), f32x4.demote_f64x2_zero(factors))
      if (feature + 1 < featureCount) {
        v128.store(centroids + at * 8, means)
        v128.store64_lane(points + at * 4, moved, 0)
      } else {
        v128.store64_lane(centroids + at * 8, means, 0)
        v128.store32_lane(points + at * 4, moved, 0)
      }
    }
    if (!sumsByCluster) continue
    shift += f64x2.extract_lane(shifts, 0) + f64x2.extract_lane(shifts, 1)
    shifts = f64x2.splat(0)
  }
  return shift + (f64x2.extract_lane(shifts, 0) + f64x2.extract_lane(shifts, 1))
}
