// gpumine's own row kernels, for passes that run too seldom to need tuning.
import classRowsSource from '../../../shaders/sweep/class-rows.wgsl'
import clusterSpreadsSource from '../../../shaders/sweep/cluster-spreads.wgsl'
import type {JobRow} from './types.ts'

function classRows({count, label}: JobRow): void {
  count.rows(label())
}

/** The position of the centroid nearest to a point, among f32[k][point.length]. Ties go to the lower. */
export function nearestTo(
  point: ArrayLike<number>,
  centroids: ArrayLike<number>,
  k = centroids.length / point.length,
): number {
  let nearest = 0
  for (let start = 0, least = Infinity; start < k * point.length; start += point.length) {
    let squares = 0
    for (let column = 0; column < point.length && squares < least; column++) {
      const difference = point[column] - centroids[start + column]
      squares += difference * difference
    }
    if (squares >= least) continue
    nearest = start / point.length
    least = squares
  }
  return nearest
}

let point = new Float64Array()

function clusterSpreads({columnCount, cell, model, add}: JobRow): void {
  if (point.length !== columnCount) point = new Float64Array(columnCount)
  for (let column = 0; column < columnCount; column++) point[column] = cell(column)
  const nearest = nearestTo(point, model.centroids, model.shape[0])
  let squares = 0
  for (let column = 0; column < columnCount; column++) {
    squares += (point[column] - model.means[nearest * columnCount + column]) ** 2
  }
  add.distances(nearest, Math.sqrt(squares))
  add.squares(squares)
}

export const BUILT_IN_KERNELS = {
  classRows: {wgsl: classRowsSource, row: classRows},
  clusterSpreads: {wgsl: clusterSpreadsSource, row: clusterSpreads},
}

export type BuiltInKernelName = keyof typeof BUILT_IN_KERNELS
