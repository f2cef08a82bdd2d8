// A model keeps the distances that some shares of its training rows exceeded, so that prediction can tell outliers.
import type {Dataset} from '../../core/fleet.ts'
import {type CentroidParameters, distancesPass} from './kernels.ts'
import {distanceOf} from './model.ts'
import type {KMeansModel} from './types.ts'

type Lines = NonNullable<KMeansModel['outlierLines']>

/** Shares are typed as decimals, whose product with a count may fall just short of a whole number. */
const rowsOf = (share: number, rowCount: number): number => Math.floor(share * rowCount * (1 + 2 ** -40))

/** For every share of two significant digits. */
export async function measureLines(
  dataset: Dataset,
  model: KMeansModel,
  parameters: CentroidParameters,
): Promise<Lines> {
  const {rowCount} = dataset
  const wanted = new Set([0])
  for (let power = String(rowCount).length + 1; power >= 2; power--) {
    for (let digits = 10; digits < 100; digits++) wanted.add(rowsOf(digits / 10 ** power, rowCount))
  }
  const {counts, greatest} = await dataset.pass(distancesPass, parameters)
  const squares = new Float32Array(greatest.buffer, greatest.byteOffset, greatest.length)
  const rows = [...wanted]
  let [bin, beyondCount] = [counts.length - 1, 0]
  const distances = rows.map((count) => {
    while (bin >= 0 && beyondCount + counts[bin] <= count) beyondCount += counts[bin--]
    return distanceOf(model, squares[bin] ?? 0)
  })
  return {rows, distances}
}

/** The distance that this share of the training rows exceeded. Between the shares that were kept, it is interpolated. */
export function lineAt({rows, distances}: Lines, rowCount: number, share: number): number {
  const count = rowsOf(share, rowCount)
  const at = rows.findLastIndex((kept) => kept <= count)
  if (rows[at] === count || at === rows.length - 1) return distances[at]
  return distances[at] + ((distances[at + 1] - distances[at]) * (count - rows[at])) / (rows[at + 1] - rows[at])
}
