import {type Geometry, toFileUnits} from './geometry.ts'
import type {Solution} from './lloyd.ts'
import {nested} from './matrices.ts'
import {type KMeansModel, MODEL_FORMAT, MODEL_VERSION} from './types.ts'

/** How the rows were read, as far as prediction must repeat it. */
export type Reading = Pick<KMeansModel, 'inputColumns' | 'missing' | 'na' | 'fills'>

export function modelOf(
  geometry: Geometry,
  {centroids, sizes, inertia}: Solution,
  points: Float32Array,
  reading: Reading,
): KMeansModel {
  const {features, space, narrowing, unit} = geometry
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
    narrowing: narrowing.map(({offset, scale}) => ({offset, scale})),
    factors: [...space.factors],
    unit,
    centroids: toFileUnits(geometry, centroids),
    points: nested(points, narrowing.length),
    sizes,
    inertia,
  }
}

/** From a kernel's squared distance: the Euclidean distance, or one less the cosine. */
export const distanceOf = ({metric, unit}: KMeansModel, squared: number): number =>
  metric === 'cosine' ? (squared * unit * unit) / 2 : Math.sqrt(squared) * unit
