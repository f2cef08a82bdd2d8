// Calinski–Harabasz and Davies–Bouldin over all the rows. As in scikit-learn, they follow from the assignments alone:
// weights do not count, and a cluster's centre is the mean of its rows.
import type {Dataset} from '../../core/fleet.ts'
import {sumOf} from '../../core/numbers.ts'
import {exponentAbove, totalAsNumber, VALUE_BITS} from '../../primitives/fixed-point.ts'
import {createSpace, powerOfTwo} from '../../primitives/nearest/space.ts'
import {startAt} from './clusters.ts'
import type {Geometry} from './geometry.ts'
import {spreadsPass} from './kernels.ts'
import type {Solution} from './lloyd.ts'
import {CombinedClusters} from './means.ts'

/** Null where fewer than two clusters have rows, or no cluster has two. */
export interface SeparationScores {
  /** Variance between the clusters over variance within them. Higher is better. */
  calinskiHarabasz: number | null
  /** The mean overlap of a cluster with the one most like it. Lower is better. */
  daviesBouldin: number | null
}

const squaredDistance = (left: number[], right: number[]): number =>
  left.reduce((sum, value, at) => sum + (value - right[at]) ** 2, 0)

export async function separationScores(
  dataset: Dataset,
  geometry: Geometry,
  {centroids: stored, sizes}: Solution,
): Promise<SeparationScores> {
  const filled = [...sizes.keys()].filter((cluster) => sizes[cluster] > 0)
  const {rowCount} = dataset
  if (filled.length < 2 || filled.length === rowCount) return {calinskiHarabasz: null, daviesBouldin: null}

  const {slots, factors, sumScales, weightSlot} = geometry.space
  const space =
    weightSlot < 0 ? geometry.space : createSpace({slots, factors, sumScales, weightSlot: -1, weightFactor: 1})
  const moving = new CombinedClusters(dataset, space, 'euclidean', startAt(space, stored))
  const centroids = moving.points
  await moving.step()
  const means = await moving.centroids()

  const scaleFor = (bound: number): number => powerOfTwo(VALUE_BITS - 1 - exponentAbove(bound))
  const [distanceScale, squareScale] = [Math.sqrt(geometry.maxDistance), geometry.maxDistance].map(scaleFor)
  const totals = await dataset.pass(spreadsPass, {
    space,
    centroids,
    means: moving.points.value,
    distanceScale,
    squareScale,
  })
  const squares = totalAsNumber(totals, sizes.length) / squareScale

  const clusters = filled.map((cluster) => ({
    size: sizes[cluster],
    radius: totalAsNumber(totals, cluster) / distanceScale / sizes[cluster],
    mean: Array.from(factors, (factor, feature) => means[cluster * factors.length + feature] * factor),
  }))
  const middle = Array.from(
    factors,
    (_, feature) => sumOf(clusters.map(({size, mean}) => size * mean[feature])) / rowCount,
  )
  const between = sumOf(clusters.map(({size, mean}) => size * squaredDistance(mean, middle)))
  const overlaps = clusters.map((own) =>
    clusters.reduce((most, other) => {
      const gap = Math.sqrt(squaredDistance(own.mean, other.mean))
      return gap > 0 ? Math.max(most, (own.radius + other.radius) / gap) : most
    }, 0),
  )
  return {
    // With no variance within the clusters the ratio has no value.
    calinskiHarabasz: squares > 0 ? (between * (rowCount - filled.length)) / (squares * (filled.length - 1)) : null,
    daviesBouldin: sumOf(overlaps) / filled.length,
  }
}
