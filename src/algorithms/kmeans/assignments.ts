import type {MappedBlock} from '../../core/fleet.ts'
import type {RowResult} from '../../formats/writing/table-output.ts'
import {byRecord} from '../../output/targets.ts'
import type {Nearest} from '../../primitives/nearest/passes.ts'
import type {CarryOptions} from '../../table/columns.ts'
import {distanceOf} from './model.ts'
import type {KMeansModel} from './types.ts'

export interface AssignmentOptions extends CarryOptions {
  /** Adds each row's distance from its centroid. */
  distance?: boolean
}

function distancesOf(model: KMeansModel, {distances = new Float32Array()}: Nearest): Float64Array {
  const values = new Float64Array(distances)
  for (let row = 0; row < values.length; row++) values[row] = distanceOf(model, values[row])
  return values
}

/** The columns that assignments add to a row. With a `line`, rows beyond that distance are outliers. */
export function assignmentResults(model: KMeansModel, withDistances: boolean, line?: number): RowResult<Nearest>[] {
  const results: RowResult<Nearest>[] = [{kind: 'integer', name: 'cluster', valuesOf: ({indices}) => indices}]
  if (withDistances) {
    results.push({kind: 'number', names: ['distance'], digits: 7, valuesOf: (nearest) => distancesOf(model, nearest)})
  }
  if (line === undefined) return results
  const valuesOf = (nearest: Nearest): Uint32Array =>
    new Uint32Array(distancesOf(model, nearest).map((distance) => Number(distance > line)))
  return [...results, {kind: 'integer', name: 'outlier', valuesOf}]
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
