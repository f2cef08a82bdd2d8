import type {Run} from '../../core/run.ts'
import {number} from '../../output/report/format.ts'
import type {KMeansModel, OriginalUnits} from './types.ts'

/** So many values still fit a note. */
const MOST_NOTED_CLUSTERS = 12
const MOST_NOTED_COLUMNS = 6

/** Undefined where no feature can be undone. A small model's values are noted too. */
export async function originalUnitsOf(model: KMeansModel, run: Run): Promise<OriginalUnits | undefined> {
  const {steps, columns, metric} = model
  if (!steps?.some((step) => 'derive' in step) || metric === 'cosine') return undefined
  const inverses = await (await import('../../primitives/steps/inverse.ts')).inversesOf(steps, columns)
  const found = inverses.flatMap((inverse, feature) => (inverse ? {...inverse, feature} : []))
  if (found.length === 0) return undefined
  const centroids = model.centroids.map((centroid) => found.map(({undo, feature}) => undo(centroid[feature])))
  if (centroids.length <= MOST_NOTED_CLUSTERS && found.length <= MOST_NOTED_COLUMNS) {
    for (const [at, {source}] of found.entries()) {
      const values = centroids.map((centroid) => number(centroid[at])).join('; ')
      run.note('original-units', `In the original units of "${source}", the centroids are ${values}.`)
    }
  }
  return {columns: found.map(({feature}) => columns[feature]), sources: found.map(({source}) => source), centroids}
}
