import type {Dataset} from '../../core/fleet.ts'
import {type Nearest, nearestMap, type SearchParameters} from '../../primitives/nearest/passes.ts'
import {distanceOf} from './model.ts'
import type {Example, KMeansModel} from './types.ts'

/** One cluster's nearest rows so far. Distances are still the kernel's squares. */
interface Shortlist {
  examples: Example[]
  /** A later row must be nearer than this to get in. */
  limit: number
}

const best = (examples: Example[], count: number): Example[] =>
  examples.sort((left, right) => left.distance - right.distance || left.row - right.row).slice(0, count)

function offer(
  lists: Shortlist[],
  {indices, distances = new Float32Array()}: Nearest,
  firstRow: number,
  count: number,
): void {
  for (let row = 0; row < indices.length; row++) {
    const list = lists[indices[row]]
    if (distances[row] >= list.limit || list.examples.push({row: firstRow + row, distance: distances[row]}) < 2 * count)
      continue
    list.examples = best(list.examples, count)
    list.limit = list.examples[count - 1].distance
  }
}

/** Of each cluster's rows, the `count` that are nearest to its centroid. Ties go to the earlier row. */
export async function examplesOf(
  dataset: Dataset,
  model: KMeansModel,
  parameters: SearchParameters,
  count: number,
): Promise<Example[][]> {
  const lists = model.sizes.map((): Shortlist => ({examples: [], limit: Infinity}))
  let firstRow = 0
  for await (const {rowCount, output} of dataset.map(nearestMap, {...parameters, withDistances: true})) {
    if (output) offer(lists, output, firstRow, count)
    firstRow += rowCount
  }
  return lists.map(({examples}) =>
    best(examples, count).map(({row, distance}) => ({row, distance: distanceOf(model, distance)})),
  )
}
