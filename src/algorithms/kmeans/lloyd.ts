import type {Dataset} from '../../core/fleet.ts'
import {sumOf} from '../../core/numbers.ts'
import {createTotals, TOTAL_WORDS} from '../../primitives/fixed-point.ts'
import type {Space} from '../../primitives/nearest/space.ts'
import {type Refill, startAt} from './clusters.ts'
import type {Geometry} from './geometry.ts'
import {farthestPass, totalsPerCluster} from './kernels.ts'
import {Potentials} from './potential.ts'
import {addToCluster} from './reference.ts'
import {withClusters} from './resident.ts'

/** One start on its way: all that a checkpoint needs. */
export interface Descent {
  /** f64[cluster][feature], in stored units. */
  centroids: Float64Array
  /** The centroids' summed squared shift in each iteration so far, in the units of the inertia. */
  shifts: number[]
}

export interface Solution extends Descent {
  converged: boolean
  sizes: number[]
  inertia: number
}

export interface Stopping {
  maxIterations: number
  tolerance: number
}

/** What a fit tells after an iteration. */
export interface Iteration {
  count: number
  isLast: boolean
  /** Rows that a filter left to a run-off. */
  runOffCount: number
  /** It may cost a read from the device. */
  descent(this: void): Promise<Descent>
}

/** Each empty cluster takes one of the rows that are farthest from their centroids. */
const refilling =
  (dataset: Dataset, space: Space): Refill =>
  async (weights, centroids, areResident) => {
    const empties = weights.flatMap((weight, cluster) => (weight === 0 ? [cluster] : []))
    const {rows} = await dataset.pass(farthestPass, {space, centroids, count: empties.length, areResident})
    return rows.map((row, index) => {
      const totals = createTotals(2 * totalsPerCluster(space))
      addToCluster(space, totals, {...row, cluster: 0}, -1)
      addToCluster(space, totals, {...row, cluster: 1}, 1)
      return {clusters: Uint32Array.of(row.cluster, empties[index]), totals, wordCount: TOTAL_WORDS}
    })
  }

/** Lloyd's algorithm. Sums are exact, so when no row moves the shift is exactly 0, and the shift alone decides when to stop. */
export function descend(
  dataset: Dataset,
  geometry: Geometry,
  start: Descent,
  {maxIterations, tolerance}: Stopping,
  afterIteration: (iteration: Iteration) => Promise<void> | void,
): Promise<Solution> {
  const {space, unit, weightUnit, variances} = geometry
  const meanVariance = sumOf(variances) / variances.length
  return withClusters(dataset, geometry, startAt(space, start.centroids), async (clusters) => {
    const shifts = [...start.shifts]
    const descent = async (): Promise<Descent> => ({centroids: await clusters.centroids(), shifts})
    let converged = false
    while (!converged && shifts.length < maxIterations) {
      const {shift, runOffCount} = await clusters.step(refilling(dataset, space))
      shifts.push(shift * unit ** 2)
      converged = shift <= tolerance * meanVariance
      const isLast = converged || shifts.length >= maxIterations
      await afterIteration({count: shifts.length, isLast, runOffCount, descent})
    }

    // The sizes and the inertia are those of the final centroids. Workers that have these assignments do not repeat them.
    const {centroids, points, sizes} = await clusters.finish()
    const {total, scale} = await new Potentials(dataset, geometry).of(points)
    return {centroids, shifts, converged, sizes, inertia: (total / scale) * unit ** 2 * weightUnit}
  })
}
