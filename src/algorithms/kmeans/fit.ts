// k-means on rows that are already loaded.
import {UserError} from '../../core/errors.ts'
import type {Dataset} from '../../core/fleet.ts'
import type {Run} from '../../core/run.ts'
import {countOf} from '../../core/terminal-text.ts'
import type {Checkpoint} from '../../output/checkpoint.ts'
import {type Geometry, toStored} from './geometry.ts'
import {type Descent, descend, type Solution, type Stopping} from './lloyd.ts'
import {normalize} from './means.ts'
import {Seeding} from './seeding.ts'

export interface FitSettings extends Stopping {
  k: number
  /** A method, or k centroids in the file's own units. */
  init: 'kmeans++' | 'random' | readonly (readonly number[])[]
  /** Starts in all. */
  restarts: number
  seed: number
}

export interface FitState {
  restart: number
  descent?: Descent
  best?: Solution
}

/** The rounding of sums may move a centroid by this share of the rows' distance from it before the user is told. */
const MAX_ROUNDING_SHARE = 1e-3

async function startOf(
  dataset: Dataset,
  geometry: Geometry,
  {k, init, seed}: FitSettings,
  restart: number,
  run: Run,
): Promise<Descent> {
  if (typeof init !== 'string') {
    const stored = toStored(geometry, init)
    const isCosine = geometry.features.metric === 'cosine'
    return {centroids: isCosine ? normalize(stored, geometry.narrowing.length) : stored, shifts: []}
  }
  const seeding = new Seeding(dataset, geometry, [seed, restart], run)
  const centroids = await run.stage('seed', () => (init === 'random' ? seeding.random(k) : seeding.plusPlus(k)))
  return {centroids, shifts: []}
}

function warnOfSolution(solution: Solution, rowCount: number, geometry: Geometry, run: Run): void {
  const {space, features, unit, weightUnit} = geometry
  const {converged, shifts, sizes, inertia} = solution
  if (!converged) {
    const iterations = countOf(shifts.length, 'iteration')
    run.warn(
      'not-converged',
      `At k = ${sizes.length}, the centroids were still moving after ${iterations}. Raise --max-iter or --tol.`,
    )
  }
  const filledCount = sizes.filter((size) => size > 0).length
  if (filledCount < sizes.length) {
    const cause = converged ? 'The data may have no more distinct rows than that: lower -k.' : 'Raise --max-iter.'
    run.warn('empty-clusters', `Only ${filledCount} of the ${sizes.length} clusters have rows. ${cause}`)
  }
  // Beside a huge value, the squares of small differences vanish, and the inertia with them.
  const spread = Math.sqrt(inertia / weightUnit / rowCount) / unit
  const coarse = space.sumScales.findIndex((scale, feature) =>
    spread > 0 ? space.factors[feature] / scale > MAX_ROUNDING_SHARE * spread : scale < 1,
  )
  if (coarse >= 0) {
    run.warn(
      'coarse-sums',
      `Column "${features.names[coarse]}" spans too many orders of magnitude for its small values to count in full. ` +
        'If its largest value stands for a missing cell, name it with --na.',
    )
  }
}

/** The best of `restarts` starts, by inertia. The first wins a tie. */
export async function fitKMeans(
  dataset: Dataset,
  geometry: Geometry,
  settings: FitSettings,
  run: Run,
  checkpoint?: Checkpoint<FitState>,
): Promise<Solution> {
  const {k, restarts, maxIterations} = settings
  if (dataset.rowCount < k) {
    throw new UserError(`${countOf(dataset.rowCount, 'row')} cannot make ${k} clusters.`, {
      code: 'too-few-rows',
      cure: `Give -k ${dataset.rowCount} or less, or more rows.`,
    })
  }
  let {restart, descent: resumed, best}: FitState = checkpoint?.resumed ?? {restart: 0}
  for (; restart < restarts; restart++, resumed = undefined) {
    const start = resumed ?? (await startOf(dataset, geometry, settings, restart, run))
    const detail = restarts > 1 ? `start ${restart + 1} of ${restarts}` : undefined
    const afterIteration = async (descent: Descent): Promise<void> => {
      run.progress({stage: 'iterating', done: descent.shifts.length, total: maxIterations, unit: 'iterations', detail})
      if (checkpoint?.isDue) await checkpoint.save({restart, descent, best})
    }
    const solution = await run.stage('iterate', () => descend(dataset, geometry, start, settings, afterIteration))
    if (!best || solution.inertia < best.inertia) best = solution
    if (checkpoint?.isDue) await checkpoint.save({restart: restart + 1, best})
  }
  warnOfSolution(best as Solution, dataset.rowCount, geometry, run)
  return best as Solution
}
