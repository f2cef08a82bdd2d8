// Improves a tour by exchanges of two or three edges among neighbours, until none shortens it.
// The cities of a move are t1 to t6: it removes t1–t2, t3–t4 and t5–t6, and adds t2–t3, t4–t5 and t6–t1.
import {cityCount, leg, NEIGHBOUR_SLOTS, neighbourCount, neighbourLegs, neighbours} from './cities'
import {allocate, allocateInts, intAt, realAt, setInt, shuffleRange} from '../arrays'

/** i32[place] */
export let tour: usize = 0
let places: usize = 0
/** A ring of the cities to look at. One joins it again only when an edge of its changes. */
let queue: usize = 0
let isQueued: usize = 0
let queueEnd = 0
let queuedCount = 0

export function openThreeOpt(): void {
  tour = allocateInts(cityCount)
  places = allocateInts(cityCount)
  queue = allocateInts(cityCount)
  isQueued = allocate(cityCount)
}

// @inline
function wrapped(place: i32): i32 {
  return place + select(cityCount, 0, place < 0) - select(cityCount, 0, place >= cityCount)
}

/** `way` is 1 or −1. */
// @inline
function beside(city: i32, way: i32): i32 {
  return intAt(tour, wrapped(intAt(places, city) + way))
}

// @inline
function stepsTo(from: i32, to: i32, way: i32): i32 {
  return wrapped((intAt(places, to) - intAt(places, from)) * way)
}

function wake(city: i32): void {
  if (load<u8>(isQueued + city)) return
  store<u8>(isQueued + city, 1)
  setInt(queue, queueEnd, city)
  queueEnd = wrapped(queueEnd + 1)
  queuedCount++
}

/** Replaces a–b and c–d, which run the same way round, with a–c and b–d, by reversing the shorter side. */
function reconnect(a: i32, b: i32, c: i32, d: i32): void {
  wake(a)
  wake(b)
  wake(c)
  wake(d)
  const isForward = beside(a, 1) == b
  let low = intAt(places, isForward ? b : c)
  let high = intAt(places, isForward ? c : b)
  let length = wrapped(high - low) + 1
  if (2 * length > cityCount) {
    const outerLow = wrapped(high + 1)
    high = wrapped(low - 1)
    low = outerLow
    length = cityCount - length
  }
  const cities = tour
  const placeOf = places
  for (let left = length >> 1; left > 0; low = wrapped(low), high = wrapped(high)) {
    const stretch = min(left, min(cityCount - low, high + 1))
    left -= stretch
    for (const end = low + stretch; low < end; low++, high--) {
      const one = intAt(cities, low)
      const other = intAt(cities, high)
      setInt(cities, low, other)
      setInt(cities, high, one)
      setInt(placeOf, other, low)
      setInt(placeOf, one, high)
    }
  }
}

/** Tries every third exchange after t2–t3 came and t3–t4 went. Unless `isClosable`, t2 to t3 is now a ring of its own. */
function finishMove(t1: i32, t2: i32, t3: i32, t4: i32, way: i32, isClosable: bool, gain: f64): bool {
  for (let slot = t4 * NEIGHBOUR_SLOTS, end = slot + neighbourCount; slot < end; slot++) {
    const rest = gain - realAt(neighbourLegs, slot)
    if (rest <= 0) break
    const t5 = intAt(neighbours, slot)
    if (t5 == t3 || t5 == t1) continue
    const isInside = stepsTo(t2, t5, way) < stepsTo(t2, t3, way)
    if (isClosable) {
      const t6 = beside(t5, isInside ? way : -way)
      if (t6 == t4 || rest + leg(t5, t6) <= leg(t6, t1)) continue
      reconnect(t1, t2, t4, t3)
      reconnect(t1, t4, t6, t5)
      return true
    }
    if (!isInside) continue
    const after = beside(t5, way)
    if (rest + leg(t5, after) > leg(after, t1)) {
      reconnect(t1, t2, t3, t4)
      reconnect(t1, t3, after, t5)
      reconnect(t3, t5, t2, t4)
      return true
    }
    const before = beside(t5, -way)
    if (t5 != t2 && rest + leg(t5, before) > leg(before, t1)) {
      reconnect(t1, t2, before, t5)
      reconnect(t2, t5, t3, t4)
      return true
    }
  }
  return false
}

function tryMoves(t2: i32, way: i32): bool {
  const t1 = beside(t2, -way)
  const removed = leg(t1, t2)
  for (let slot = t2 * NEIGHBOUR_SLOTS, end = slot + neighbourCount; slot < end; slot++) {
    const gain = removed - realAt(neighbourLegs, slot)
    if (gain <= 0) break
    const t3 = intAt(neighbours, slot)
    const before = beside(t3, -way)
    if (before == t2) continue
    const opened = gain + leg(t3, before)
    if (opened > leg(before, t1)) {
      reconnect(t1, t2, before, t3)
      return true
    }
    if (finishMove(t1, t2, t3, before, way, true, opened)) return true
    const after = beside(t3, way)
    if (finishMove(t1, t2, t3, after, way, false, gain + leg(t3, after))) return true
  }
  return false
}

export function improve(): void {
  for (let place = 0; place < cityCount; place++) setInt(places, intAt(tour, place), place)
  shuffleRange(queue, cityCount)
  memory.fill(isQueued, 1, cityCount)
  queueEnd = 0
  queuedCount = cityCount
  while (queuedCount > 0) {
    const city = intAt(queue, wrapped(queueEnd - queuedCount--))
    store<u8>(isQueued + city, 0)
    if (!tryMoves(city, 1)) tryMoves(city, -1)
  }
}
