// Calinski–Harabasz and Davies–Bouldin over all the rows. As in scikit-learn, they follow from the assignments alone:
// weights do not count, and a cluster's centre is the mean of its rows.
import type {Dataset} from '../../core/fleet.ts'
import {sumOf} from '../../core/numbers.ts'
import {createSpace, toPoints} from '../../primitives/nearest/space.ts'
import {planSweep, readSweep} from '../../primitives/sweep/plan-sweep.ts'
import {BUILT_IN_SWEEP} from '../../primitives/sweep/sweep.ts'
import type {Geometry} from './geometry.ts'
import type {Solution} from './lloyd.ts'
import {Clusters} from './means.ts'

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
  const moving = new Clusters(space, 'euclidean', stored)
  const centroids = moving.points.value
  await moving.assign(dataset)
  moving.moveToMeans()
  const means = moving.stored

  const {maxDistance} = geometry
  // With room to spare, neighbouring k share one compiled shader.
  const room = Math.ceil(sizes.length / 32) * 32
  const padded = (points: Float32Array): Float32Array => {
    const all = new Float32Array(room * slots.length)
    all.set(points)
    return all
  }
  const pass = {
    model: {centroids: padded(centroids), means: padded(toPoints(space, means)), shape: [sizes.length]},
    sums: {distances: {bound: Math.sqrt(maxDistance), length: room}, squares: {bound: maxDistance}},
  }
  const columns = Array.from(slots, (slot) => ({slot, offset: 0, scale: 1}))
  const sweep = {
    ...planSweep(pass, columns),
    transform: Float32Array.from([...factors].flatMap((factor) => [0, factor])),
  }
  const {distances, squares} = readSweep(
    sweep,
    await dataset.pass(BUILT_IN_SWEEP, {...sweep, kernel: 'clusterSpreads'}),
  )

  const clusters = filled.map((cluster) => ({
    size: sizes[cluster],
    radius: distances[cluster] / sizes[cluster],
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
    calinskiHarabasz:
      squares[0] > 0 ? (between * (rowCount - filled.length)) / (squares[0] * (filled.length - 1)) : null,
    daviesBouldin: sumOf(overlaps) / filled.length,
  }
}
