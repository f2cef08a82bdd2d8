// The cities as edge assembly sees them: each place once, numbered so that near cities lie near in memory.
import {type Cities, isWhole, longestLeg, type Metric, tsplibRadians} from '../problems/distances.ts'
import {CityTree, listedNeighbours} from './neighbours.ts'

/** Fewer cities have at most three tours, and nothing to assemble. */
export const FEWEST_CITIES = 5

export interface Atlas {
  count: number
  metric: Metric
  /** [city][axis]: coordinates, a unit vector on a sphere, or the lengths to all cities. */
  numbers: Float64Array
  /** The search counts lengths in whole multiples of 1 ÷ `scale`, a power of two. No tour reaches 2^53 of them. */
  scale: number
  /** [city][NEIGHBOUR_SLOTS] */
  neighbours: Int32Array
}

export interface MappedCities {
  atlas: Atlas
  /** The input's cities that one of the atlas stands for. */
  citiesAt(place: number): number[]
  /** The length of the legs between cities in one place, which only TSPLIB's GEO makes more than 0. */
  twinLength: number
}

function pointsOf({count, metric, numbers}: Cities): Float64Array {
  if (metric !== 'haversine' && metric !== 'GEO') return numbers
  const radians = numbers.map((value) => (metric === 'GEO' ? tsplibRadians(value) : (value * Math.PI) / 180))
  const points = new Float64Array(3 * count)
  for (let city = 0; city < count; city++) {
    const [north, east] = radians.subarray(2 * city, 2 * city + 2)
    points.set([Math.cos(north) * Math.cos(east), Math.cos(north) * Math.sin(east), Math.sin(north)], 3 * city)
  }
  return points
}

/**
 * By the first city in each place: the later ones there. They would fill each other's lists of neighbours, and so are
 * visited in a row. Of listed lengths, those of one place are equal rows.
 */
function findTwins({count, metric, numbers}: Cities): Map<number, number[]> {
  const width = numbers.length / count
  const twins = new Map<number, number[]>()
  const firsts = new Map<string, number>()
  let spareCount = count - FEWEST_CITIES
  for (let city = 0; city < count && spareCount > 0; city++) {
    const row = numbers.subarray(city * width, (city + 1) * width)
    const key = metric === 'EXPLICIT' ? String(row.indexOf(0)) : row.join()
    const first = firsts.get(key)
    if (first === undefined) firsts.set(key, city)
    else if (row.every((value, at) => value === numbers[first * width + at])) {
      if (!twins.get(first)?.push(city)) twins.set(first, [city])
      spareCount--
    }
  }
  return twins
}

function scaleOf(cities: Cities): number {
  const finest = 2 ** Math.min(500, 53 - Math.ceil(Math.log2(longestLeg(cities) * (cities.count + 4))))
  return isWhole(cities) ? Math.min(1, finest) : finest
}

export function mapCities(cities: Cities): MappedCities {
  const twins = findTwins(cities)
  const later = new Set([...twins.values()].flat())
  const kept = Array.from({length: cities.count}, (_, city) => city).filter((city) => !later.has(city))
  const {metric} = cities
  const count = kept.length
  const mapped = (order: ArrayLike<number>, numbers: Float64Array, neighbours: Int32Array): MappedCities => ({
    atlas: {count, metric, numbers, neighbours, scale: scaleOf(cities)},
    citiesAt: (place) => [order[place], ...(twins.get(order[place]) ?? [])],
    twinLength: metric === 'GEO' ? later.size : 0,
  })
  if (metric === 'EXPLICIT') {
    const lengths = new Float64Array(count * count).map(
      (_, at) => cities.numbers[kept[Math.floor(at / count)] * cities.count + kept[at % count]],
    )
    return mapped(kept, lengths, listedNeighbours(lengths, count))
  }
  const points = pointsOf(cities)
  const tree = new CityTree(points, points.length / cities.count, kept)
  return mapped(tree.order, tree.points, tree.neighbours())
}
