// The clusters' sums in plain code.
import {addToTotal, createTotals, roundToEven, type Totals} from '../../primitives/fixed-point.ts'
import {type StoredRow, valuesOf, weightOf} from '../../primitives/nearest/reference.ts'
import {type Space, UNIT_SCALE} from '../../primitives/nearest/space.ts'
import {totalsPerCluster} from './kernels.ts'

/** Adds a row to a cluster's totals, or with a `sign` of −1 takes it out. */
export function addToCluster(
  space: Space,
  totals: Totals,
  {cluster, values, weight}: {cluster: number; values: Float32Array; weight: number},
  sign: 1 | -1,
): void {
  const first = cluster * totalsPerCluster(space)
  for (const [feature, value] of values.entries()) {
    addToTotal(totals, first + feature, sign * roundToEven(Math.fround(value * space.sumScales[feature] * weight)))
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
