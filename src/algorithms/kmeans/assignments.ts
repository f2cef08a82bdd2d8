import type {MappedBlock} from '../../core/fleet.ts'
import type {RowResult} from '../../formats/writing/table-output.ts'
import {byRecord} from '../../output/targets.ts'
import type {Nearest} from '../../primitives/nearest/passes.ts'
import type {CarryOptions} from '../../table/columns.ts'
import type {KMeansModel} from './types.ts'

export interface AssignmentOptions extends CarryOptions {
  /** Adds each row's distance from its centroid. */
  distance?: boolean
}

/** From a kernel's squared distance: the Euclidean distance, or one less the cosine. */
const distanceOf = ({metric, unit}: KMeansModel, squared: number): number =>
  metric === 'cosine' ? (squared * unit ** 2) / 2 : Math.sqrt(squared) * unit

/** The columns that assignments add to a row. */
export function assignmentResults(model: KMeansModel, {distance}: AssignmentOptions): RowResult<Nearest>[] {
  const cluster: RowResult<Nearest> = {kind: 'integer', name: 'cluster', valuesOf: ({indices}) => indices}
  const distancesOf = ({distances = new Float32Array()}: Nearest): Float64Array => {
    const values = new Float64Array(distances)
    for (let row = 0; row < values.length; row++) values[row] = distanceOf(model, values[row])
    return values
  }
  return distance ? [cluster, {kind: 'number', names: ['distance'], digits: 7, valuesOf: distancesOf}] : [cluster]
}

export interface Assignments {
  /** For each input record its cluster, or −1 if it was dropped. Empty unless they were asked for as an array. */
  clusters: Int32Array
  /** With `distance`: from the centroid. NaN for a dropped record. */
  distances?: Float64Array
}

export function assignmentsOf(
  blocks: MappedBlock<Nearest>[],
  model: KMeansModel,
  withDistances?: boolean,
): Assignments {
  const clusters = byRecord(blocks, (nearest) => nearest.indices, {type: Int32Array, absent: -1})
  if (!withDistances) return {clusters}
  const squares = byRecord(blocks, (nearest) => nearest.distances, {type: Float64Array, absent: Number.NaN})
  return {clusters, distances: squares.map((squared) => distanceOf(model, squared))}
}
