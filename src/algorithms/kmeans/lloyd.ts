import type {Dataset} from '../../core/fleet.ts'
import {sumOf} from '../../core/numbers.ts'
import {createTotals, TOTAL_WORDS} from '../../primitives/fixed-point.ts'
import type {Geometry} from './geometry.ts'
import {farthestPass, totalsPerCluster} from './kernels.ts'
import {Clusters} from './means.ts'
import {Potentials} from './potential.ts'
import {addToCluster} from './reference.ts'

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

/** Each empty cluster takes one of the rows that are farthest from their centroids. */
async function refill(dataset: Dataset, {space}: Geometry, clusters: Clusters): Promise<void> {
  const weights = clusters.weights()
  if (!weights.includes(0)) return
  const empties = weights.flatMap((weight, cluster) => (weight === 0 ? [cluster] : []))
  const {rows} = await dataset.pass(farthestPass, {space, centroids: clusters.points, count: empties.length})
  for (const [index, row] of rows.entries()) {
    const totals = createTotals(2 * totalsPerCluster(space))
    addToCluster(space, totals, {...row, cluster: 0}, -1)
    addToCluster(space, totals, {...row, cluster: 1}, 1)
    clusters.addUntilNextStep({clusters: Uint32Array.of(row.cluster, empties[index]), totals, wordCount: TOTAL_WORDS})
  }
}

/**
 * Lloyd's algorithm. Sums are exact, so when no row moves the shift is exactly 0, and the shift alone decides when to stop.
 * `afterIteration` is told how many rows a filter left to a run-off. It is not called after the last iteration.
 */
export async function descend(
  dataset: Dataset,
  geometry: Geometry,
  start: Descent,
  {maxIterations, tolerance}: Stopping,
  afterIteration: (descent: Descent, runOffCount: number) => Promise<void> | void,
): Promise<Solution> {
  const {space, unit, weightUnit, variances} = geometry
  const meanVariance = sumOf(variances) / variances.length
  const shifts = [...start.shifts]
  const clusters = new Clusters(space, geometry.features.metric, start.centroids)
  const centroids = clusters.stored
  let converged = false
  while (!converged && shifts.length < maxIterations) {
    const runOffCount = await clusters.assign(dataset)
    await refill(dataset, geometry, clusters)
    const shift = clusters.moveToMeans()
    shifts.push(shift * unit ** 2)
    converged = shift <= tolerance * meanVariance
    if (!converged && shifts.length < maxIterations) await afterIteration({centroids, shifts}, runOffCount)
  }

  // The sizes and the inertia are those of the final centroids. Workers that have these assignments do not repeat them.
  await clusters.assign(dataset)
  const {total, scale} = await new Potentials(dataset, geometry).of(clusters.points)
  const inertia = (total / scale) * unit ** 2 * weightUnit
  return {centroids: centroids.slice(), shifts, converged, sizes: clusters.sizes(), inertia}
}
