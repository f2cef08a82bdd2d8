import {refuseFlag, UserError} from '../../core/errors.ts'
import type {Cost} from '../../core/fleet.ts'
import {warmUpWith} from '../../core/pass.ts'
import type {Run} from '../../core/run.ts'
import type {CheckpointOptions} from '../../output/checkpoint.ts'
import {momentsWarmUp} from '../../primitives/moments/moments.ts'
import type {FitSettings} from './fit.ts'
import type {Features} from './geometry.ts'
import {fitWarmUp} from './kernels.ts'
import type {KRange} from './range.ts'
import {candidateCountsOf} from './seeding.ts'
import {MAX_K, MAX_MODEL_VALUES} from './types.ts'

export interface FitOptions {
  /** 8, or the number of starting centroids. */
  k?: number
  /** `kmeans++`, `random`, the path of a file of centroids or of a model, or the centroids themselves. */
  init?: string | readonly (readonly number[])[]
  maxIter?: number
  tol?: number
  /** Starts in all. */
  restarts?: number
  seed?: number
}

const MOST_FITS = 1000
/** A guess, for the choice of a backend. */
const TYPICAL_ITERATION_COUNT = 30

export function checkCount(flag: string, value: number, min: number, max = Number.MAX_SAFE_INTEGER): number {
  if (Number.isInteger(value) && value >= min && value <= max) return value
  const range = max < Number.MAX_SAFE_INTEGER ? `from ${min} to ${max}` : `of at least ${min}`
  refuseFlag(`${flag} cannot be ${value}.`, `Give a whole number ${range}.`)
}

async function resolveInit({init, k}: FitOptions, names: string[], run: Run): Promise<FitSettings['init']> {
  if (init === undefined || init === 'k-means++') return 'kmeans++'
  if (init === 'kmeans++' || init === 'random') return init
  if (typeof init === 'string') return (await import('./start-file.ts')).readStartFile(init, names, k, run)
  if (init.every((centroid) => centroid.length === names.length && centroid.every(Number.isFinite))) return init
  refuseFlag(`A starting centroid is not ${names.length} finite numbers.`, 'Give one number for each feature.')
}

/** Fills in the defaults, reads the starting centroids, and refuses what cannot work before any row is read. */
export async function fitSettings(options: FitOptions, names: string[], run: Run): Promise<FitSettings> {
  const init = await resolveInit(options, names, run)
  const givenCount = typeof init === 'string' ? undefined : init.length
  const k = checkCount('-k', options.k ?? givenCount ?? 8, 1, MAX_K)
  if (givenCount !== undefined && givenCount !== k) {
    refuseFlag(`-k is ${k}, but --init gives ${givenCount} centroids.`, 'Leave out -k, or give as many centroids.')
  }
  if (k * names.length > MAX_MODEL_VALUES) {
    refuseFlag(
      `${k} centroids of ${names.length} columns are past the limit of ${MAX_MODEL_VALUES} values.`,
      'Lower -k, or choose fewer columns.',
    )
  }
  const {tol: tolerance = 1e-4} = options
  if (!(tolerance >= 0)) refuseFlag(`--tol cannot be ${tolerance}.`, 'Give a number of at least 0.')
  let restarts = checkCount('--restarts', options.restarts ?? 1, 1)
  if (givenCount !== undefined && restarts > 1) {
    run.note('one-start', 'Every start from --init would be the same, so there is one.')
    restarts = 1
  }
  const maxIterations = checkCount('--max-iter', options.maxIter ?? 300, 1)
  return {k, init, restarts, tolerance, maxIterations, seed: checkCount('--seed', options.seed ?? 0, 0)}
}

export function checkRange({from, to}: KRange, {init, checkpoint}: Pick<FitOptions, 'init'> & CheckpointOptions): void {
  if (checkpoint !== undefined) {
    refuseFlag(
      'A range of k is not saved on its way, so --checkpoint cannot go with it.',
      'Leave it out, or give one k.',
    )
  }
  if (!(Number.isInteger(from) && Number.isInteger(to) && from >= 1 && from < to && to - from < MOST_FITS)) {
    throw new UserError(`-k ${from}..${to} is no range of 2 to ${MOST_FITS} whole numbers from 1 up.`, {
      code: 'bad-flag',
      cure: 'Put the smaller first, as in -k 2..20.',
    })
  }
  if ([undefined, 'kmeans++', 'k-means++', 'random'].includes(init as string)) return
  throw new UserError('Given centroids fix k, so --init cannot go with a range.', {
    code: 'bad-flag',
    cure: 'Use --init kmeans++ or random, or give one k.',
  })
}

export function fitCost(
  {k, init, restarts, maxIterations}: FitSettings,
  {names, weightSlot, standardize}: Features,
): Cost {
  const featureCount = names.length
  const iterationCount = restarts * Math.min(maxIterations, TYPICAL_ITERATION_COUNT)
  const candidateCounts = init === 'kmeans++' ? candidateCountsOf(k, featureCount) : []
  return {
    operationsPerRow: k * featureCount * iterationCount,
    warmUps: [
      warmUpWith(momentsWarmUp, {featureCount, weightSlot: standardize ? weightSlot : undefined}),
      warmUpWith(fitWarmUp, {featureCount, weightSlot, k, candidateCounts, iterationCount}),
    ],
  }
}
