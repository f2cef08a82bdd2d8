// A tour for generation 0: cities in random order take their nearest free neighbour, and 3-opt improves the result.
import {cityCount, leg, NEIGHBOUR_SLOTS, neighbourCount, neighbours} from './cities'
import {drawBelow} from '../draws'
import {linksOf} from './population'
import {allocateInts, intAt, setInt, shuffleRange} from '../arrays'
import {improve, tour} from './three-opt'

const NONE = -1

/** By the city at one end of a path: the city at its other end. */
let otherEnds: usize = 0
let turns: usize = 0

export function openStart(): void {
  otherEnds = allocateInts(cityCount)
  turns = allocateInts(cityCount)
}

// @inline
function isFree(links: usize, city: i32): bool {
  return intAt(links, 2 * city + 1) == NONE
}

function linkToNearest(links: usize, city: i32): void {
  const end = intAt(otherEnds, city)
  for (let rank = 0; rank < neighbourCount; rank++) {
    const near = intAt(neighbours, city * NEIGHBOUR_SLOTS + rank)
    // Passing over a neighbour now and then makes the tours differ.
    if (near == end || !isFree(links, near) || drawBelow(10) == 0) continue
    setInt(links, 2 * city + i32(intAt(links, 2 * city) != NONE), near)
    setInt(links, 2 * near + i32(intAt(links, 2 * near) != NONE), city)
    const farEnd = intAt(otherEnds, near)
    setInt(otherEnds, end, farEnd)
    setInt(otherEnds, farEnd, end)
    return
  }
}

/** Walks each path, and goes on to the nearest end of one that is left. */
function joinPaths(links: usize): void {
  let pathCount = 0
  for (let turn = 0; turn < cityCount; turn++) {
    const city = intAt(turns, turn)
    if (isFree(links, city) && city <= intAt(otherEnds, city)) setInt(turns, pathCount++, city)
  }
  let place = 0
  let path = 0
  let city = intAt(turns, 0)
  while (pathCount > 0) {
    setInt(turns, path, intAt(turns, --pathCount))
    let last = NONE
    while (city != NONE) {
      setInt(tour, place++, city)
      const next = intAt(links, 2 * city) ^ intAt(links, 2 * city + 1) ^ last
      last = city
      city = next
    }
    let shortest = Infinity
    for (let end = 0; end < 2 * pathCount; end++) {
      const first = intAt(turns, end >> 1)
      const candidate = end & 1 ? intAt(otherEnds, first) : first
      const length = leg(last, candidate)
      if (length >= shortest) continue
      shortest = length
      path = end >> 1
      city = candidate
    }
  }
}

/** Replaces an individual, and returns its length. The edges must be counted again afterwards. */
export function startTour(individual: i32): f64 {
  const links = linksOf(individual)
  memory.fill(links, 255, (<usize>cityCount) << 3)
  for (let city = 0; city < cityCount; city++) setInt(otherEnds, city, city)
  shuffleRange(turns, cityCount)
  for (let side = 0; side < 2; side++) {
    for (let turn = 0; turn < cityCount; turn++) {
      const city = intAt(turns, turn)
      if (intAt(links, 2 * city + side) == NONE) linkToNearest(links, city)
    }
  }
  joinPaths(links)
  improve()
  let length: f64 = 0
  for (let place = 0, last = intAt(tour, cityCount - 1); place < cityCount; place++) {
    const city = intAt(tour, place)
    setInt(links, 2 * city, last)
    setInt(links, 2 * last + 1, city)
    length += leg(last, city)
    last = city
  }
  return length
}
