// What a user should hear about a fit, with the flags that would help.
import {sumOf} from '../../core/numbers.ts'
import type {Run} from '../../core/run.ts'
import {countOf} from '../../core/terminal-text.ts'
import type {Geometry} from './geometry.ts'
import type {Solution} from './lloyd.ts'
import type {PredictionTally} from './prediction-tally.ts'
import type {KScores} from './range.ts'

/** The rounding of sums may move a centroid by this share of the rows' distance from it before the user is told. */
const MAX_ROUNDING_SHARE = 1e-3
const DOMINANT_SHARE = 0.9

export function warnOfDominance({features: {names, standardize, metric}, variances}: Geometry, run: Run): void {
  if (standardize || metric === 'cosine') return
  const total = sumOf(variances)
  const feature = variances.findIndex((variance) => variance > DOMINANT_SHARE * total)
  if (feature < 0 || names.length < 2) return
  const percent = Math.floor((1000 * variances[feature]) / total) / 10
  run.warn(
    'dominant-column',
    `Column "${names[feature]}" holds ${percent}% of the variance, so it all but decides the clusters. ` +
      'Pass --standardize to weigh the columns alike.',
  )
}

export function warnOfSolution(solution: Solution, rowCount: number, geometry: Geometry, run: Run): void {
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

export function warnOfPoorStarts(scores: readonly KScores[], run: Run): void {
  const worse = scores.filter(({inertia}, at) => inertia > scores[at - 1]?.inertia).map(({k}) => k)
  if (worse.length > 0) {
    run.warn('poor-start', `The inertia rises at k = ${worse.join(', ')}, so those starts were poor. Raise --restarts.`)
  }
}

export function warnOfFarRows({farCount, firstFarRow}: PredictionTally, run: Run): void {
  if (farCount === 0) return
  run.warn(
    'far-rows',
    `${countOf(farCount, 'row lies', 'rows lie')} so far from the centroids that their distances round alike, so the ` +
      `cluster given may not be the nearest. The first is row ${firstFarRow}, counting from 0. Look for a wrong unit, ` +
      'or a number that stands for a missing cell and belongs in --na.',
  )
}
