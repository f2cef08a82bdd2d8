// The combiner's update of k-means centroids. At a thousand centroids, plain JavaScript would take longer than the pass.

/** A 96-bit total, to within f64's rounding. */
function totalAt(address: usize): f64 {
  return f64(load<i64>(address, 4)) * 4294967296.0 + f64(load<u32>(address))
}

/**
 * Moves each centroid (f64, in stored units) and its point (f32) to its cluster's mean, or with `isSpherical` to that
 * direction. Returns the points' summed squared shift. A cluster with no weight stays.
 * `features` holds two f64 for each: the value of one unit of its sums, and its factor.
 */
export function moveToMeans(
  k: usize,
  featureCount: usize,
  totalStride: usize,
  weightQuantum: f64,
  isSpherical: bool,
  features: usize,
  totals: usize,
  centroids: usize,
  points: usize,
): f64 {
  let shift: f64 = 0
  for (let cluster: usize = 0; cluster < k; cluster++) {
    const sums = totals + cluster * totalStride * 12
    let divisor = totalAt(sums + (totalStride - 1) * 12) * weightQuantum
    if (divisor == 0) continue
    if (isSpherical) {
      let squares: f64 = 0
      for (let feature: usize = 0; feature < featureCount; feature++) {
        const sum = totalAt(sums + feature * 12) * load<f64>(features + feature * 16)
        squares += sum * sum
      }
      if (squares > 0) divisor = sqrt<f64>(squares)
    }
    for (let feature: usize = 0, at = cluster * featureCount; feature < featureCount; feature++, at++) {
      const factor = load<f64>(features + feature * 16, 8)
      const mean = (totalAt(sums + feature * 12) * load<f64>(features + feature * 16)) / divisor
      const step = (mean - load<f64>(centroids + at * 8)) * factor
      shift += step * step
      store<f64>(centroids + at * 8, mean)
      store<f32>(points + at * 4, f32(mean) * f32(factor))
    }
  }
  return shift
}
