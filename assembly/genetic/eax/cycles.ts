// Splits the edges that only one of two parents has into AB-cycles, which take an edge of each parent in turn.
import {cityCount} from './cities'
import {drawBelow} from '../draws'
import {allocate, allocateInts, intAt, setInt} from '../arrays'

export let cycleCount = 0
/** The cycles' cities, end to end. An edge of the first parent leads from each even index to the next. */
export let cycleCities: usize = 0
/** i32[cycle], and one past the last. */
export let cycleStarts: usize = 0

/** u8[city]: a bit for each link that is still to be walked, the first parent's two and then the second's. */
let openLinks: usize = 0
let openCities: usize = 0
let path: usize = 0
/** i32[city][2]: one more than the even and the odd index at which the path holds the city, or 0. */
let visits: usize = 0

export function openCycles(): void {
  cycleCities = allocateInts(2 * cityCount)
  cycleStarts = allocateInts(cityCount)
  openLinks = allocate(cityCount)
  openCities = allocateInts(cityCount)
  path = allocateInts(2 * cityCount + 1)
  visits = allocateInts(2 * cityCount)
}

/** Returns how many cities have links that differ. It takes two cities at a time. */
function findOpenLinks(parent: usize, mate: usize): i32 {
  let count = 0
  for (let city = 0; city < cityCount; city += 2) {
    const own = v128.load(parent + ((<usize>city) << 3))
    const other = v128.load(mate + ((<usize>city) << 3))
    const straight = i32x4.eq(own, other)
    const crossed = i32x4.eq(own, v128.shuffle<i32>(other, other, 1, 0, 3, 2))
    const ownBits = ~i32x4.bitmask(v128.or(straight, crossed))
    const otherBits = ~i32x4.bitmask(v128.or(straight, v128.shuffle<i32>(crossed, crossed, 1, 0, 3, 2)))
    store<u8>(openLinks + city, (ownBits & 3) | ((otherBits & 3) << 2))
    store<u8>(openLinks + city, ((ownBits >> 2) & 3) | (otherBits & 12), 1)
    setInt(openCities, count, city)
    count += i32((ownBits & 3) != 0)
    setInt(openCities, count, city + 1)
    count += i32((ownBits & 12) != 0) & i32(city + 1 < cityCount)
  }
  return count
}

/** Keeps the path from `first` to before `end`, and takes all of it but `first` off the path. */
function keepCycle(first: i32, end: i32): void {
  let at = intAt(cycleStarts, cycleCount)
  for (let step = first + (first & 1), last = step + end - first; step < last; step++) {
    setInt(cycleCities, at++, intAt(path, step))
  }
  for (let step = first + 1; step < end; step++) setInt(visits, 2 * intAt(path, step) + (step & 1), 0)
  setInt(cycleStarts, ++cycleCount, at)
}

/** Walks at random from a city until the path is back at it, or there are `mostCycles`. */
function walkFrom(city: i32, parent: usize, mate: usize, mostCycles: i32): void {
  let step = 0
  setInt(path, 0, city)
  setInt(visits, 2 * city, 1)
  do {
    const links = select(mate, parent, step & 1)
    const shift = (step & 1) << 1
    const open = <i32>load<u8>(openLinks + city)
    const choices = (open >> shift) & 3
    const side = select(drawBelow(2), choices >> 1, choices == 3)
    const next = intAt(links, 2 * city + side)
    store<u8>(openLinks + city, open ^ (1 << (shift + side)))
    const sideBack = i32(intAt(links, 2 * next + 1) == city)
    store<u8>(openLinks + next, <i32>load<u8>(openLinks + next) ^ (1 << (shift + sideBack)))
    city = next
    setInt(path, ++step, city)
    const visit = intAt(visits, 2 * city + (step & 1))
    if (visit == 0) setInt(visits, 2 * city + (step & 1), step + 1)
    else {
      keepCycle(visit - 1, step)
      step = visit - 1
    }
  } while (step > 0 && cycleCount < mostCycles)
  for (; step >= 0; step--) setInt(visits, 2 * intAt(path, step) + (step & 1), 0)
}

export function findCycles(parent: usize, mate: usize, mostCycles: i32): void {
  cycleCount = 0
  let openCount = findOpenLinks(parent, mate)
  while (openCount > 0 && cycleCount < mostCycles) {
    const at = drawBelow(openCount)
    const city = intAt(openCities, at)
    if (load<u8>(openLinks + city)) walkFrom(city, parent, mate, mostCycles)
    else setInt(openCities, at, intAt(openCities, --openCount))
  }
}

// @inline
export function cycleLength(cycle: i32): i32 {
  return intAt(cycleStarts, cycle + 1) - intAt(cycleStarts, cycle)
}
