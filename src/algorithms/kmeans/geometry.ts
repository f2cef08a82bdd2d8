import type {Dataset} from '../../core/fleet.ts'
import {sumOf} from '../../core/numbers.ts'
import type {Narrowing} from '../../core/table.ts'
import {exponentAbove, VALUE_BITS} from '../../primitives/fixed-point.ts'
import {measureMoments, weightFactorOf} from '../../primitives/moments/moments.ts'
import {createSpace, powerOfTwo, type Space} from '../../primitives/nearest/space.ts'
import {extentOf, narrowingOf} from '../../primitives/stored-values.ts'
import {flattened, nested} from './matrices.ts'
import type {Metric} from './types.ts'

/** Which slots of a loaded dataset to cluster, and how. They hold numbers, with no missing cell. */
export interface Features {
  names: string[]
  slots: number[]
  weightSlot?: number
  standardize: boolean
  /** For `cosine`, the rows were normalised as they were loaded. */
  metric: Metric
}

/** All that follows from the rows and the features, whatever k is. */
export interface Geometry {
  features: Features
  space: Space
  narrowing: Narrowing[]
  /** A distance between points, times this, is in the file's units, or in standardized ones. */
  unit: number
  /** A kernel's weight, times this, is the user's. */
  weightUnit: number
  /** Of points, by feature. */
  variances: number[]
  /** No two points within the data's range are farther apart, squared. */
  maxDistance: number
}

export async function measureGeometry(dataset: Dataset, features: Features): Promise<Geometry> {
  const {slots, weightSlot = -1, standardize} = features
  const narrowing = slots.map((slot) => narrowingOf(dataset, slot))
  const extents = slots.map((slot) => extentOf(dataset, slot))
  // As in scikit-learn, weights count in standardizing but not in the tolerance.
  const {variances} = await measureMoments(dataset, slots, standardize ? {weightSlot, meanRatio: 1} : {meanRatio: 16})

  // A power of two brings the points within ±1, where their squares neither overflow nor vanish.
  const stretches = variances.map((variance, feature) =>
    standardize ? (variance > 0 ? 1 / Math.sqrt(variance) : 0) : 1 / narrowing[feature].scale,
  )
  const reach = extents.reduce((most, extent, feature) => Math.max(most, extent * stretches[feature]), 0)
  const unit = 2 ** Math.min(126, exponentAbove(reach))
  const factors = Float32Array.from(stretches, (stretch) => Math.min(2 ** 126, stretch / unit))
  const pointVariances = variances.map((variance, feature) => variance * factors[feature] ** 2)

  const weightFactor = weightFactorOf(dataset, weightSlot)
  const sumScales = Float32Array.from(extents, (extent) => powerOfTwo(VALUE_BITS - 1 - exponentAbove(extent)))
  return {
    features,
    space: createSpace({slots: Uint32Array.from(slots), factors, sumScales, weightSlot, weightFactor}),
    narrowing,
    unit,
    weightUnit: weightSlot < 0 ? 1 : 1 / weightFactor / narrowingOf(dataset, weightSlot).scale,
    variances: pointVariances,
    maxDistance: 1.01 * sumOf(extents.map((extent, feature) => (2 * extent * factors[feature]) ** 2)),
  }
}

/** Centroids in the file's units as f64[cluster][feature] in stored units. */
export function toStored(
  {narrowing}: Pick<Geometry, 'narrowing'>,
  centroids: readonly (readonly number[])[],
): Float64Array {
  const stored = flattened(centroids, Float64Array)
  for (let at = 0; at < stored.length; ) {
    for (const {offset, scale} of narrowing) stored[at] = (stored[at++] - offset) * scale
  }
  return stored
}

export function toFileUnits({narrowing}: Geometry, stored: Float64Array): number[][] {
  const centroids = nested(stored, narrowing.length)
  for (const centroid of centroids) {
    for (let at = 0; at < centroid.length; at++)
      centroid[at] = centroid[at] / narrowing[at].scale + narrowing[at].offset
  }
  return centroids
}
