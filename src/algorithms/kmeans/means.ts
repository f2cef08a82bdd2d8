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

/** The clusters' means in stored units. A cluster with no weight keeps its centroid. */
export function clusterMeans({space, features}: Geometry, totals: Totals, centroids: Float64Array): Float64Array {
  const {sumScales} = space
  const [featureCount, stride] = [sumScales.length, totalsPerCluster(space)]
  const weights = clusterWeights(space, totals, centroids.length / featureCount)
  const means = centroids.slice()
  for (let cluster = 0; cluster < weights.length; cluster++) {
    const weight = weights[cluster]
    if (weight === 0) continue
    for (let feature = 0; feature < featureCount; feature++) {
      const sum = totalAsNumber(totals, cluster * stride + feature)
      means[cluster * featureCount + feature] = sum / (weight * sumScales[feature])
    }
  }
  return features.metric === 'cosine' ? normalize(means, featureCount) : means
}
