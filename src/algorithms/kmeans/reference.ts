// The k-means kernels in plain code. A GPU fuses each multiply with its add, so its last bit may differ.
import {addToTotal, createTotals, roundToEven, type Totals} from '../../primitives/fixed-point.ts'
import {MOMENT_COUNT} from './kernels.ts'
import {type Space, totalsPerCluster, UNIT_SCALE} from './space.ts'

const {fround} = Math

/** One stored row: all of its slots. */
export type StoredRow = Float32Array

export const valuesOf = ({slots}: Space, row: StoredRow): Float32Array => Float32Array.from(slots, (slot) => row[slot])

export const weightOf = ({weightSlot, weightFactor}: Space, row: StoredRow): number =>
  weightSlot < 0 ? 1 : fround(row[weightSlot] * weightFactor)

/** The shared function: differences in column order, summed in f32. */
function squaredDistance({slots, factors}: Space, row: StoredRow, centroid: Float32Array): number {
  let sum = 0
  for (const [feature, slot] of slots.entries()) {
    const difference = fround(fround(row[slot] * factors[feature]) - centroid[feature])
    sum = fround(sum + fround(difference * difference))
  }
  return sum
}

/** Ties go to the lower index. */
export function nearestCentroid(
  space: Space,
  row: StoredRow,
  centroids: Float32Array,
): {cluster: number; distance: number} {
  const featureCount = space.slots.length
  let nearest = {cluster: 0, distance: Infinity}
  for (let cluster = 0; cluster * featureCount < centroids.length; cluster++) {
    const distance = squaredDistance(space, row, centroids.subarray(cluster * featureCount))
    if (distance < nearest.distance) nearest = {cluster, distance}
  }
  return nearest
}

export const costOf = (space: Space, row: StoredRow, centroids: Float32Array): number =>
  fround(weightOf(space, row) * (centroids.length > 0 ? nearestCentroid(space, row, centroids).distance : 1))

/** Adds a row to a cluster's totals, or with a `sign` of −1 takes it out. */
export function addToCluster(
  space: Space,
  totals: Totals,
  {cluster, values, weight}: {cluster: number; values: Float32Array; weight: number},
  sign: 1 | -1,
): void {
  const first = cluster * totalsPerCluster(space)
  for (const [feature, value] of values.entries()) {
    addToTotal(totals, first + feature, sign * roundToEven(fround(value * space.sumScales[feature] * weight)))
  }
  addToTotal(totals, first + values.length, sign)
  if (space.weightSlot >= 0) addToTotal(totals, first + values.length + 1, sign * roundToEven(weight * UNIT_SCALE))
}

export function sumClusters(space: Space, rows: StoredRow[], clusters: ArrayLike<number>, k: number): Totals {
  const totals = createTotals(k * totalsPerCluster(space))
  for (const [index, row] of rows.entries()) {
    addToCluster(
      space,
      totals,
      {cluster: clusters[index], values: valuesOf(space, row), weight: weightOf(space, row)},
      1,
    )
  }
  return totals
}

export function sumMoments(space: Space, rows: StoredRow[], centres: Float32Array): Totals {
  const totals = createTotals(MOMENT_COUNT * centres.length)
  for (const row of rows) {
    const weight = weightOf(space, row)
    for (const [feature, stored] of valuesOf(space, row).entries()) {
      if (Number.isNaN(stored)) continue
      const value = fround(fround(stored * space.factors[feature]) - centres[feature])
      const weighted = fround(value * weight)
      for (const [moment, term] of [weighted, fround(weighted * value), weight].entries()) {
        addToTotal(totals, MOMENT_COUNT * feature + moment, roundToEven(term * UNIT_SCALE))
      }
    }
  }
  return totals
}
