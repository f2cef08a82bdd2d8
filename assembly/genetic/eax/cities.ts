// The cities, their neighbours, and the length of a leg. Lengths are whole numbers, and f64 holds a tour's exactly.
// Reference: legLength in src/algorithms/genetic/problems/distances.ts.
import {allocate, allocateInts, intAt, realAt, setReal} from '../arrays'

// As METRIC_CODES in src/algorithms/genetic/cpu/eax.ts.
const PLANE = 0
const SPACE = 1
const HAVERSINE = 2
const EUC_2D = 3
const CEIL_2D = 4
const MAN_2D = 5
const MAX_2D = 6
const ATT = 7
const GEO = 8
const EXPLICIT = 9

/** The room for each city's neighbours. */
export const NEIGHBOUR_SLOTS = 12

export let cityCount = 0
export let neighbourCount = 0
/** f64[city][axis]: coordinates, a unit vector on a sphere, or the lengths to all cities. */
export let numbers: usize = 0
/** i32[city][NEIGHBOUR_SLOTS], the nearest first. A slot that is left over holds the city itself. */
export let neighbours: usize = 0
/** f64[city][NEIGHBOUR_SLOTS] */
export let neighbourLegs: usize = 0

let metric = 0
let axisCount = 0
let scale: f64 = 1

export function openCities(count: i32, metricCode: i32, axes: i32, unitsPerLength: f64, nearCount: i32): void {
  cityCount = count
  neighbourCount = nearCount
  axisCount = axes
  scale = unitsPerLength
  const isPlane = (metricCode == SPACE && axes == 2) || (metricCode == EUC_2D && scale == 1)
  metric = isPlane ? PLANE : metricCode
  numbers = allocate((<usize>(count * axes)) << 3)
  neighbours = allocateInts(count * NEIGHBOUR_SLOTS)
  neighbourLegs = allocateInts(2 * count * NEIGHBOUR_SLOTS)
}

export function measureNeighbours(): void {
  for (let city = 0; city < cityCount; city++) {
    for (let slot = city * NEIGHBOUR_SLOTS, end = slot + neighbourCount; slot < end; slot++) {
      setReal(neighbourLegs, slot, leg(city, intAt(neighbours, slot)))
    }
  }
}

function unscaledLeg(from: i32, to: i32): f64 {
  if (metric == EXPLICIT) return realAt(numbers, from * axisCount + to)
  let squares: f64 = 0
  let sum: f64 = 0
  let most: f64 = 0
  for (let axis = 0; axis < axisCount; axis++) {
    const step = abs(realAt(numbers, from * axisCount + axis) - realAt(numbers, to * axisCount + axis))
    squares += step * step
    sum += step
    most = select(step, most, step > most)
  }
  switch (metric) {
    case HAVERSINE:
      return 2 * 6371.0088 * Math.asin(min(1, sqrt(squares) / 2))
    case GEO:
      return floor(2 * 6378.388 * Math.asin(min(1, sqrt(squares) / 2)) + 1)
    case EUC_2D:
      return floor(sqrt(squares) + 0.5)
    case CEIL_2D:
      return ceil(sqrt(squares))
    case MAN_2D:
      return floor(sum + 0.5)
    case MAX_2D:
      return floor(most + 0.5)
    case ATT:
      return ceil(sqrt(squares / 10))
    default:
      return sqrt(squares)
  }
}

// @inline
export function leg(from: i32, to: i32): f64 {
  let length: f64
  if (metric == PLANE) {
    const across = realAt(numbers, 2 * from) - realAt(numbers, 2 * to)
    const up = realAt(numbers + 8, 2 * from) - realAt(numbers + 8, 2 * to)
    length = sqrt(across * across + up * up)
  } else length = unscaledLeg(from, to)
  return floor(length * scale + 0.5)
}

/** The slot of `other` among the neighbours of `city`, or −1. */
// @inline
export function neighbourSlot(city: i32, other: i32): i32 {
  const list = neighbours + <usize>(city * NEIGHBOUR_SLOTS * 4)
  const wanted = i32x4.splat(other)
  const found =
    i32x4.bitmask(i32x4.eq(v128.load(list), wanted)) |
    (i32x4.bitmask(i32x4.eq(v128.load(list, 16), wanted)) << 4) |
    (i32x4.bitmask(i32x4.eq(v128.load(list, 32), wanted)) << 8)
  return found == 0 ? -1 : city * NEIGHBOUR_SLOTS + ctz(found)
}
