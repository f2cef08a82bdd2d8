// What every reader of cities gives.
import type {Cities} from './distances.ts'
import {badProblem, type ProblemTable} from './table.ts'

export interface TourInput {
  cities: Cities
  table: ProblemTable
  /** By city: x and y, to draw it. */
  coordinates?: [number, number][]
}

/** Every worker holds the length of every leg, which at this count takes 1 GiB. */
const MOST_CITIES = 16_384

export function checkCityCount(count: number, path: string): void {
  if (count <= MOST_CITIES) return
  throw badProblem(
    path,
    undefined,
    `it has ${count} cities, and a tour can have ${MOST_CITIES}.`,
    'Split it into regions.',
  )
}
