import type {MappedBlock} from '../../core/fleet.ts'
import type {Schema} from '../../core/table.ts'
import {writeChoices} from '../../output/choices.ts'
import {writeByRow} from '../../output/csv.ts'
import type {Write} from '../../output/sink.ts'
import type {Nearest, SearchParameters} from '../../primitives/nearest/passes.ts'
import {plainSpace} from '../../primitives/nearest/space.ts'
import {type CarryOptions, namesAt} from '../../table/columns.ts'
import type {KMeansModel} from './types.ts'

export interface AssignmentOptions extends CarryOptions {
  /** Adds each row's distance from its centroid. */
  distance?: boolean
}

/** For rows whose first slots hold the model's features. */
export const searchParameters = ({factors, points}: KMeansModel): SearchParameters => ({
  space: plainSpace(Float32Array.from(factors)),
  anchors: Float32Array.from(points.flat()),
})

/** From a kernel's squared distance: the Euclidean distance, or one less the cosine. */
export const distanceOf = ({metric, unit}: KMeansModel, squared: number): number =>
  metric === 'cosine' ? (squared * unit ** 2) / 2 : Math.sqrt(squared) * unit

export function writeAssignments(
  blocks: AsyncIterable<MappedBlock<Nearest>>,
  model: KMeansModel,
  {schema, carry = [], distance}: {schema: Schema; carry?: number[]; distance?: boolean},
  write: Write,
): Promise<void> {
  const names = model.sizes.map((_, cluster) => String(cluster))
  const carriedNames = namesAt(schema, carry)
  if (!distance) {
    const choicesOf = ({indices}: Nearest): Uint32Array => indices
    return writeChoices(blocks, {carriedNames, resultName: 'cluster', texts: names, choicesOf}, write)
  }
  const formatRow = ({indices, distances}: Nearest, row: number): string =>
    `${names[indices[row]]},${Number(distanceOf(model, (distances as Float32Array)[row]).toPrecision(7))}`
  return writeByRow(blocks, {carriedNames, resultNames: ['cluster', 'distance'], formatRow}, write)
}
