// The length of a leg between two cities, by each rule that a file can ask for.

export type Metric = 'euclidean' | 'haversine' | 'EUC_2D' | 'CEIL_2D' | 'MAN_2D' | 'MAX_2D' | 'ATT' | 'GEO' | 'EXPLICIT'

export interface Cities {
  count: number
  /** Those in capitals are TSPLIB's, and give whole numbers. */
  metric: Metric
  /** [city][axis], latitude first on a sphere. For EXPLICIT, the lengths as [from][to]. */
  numbers: Float64Array
}

const EARTH_MEAN_RADIUS_KM = 6371.0088

// TSPLIB fixes both constants, and its published optima depend on them.
const TSPLIB_RADIUS_KM = 6378.388
const TSPLIB_PI = 3.141592

/** TSPLIB writes 12°30′ as 12.30. */
export const tsplibRadians = (value: number): number => (TSPLIB_PI * (Math.trunc(value) + (5 * (value % 1)) / 3)) / 180

type Rule = (x1: number, y1: number, x2: number, y2: number) => number

const straight: Rule = (x1, y1, x2, y2) => Math.sqrt((x1 - x2) ** 2 + (y1 - y2) ** 2)

const RULES: Record<Exclude<Metric, 'euclidean' | 'EXPLICIT'>, Rule> = {
  EUC_2D: (x1, y1, x2, y2) => Math.round(straight(x1, y1, x2, y2)),
  CEIL_2D: (x1, y1, x2, y2) => Math.ceil(straight(x1, y1, x2, y2)),
  MAN_2D: (x1, y1, x2, y2) => Math.round(Math.abs(x1 - x2) + Math.abs(y1 - y2)),
  MAX_2D: (x1, y1, x2, y2) => Math.round(Math.max(Math.abs(x1 - x2), Math.abs(y1 - y2))),
  ATT: (x1, y1, x2, y2) => Math.ceil(Math.sqrt(((x1 - x2) ** 2 + (y1 - y2) ** 2) / 10)),
  GEO: (...degrees) => {
    const [north1, east1, north2, east2] = degrees.map(tsplibRadians)
    const across = Math.cos(east1 - east2)
    const cosine = ((1 + across) * Math.cos(north1 - north2) - (1 - across) * Math.cos(north1 + north2)) / 2
    return Math.floor(TSPLIB_RADIUS_KM * Math.acos(Math.max(-1, Math.min(1, cosine))) + 1)
  },
  haversine: (north1, east1, north2, east2) => {
    const radian = Math.PI / 180
    const haversine = (degrees: number): number => Math.sin((degrees * radian) / 2) ** 2
    const widths = Math.cos(north1 * radian) * Math.cos(north2 * radian)
    const chord = Math.sqrt(haversine(north1 - north2) + widths * haversine(east1 - east2))
    return 2 * EARTH_MEAN_RADIUS_KM * Math.asin(Math.min(1, chord))
  },
}

export function legLength({count, metric, numbers}: Cities, from: number, to: number): number {
  if (from === to) return 0
  if (metric === 'EXPLICIT') return numbers[from * count + to]
  if (metric !== 'euclidean') {
    return RULES[metric](numbers[2 * from], numbers[2 * from + 1], numbers[2 * to], numbers[2 * to + 1])
  }
  const axisCount = numbers.length / count
  let squares = 0
  for (let axis = 0; axis < axisCount; axis++) {
    squares += (numbers[from * axisCount + axis] - numbers[to * axisCount + axis]) ** 2
  }
  return Math.sqrt(squares)
}

/** Whether every leg is a whole number. */
export const isWhole = ({metric, numbers}: Cities): boolean =>
  metric === 'EXPLICIT' ? numbers.every(Number.isInteger) : metric !== 'euclidean' && metric !== 'haversine'

/** No leg is longer than this. */
export function longestLeg(cities: Cities): number {
  const {count, metric, numbers} = cities
  let longest = 0
  if (metric === 'EXPLICIT') longest = numbers.reduce((most, length) => Math.max(most, length), 0)
  // The way through the first city, but for rounding.
  else for (let city = 1; city < count; city++) longest = Math.max(longest, 2 * legLength(cities, 0, city))
  return longest + (metric === 'euclidean' || metric === 'haversine' ? 0 : 2)
}

/** The way round and back to the start. */
export function tourLength(cities: Cities, tour: readonly number[]): number {
  return tour.reduce((total, city, at) => total + legLength(cities, city, tour[(at + 1) % tour.length]), 0)
}
