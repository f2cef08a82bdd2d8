// k-means on rows that are already loaded.
import type {Dataset} from '../../core/fleet.ts'
import type {Run} from '../../core/run.ts'
import {type Geometry, toStored} from './geometry.ts'
import {descend, type Descent, type Iteration, type Solution, type Stopping} from './lloyd.ts'
import {normalize} from './means.ts'
import {Seeding} from './seeding.ts'

export interface FitSettings extends Stopping {
  k: number
  /** A method, or k centroids in the file's own units. */
  init: 'kmeans++' | 'random' | readonly (readonly number[])[]
  /** Starts in all. */
  restarts: number
  seed: number
  /** Where fits of several k on the same rows keep their seeds for one another. */
  knownSeeds?: Map<string, Float64Array>
}

export interface FitState {
  restart: number
  descent?: Descent
  best?: Solution
}

async function startOf(
  dataset: Dataset,
  geometry: Geometry,
  {k, init, seed, knownSeeds}: FitSettings,
  restart: number,
  run: Run,
): Promise<Descent> {
  if (typeof init !== 'string') {
    const stored = toStored(geometry, init)
    const isCosine = geometry.features.metric === 'cosine'
    return {centroids: isCosine ? normalize(stored, geometry.narrowing.length) : stored, shifts: []}
  }
  const seeding = new Seeding(dataset, geometry, [seed, restart], run)
  const centroids = await (init === 'random' ? seeding.random(k) : seeding.plusPlus(k, knownSeeds))
  return {centroids, shifts: []}
}

/** The best of `restarts` starts, by inertia. The first wins a tie. */
export async function fitKMeans(
  dataset: Dataset,
  geometry: Geometry,
  settings: FitSettings,
  run: Run,
  checkpoint?: {resumed?: FitState; isDue: boolean; save(state: FitState): Promise<void>},
): Promise<Solution> {
  const {restarts, maxIterations} = settings
  let {restart, descent: resumed, best}: FitState = checkpoint?.resumed ?? {restart: 0}
  for (; restart < restarts; restart++, resumed = undefined) {
    const start = resumed ?? (await run.stage('seed', () => startOf(dataset, geometry, settings, restart, run)))
    const detail = restarts > 1 ? `start ${restart + 1} of ${restarts}` : undefined
    const afterIteration = async ({count, isLast, descent}: Iteration): Promise<void> => {
      if (isLast) return
      run.progress({stage: 'iterating', done: count, total: maxIterations, unit: 'iterations', detail})
      if (checkpoint?.isDue) await checkpoint.save({restart, descent: await descent(), best})
    }
    const solution = await run.stage('iterate', () => descend(dataset, geometry, start, settings, afterIteration))
    if (!best || solution.inertia < best.inertia) best = solution
    if (checkpoint?.isDue) await run.stage('save', () => checkpoint.save({restart: restart + 1, best}))
  }
  return best as Solution
}
