import type {FormatOptions} from '../../../core/table.ts'
import {withFleet} from '../../../fleet/job.ts'
import {GENETIC_KERNELS} from '../kernel-sources.ts'
import {type GeneticOptions, type GeneticResult, solve, type Task} from '../solve.ts'
import {type Cities, isWhole, longestLeg, type Metric, tourLength} from './distances.ts'
import {type ProblemTable, pickRows} from './table.ts'
import {type CityOptions, readCities} from './tour-file.ts'

interface Tour {
  /** The cities in visiting order, counted from 1. The first is city 1. */
  best: number[]
  /** The length, with the leg back to the start. */
  fitness: number
  metric: Metric
}

export interface TspResult extends GeneticResult<number[]>, Tour {
  /** The rows in visiting order. */
  table: ProblemTable
  /** In the input's order: x and y, or longitude and latitude. Absent where the file lists only lengths. */
  coordinates?: [number, number][]
}

export interface TspOptions extends GeneticOptions<TspResult>, FormatOptions, CityOptions {}

/** The finest unit in which no tour, and no sum of a few legs, reaches 2^31. */
const unitOf = (cities: Cities): number =>
  2 ** Math.max(-100, Math.ceil(Math.log2(longestLeg(cities) * (cities.count + 4))) - 31)

/** Of the ways to write one round trip: from the first city, towards its neighbour of lower number. */
function fromFirstCity(tour: number[]): number[] {
  const start = tour.indexOf(0)
  const rest = [...tour.slice(start + 1), ...tour.slice(0, start)]
  return [0, ...(rest[0] > rest[rest.length - 1] ? rest.reverse() : rest)]
}

export function tourTask(cities: Cities): Task<Tour> {
  const {count, metric} = cities
  const unit = unitOf(cities)
  return {
    job: 'ga tsp',
    identity: {'--metric': metric, 'the list of cities': cities.numbers},
    genome: {type: 'permutation', length: count},
    direction: 'minimize',
    objective: {kind: 'tour', cities, unit},
    // In a coarser unit than 2^-7, a tour can be longer than 2^24.
    exactDecimals: isWhole(cities) && unit > 2 ** -7 && unit <= 1 ? 0 : undefined,
    defaults: {population: 16 * 32, migrationInterval: 10, stall: 10 + Math.ceil(2 * Math.sqrt(count))},
    operationCount: 200 * count,
    answer(genes) {
      const tour = fromFirstCity(genes)
      return {best: tour.map((city) => city + 1), fitness: tourLength(cities, tour), metric}
    },
  }
}

/** Finds a short round trip through the cities of a TSPLIB file or a table. Without a file it reads stdin. */
export function solveTsp(file: string | undefined, options: TspOptions = {}): Promise<TspResult> {
  return withFleet(GENETIC_KERNELS, options, async (fleet, run) => {
    const {cities, table, coordinates, path, droppedCount} = await run.stage('read', () =>
      readCities(file, options, run),
    )
    const task = tourTask(cities)
    const answer = (genes: number[], fitness: number): Pick<TspResult, keyof Tour | 'table' | 'coordinates'> => {
      const tour = task.answer(genes, fitness)
      return {...tour, table: pickRows(table, tour.best), coordinates}
    }
    return solve({...task, answer, input: {path, rows: cities.count, droppedCount}}, options, fleet, run)
  })
}
