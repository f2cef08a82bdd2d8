import {type Totals, totalAsNumber} from '../fixed-point.ts'
import type {Geometry} from './geometry.ts'
import {type Space, totalsPerCluster, UNIT_SCALE} from './space.ts'

export function clusterSizes(space: Space, totals: Totals, k: number): number[] {
  const stride = totalsPerCluster(space)
  return Array.from({length: k}, (_, cluster) => totalAsNumber(totals, cluster * stride + space.slots.length))
}

/** In a kernel's units. Without weights, these are the sizes. */
export function clusterWeights(space: Space, totals: Totals, k: number): number[] {
  if (space.weightSlot < 0) return clusterSizes(space, totals, k)
  const stride = totalsPerCluster(space)
  return Array.from({length: k}, (_, cluster) => totalAsNumber(totals, (cluster + 1) * stride - 1) / UNIT_SCALE)
}

/** Gives each centroid the length 1. One of length 0 stays. */
export function normalize(centroids: Float64Array, featureCount: number): Float64Array {
  for (let start = 0; start < centroids.length; start += featureCount) {
    const centroid = centroids.subarray(start, start + featureCount)
    const length = Math.sqrt(centroid.reduce((sum, value) => sum + value * value, 0)) || 1
    for (let feature = 0; feature < featureCount; feature++) centroid[feature] /= length
  }
  return centroids
}

/**
 * Moves each centroid (in stored units) and its point to its cluster's mean, and returns the points' summed squared shift.
 * A cluster with no weight stays. This works in place, because fresh memory for a large model costs more than a pass.
 */
export function moveToMeans(geometry: Geometry, totals: Totals, centroids: Float64Array, points: Float32Array): number {
  const {space, features} = geometry
  const {factors} = space
  const [featureCount, stride] = [factors.length, totalsPerCluster(space)]
  const weights = clusterWeights(space, totals, centroids.length / featureCount)
  const quanta = Float64Array.from(space.sumScales, (scale) => 1 / scale)
  let shift = 0
  for (let cluster = 0; cluster < weights.length; cluster++) {
    if (weights[cluster] === 0) continue
    const [first, start] = [cluster * stride, cluster * featureCount]
    const divisor = features.metric === 'cosine' ? lengthOfSum(totals, first, quanta) || 1 : weights[cluster]
    for (let feature = 0; feature < featureCount; feature++) {
      const mean = (totalAsNumber(totals, first + feature) * quanta[feature]) / divisor
      const step = (mean - centroids[start + feature]) * factors[feature]
      shift += step * step
      centroids[start + feature] = mean
      points[start + feature] = Math.fround(mean) * factors[feature]
    }
  }
  return shift
}

function lengthOfSum(totals: Totals, first: number, quanta: Float64Array): number {
  return Math.sqrt(quanta.reduce((sum, quantum, feature) => sum + (totalAsNumber(totals, first + feature) * quantum) ** 2, 0))
}
