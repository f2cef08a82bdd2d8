import {addFour, UNIT_SCALE} from '../nearest/moments'
import {isWeighted, loadScaled, pointBytes, points, weightOf} from '../nearest/rows'

/** Adds the point at `points` to one cluster's sums, times a weight whose sign says whether it comes or goes. */
function addToCluster(sums: usize, weight: f32, count: i64): void {
  const weights = f32x4.splat(weight)
  for (let at: usize = 0; at < pointBytes; at += 16) addFour(sums + 2 * at, f32x4.mul(v128.load(points + at), weights))
  const tail = sums + 2 * pointBytes
  store<i64>(tail, load<i64>(tail) + count)
  if (isWeighted) store<i64>(tail, load<i64>(tail, 8) + i64(nearest<f32>(weight * UNIT_SCALE)), 8)
}

/**
 * Brings the sums up to date with the assignments, and returns how many rows moved. `summed` holds one more than the
 * cluster that a row is counted in, or 0. A cluster's sums are i64: one for each padded feature, the count, the weight.
 */
export function sumMoves(start: usize, end: usize, scales: usize, assignments: usize, summed: usize, sums: usize): i32 {
  const stride = pointBytes * 2 + 16
  let movedCount = 0
  for (let row = start; row < end; row++) {
    const cluster = usize(load<u32>(assignments + row * 4))
    const before = usize(load<u32>(summed + row * 4))
    if (before == cluster + 1) continue
    store<u32>(summed + row * 4, cluster + 1)
    loadScaled(row, scales, points)
    const weight = weightOf(row)
    addToCluster(sums + cluster * stride, weight, 1)
    if (before > 0) addToCluster(sums + (before - 1) * stride, -weight, -1)
    movedCount++
  }
  return movedCount
}
