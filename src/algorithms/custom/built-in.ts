// gpumine's own row kernels, for passes that run too seldom to need tuning.
import classRowsSource from '../../../shaders/custom-class-rows.wgsl'
import clusterSpreadsSource from '../../../shaders/custom-cluster-spreads.wgsl'
import type {JobRow} from './types.ts'

function classRows({count, label}: JobRow): void {
  count.rows(label())
}

let cells = new Float64Array()

function clusterSpreads({columnCount, cell, model, add, count}: JobRow): void {
  if (cells.length !== columnCount) cells = new Float64Array(columnCount)
  for (let column = 0; column < columnCount; column++) cells[column] = cell(column)
  const {centroids} = model
  let [nearest, least] = [0, Infinity]
  for (let start = 0; start < centroids.length; start += columnCount) {
    let squares = 0
    for (let column = 0; column < columnCount && squares < least; column++) {
      const difference = cells[column] - centroids[start + column]
      squares += difference * difference
    }
    if (squares >= least) continue
    nearest = start / columnCount
    least = squares
  }
  add.distances(nearest, Math.sqrt(least))
  count.rows(nearest)
}

export const BUILT_IN_KERNELS = {
  classRows: {wgsl: classRowsSource, row: classRows},
  clusterSpreads: {wgsl: clusterSpreadsSource, row: clusterSpreads},
}

export type BuiltInKernelName = keyof typeof BUILT_IN_KERNELS
