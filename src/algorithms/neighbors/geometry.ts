// From stored rows to the points that are compared, and from their scores back to distances.
import type {Dataset} from '../../core/fleet.ts'
import {exponentAbove} from '../../primitives/fixed-point.ts'
import {measureMoments} from '../../primitives/moments/moments.ts'
import {plainSpace, powerOfTwo, type Space} from '../../primitives/nearest/space.ts'
import {NO_LIMIT} from '../../primitives/neighbors/passes.ts'
import {extentOf, narrowingOf} from '../../primitives/stored-values.ts'
import type {Metric} from './types.ts'

/** The largest coordinate gets about this size, which leaves most of f32's range to small differences. */
const COORDINATE_BITS = 40

export interface Geometry {
  space: Space
  metric: Metric
  /** A coordinate of a point, times this, is in the file's units or in standardized ones. */
  unit: number
}

/** `slots` are the rows' features. The queries' are their first slots, narrowed in the same way. */
export async function measureGeometry(
  rows: Dataset,
  slots: number[],
  {metric, standardize}: {metric: Metric; standardize: boolean},
  queries?: Dataset,
): Promise<Geometry> {
  const variances = standardize ? (await measureMoments(rows, slots, {meanRatio: 1})).variances : undefined
  const storedUnits = slots.map((slot, feature) => {
    if (!variances) return 1 / narrowingOf(rows, slot).scale
    return variances[feature] > 0 ? 1 / Math.sqrt(variances[feature]) : 0
  })
  const extents = slots.map((slot, feature) => Math.max(extentOf(rows, slot), queries ? extentOf(queries, feature) : 0))
  const largest = extents.reduce((most, extent, feature) => Math.max(most, extent * storedUnits[feature]), 0)
  const largestUnit = storedUnits.reduce((most, unit) => Math.max(most, unit), Number.MIN_VALUE)
  const unitBits = exponentAbove(largestUnit)
  const scale = powerOfTwo(COORDINATE_BITS - exponentAbove(largest) + unitBits) * 2 ** -unitBits
  const factors = Float32Array.from(storedUnits, (unit) => (largest > 0 ? unit * scale : 0))
  return {space: plainSpace(factors, Uint32Array.from(slots)), metric, unit: largest > 0 ? 1 / scale : 1}
}

export function distanceOf({metric, unit}: Geometry, score: number): number {
  if (metric === 'euclidean') return Math.sqrt(score) * unit
  return score * unit * (metric === 'cosine' ? unit / 2 : unit)
}

/** The score of this distance. */
export function limitOf({metric, unit}: Geometry, within = Infinity): number {
  const score = metric === 'euclidean' ? (within / unit) ** 2 : (within / unit / unit) * (metric === 'cosine' ? 2 : 1)
  return Math.max(-NO_LIMIT / 2, Math.min(NO_LIMIT, Math.fround(score)))
}
