// What every reader of cities gives.
import type {Cities, Metric} from './distances.ts'
import {badProblem, type ProblemTable} from './table.ts'

export interface TourInput {
  cities: Cities
  table: ProblemTable
  /** By city: x and y, to draw it. */
  coordinates?: [number, number][]
}

const MOST_CITIES = 1_000_000
/** Where every leg is held in memory, which at this count takes 1 or 2 GiB a thread. */
export const MOST_LISTED_CITIES = 16_384

export function checkCityCount(count: number, path: string, metric: Metric): void {
  const [most, kind] = metric === 'EXPLICIT' ? [MOST_LISTED_CITIES, ' with listed lengths'] : [MOST_CITIES, '']
  if (count <= most) return
  throw badProblem(
    path,
    undefined,
    `it has ${count} cities, and a tour${kind} can have ${most}.`,
    'Split it into regions.',
  )
}
