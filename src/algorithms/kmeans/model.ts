import {shortestDecimal} from '../../core/numbers.ts'
import type {SmallTable} from '../../formats/writing/table-output.ts'
import {toPoints} from '../../primitives/nearest/space.ts'
import {type Geometry, toFileUnits} from './geometry.ts'
import type {Solution} from './lloyd.ts'
import {type KMeansModel, MODEL_FORMAT, MODEL_VERSION} from './types.ts'

/** How the rows were read, as far as prediction must repeat it. */
export type Reading = Pick<KMeansModel, 'inputColumns' | 'missing' | 'na' | 'fills'>

export function modelOf(geometry: Geometry, {centroids, sizes, inertia}: Solution, reading: Reading): KMeansModel {
  const {features, space, narrowing, unit} = geometry
  const points = toPoints(space, centroids)
  const featureCount = narrowing.length
  return {
    format: MODEL_FORMAT,
    version: MODEL_VERSION,
    metric: features.metric,
    standardize: features.standardize,
    inputColumns: reading.inputColumns,
    columns: features.names,
    missing: reading.missing,
    na: reading.na,
    fills: reading.fills,
    narrowing,
    factors: [...space.factors],
    unit,
    centroids: toFileUnits(geometry, centroids),
    points: sizes.map((_, cluster) => [...points.subarray(cluster * featureCount, (cluster + 1) * featureCount)]),
    sizes,
    inertia,
  }
}

/** The shortest decimal within the rounding of an f32 of this `size`: 5.006 in place of 5.00600000381. */
function shortDecimal(value: number, size: number): number {
  const tolerance = Math.min(0.5, size * 2 ** -24)
  return shortestDecimal(value, (short) => Math.abs(short - value) <= tolerance)
}

/** `cluster,size`, then the columns, with the digits that f32 rows justify. */
export function centroidsTable({columns, centroids, narrowing, sizes}: KMeansModel): SmallTable {
  const reaches = narrowing.map(({offset}, feature) =>
    centroids.reduce((most, centroid) => Math.max(most, Math.abs(centroid[feature] - offset)), 0),
  )
  const rows = centroids.map((centroid, cluster) => [
    cluster,
    sizes[cluster],
    ...centroid.map((value, feature) => shortDecimal(value, Math.min(Math.abs(value), reaches[feature]))),
  ])
  const added = ['cluster', 'size'].map((name) => ({name, kind: 'integer'}) as const)
  return {columns: [...added, ...columns.map((name) => ({name, kind: 'number', isAdded: true}) as const)], rows}
}
