// Fits each k of a range on the same loaded rows, scores it, and suggests one.
import type {Dataset} from '../../core/fleet.ts'
import type {JobReport} from '../../core/job.ts'
import type {Run} from '../../core/run.ts'
import {toPoints} from '../../primitives/nearest/space.ts'
import type {FitSettings} from './fit.ts'
import type {Geometry} from './geometry.ts'
import type {Solution} from './lloyd.ts'
import {Sample} from './sample.ts'
import {type SeparationScores, separationScores} from './scores.ts'

export interface KRange {
  from: number
  to: number
}

export interface KScores extends SeparationScores {
  k: number
  inertia: number
  /** On a sample. From −1 to 1; higher is better. */
  silhouette: number | null
  iterations: number
  converged: boolean
}

export interface KSuggestion {
  k: number
  reason: string
}

export interface KRangeReport extends JobReport {
  columns: string[]
  seed: number
  scores: KScores[]
  /** How many rows the silhouette was taken on. */
  sampleRows: number
  suggestion: KSuggestion
}

/** Below this, the usual reading is that the data has no clear groups. */
const WEAK_SILHOUETTE = 0.25

/** The first k with the best value of a score, if any k has one. */
function bestBy(
  scores: readonly KScores[],
  name: keyof SeparationScores | 'silhouette',
  sign = 1,
): KScores | undefined {
  const scored = scores.filter((score) => score[name] !== null)
  return scored.sort((left, right) => sign * (Number(right[name]) - Number(left[name])))[0]
}

export function suggestK(scores: readonly KScores[]): KSuggestion {
  const best = bestBy(scores, 'silhouette')
  if (!best) return {k: scores[0].k, reason: 'No k splits the rows into groups that can be scored.'}
  const {k, silhouette} = best
  const others = [
    {name: 'Calinski–Harabasz', k: bestBy(scores, 'calinskiHarabasz')?.k},
    {name: 'Davies–Bouldin', k: bestBy(scores, 'daviesBouldin', -1)?.k},
  ].filter((other) => other.k !== undefined)
  const opinions = others.map((other) => `${other.name} ${other.k === k ? 'agrees' : `prefers ${other.k}`}`)
  const sentences = [
    `It has the highest silhouette, ${silhouette?.toFixed(3)}.`,
    others.length === 2 && others.every((other) => other.k === k)
      ? 'Calinski–Harabasz and Davies–Bouldin agree.'
      : `${opinions.join(', and ')}.`,
    Number(silhouette) < WEAK_SILHOUETTE && 'That silhouette is low, so the rows may have no clear groups.',
    k === scores.at(-1)?.k && 'It is the end of the range, so a larger k may be better still.',
  ]
  return {k, reason: sentences.filter(Boolean).join(' ')}
}

export interface ScoredRange extends Pick<KRangeReport, 'scores' | 'sampleRows' | 'suggestion'> {
  /** Of the suggested k. */
  solution: Solution
}

export async function scoreRange(
  {dataset, geometry, settings}: {dataset: Dataset; geometry: Geometry; settings: FitSettings},
  {from, to}: KRange,
  fit: (k: number) => Promise<Solution>,
  run: Run,
): Promise<ScoredRange> {
  const {space} = geometry
  const sample = await run.stage('score', () => Sample.of(dataset, space, settings.seed))
  const scores: KScores[] = []
  let suggested: Solution | undefined
  for (let k = to; k >= from; k--) {
    const solution = await fit(k)
    const {inertia, converged, shifts, centroids} = solution
    run.progress({stage: 'scoring', done: to - k + 1, total: to - from + 1, unit: 'fits', detail: `k = ${k}`})
    await run.stage('score', async () => {
      const separation = await separationScores(dataset, geometry, solution)
      const silhouette = sample.silhouette(toPoints(space, centroids))
      scores.unshift({k, inertia, ...separation, silhouette, iterations: shifts.length, converged})
    })
    if (suggestK(scores).k === k) suggested = solution
  }
  return {scores, sampleRows: sample.points.length, suggestion: suggestK(scores), solution: suggested as Solution}
}
