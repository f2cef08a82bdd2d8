// Makes a child: exchanges the edges of some AB-cycles, which leaves subtours, and joins those into one tour.
// The removed edges cut the parent into segments, so subtours are found without walking them.
import {cityCount, leg, NEIGHBOUR_SLOTS, neighbourLegs, neighbours} from './cities'
import {cycleCities, cycleStarts} from './cycles'
import {linkLegs, links, openParent, order, placeOfEdge, places, relink} from './parent'
import {addInt, allocate, allocateInts, intAt, realAt, setInt} from '../arrays'

/** Joining takes time by the city, and seldom saves length. So a child that is already no shorter is given up here. */
const LARGE_SUBTOUR = 100
/** And here a child of one cycle is, since others are cheaper. Blocks of cycles make such changes later. */
const HUGE_SUBTOUR = 1000

/** A bit for each place after which the parent is cut. */
let cutBits: usize = 0
let segmentCount = 0
/** i32[segment], and one past the last: its first place. */
let segmentStarts: usize = 0
/** i32[place], for the places at which segments begin and end. */
let segmentAt: usize = 0
/** By segment: one nearer to the segment that stands for its subtour, and the next of that subtour's, in a ring. */
let leaders: usize = 0
let nextSegments: usize = 0
/** By the segment that stands for a subtour: its cities. */
let sizes: usize = 0
let subtours: usize = 0
/** u8[city]: 1 in the subtour that is being joined. */
let isInside: usize = 0

// The cheapest join so far. It replaces inner–innerNext and outer–outerNext with inner–outer and innerNext–outerNext.
let joinCost: f64 = 0
let inner = 0
let innerNext = 0
let outer = 0
let outerNext = 0

export function openChild(): void {
  openParent()
  cutBits = allocate((cityCount >> 3) + 8)
  segmentStarts = allocateInts(cityCount + 1)
  segmentAt = allocateInts(cityCount)
  leaders = allocateInts(cityCount)
  nextSegments = allocateInts(cityCount)
  sizes = allocateInts(cityCount)
  subtours = allocateInts(cityCount)
  isInside = allocate(cityCount)
}

/** Returns whether the parent was cut there before. */
// @inline
function cutAfter(place: i32): bool {
  const bits = <i32>load<u8>(cutBits + (place >> 3))
  store<u8>(cutBits + (place >> 3), bits | (1 << (place & 7)))
  return ((bits >> (place & 7)) & 1) != 0
}

/** Returns the length that is saved. */
function exchange(cycle: i32): f64 {
  const start = intAt(cycleStarts, cycle)
  const end = intAt(cycleStarts, cycle + 1)
  let gain: f64 = 0
  let before = intAt(cycleCities, end - 2)
  let from = intAt(cycleCities, end - 1)
  for (let at = start; at < end; at += 2) {
    const to = intAt(cycleCities, at)
    const after = intAt(cycleCities, at + 1)
    const length = leg(from, to)
    relink(from, before, to, length)
    gain += relink(to, after, from, length) - length
    cutAfter(placeOfEdge(to, after))
    before = to
    from = after
  }
  return gain
}

// @inline
function leaderOf(segment: i32): i32 {
  while (intAt(leaders, segment) != segment) segment = intAt(leaders, segment)
  return segment
}

function unite(one: i32, other: i32): void {
  one = leaderOf(one)
  other = leaderOf(other)
  if (one == other) return
  const larger = select(one, other, intAt(sizes, one) >= intAt(sizes, other))
  const smaller = one ^ other ^ larger
  setInt(leaders, smaller, larger)
  addInt(sizes, larger, intAt(sizes, smaller))
  const next = intAt(nextSegments, larger)
  setInt(nextSegments, larger, intAt(nextSegments, smaller))
  setInt(nextSegments, smaller, next)
}

function findSegments(): void {
  // No segment wraps round the end.
  const isCutAtEnd = cutAfter(cityCount - 1)
  let count = 0
  let start = 0
  for (let first = 0; first < cityCount; first += 64) {
    for (let bits = load<u64>(cutBits + (first >> 3)); bits != 0; bits &= bits - 1) {
      const last = first + <i32>ctz(bits)
      setInt(segmentAt, start, count)
      setInt(segmentAt, last, count)
      setInt(leaders, count, count)
      setInt(nextSegments, count, count)
      setInt(sizes, count, last + 1 - start)
      start = last + 1
      setInt(segmentStarts, ++count, start)
    }
    store<u64>(cutBits + (first >> 3), 0)
  }
  segmentCount = count
  if (!isCutAtEnd) unite(0, count - 1)
}

function uniteAlong(cycle: i32): void {
  const end = intAt(cycleStarts, cycle + 1)
  for (let at = intAt(cycleStarts, cycle), from = intAt(cycleCities, end - 1); at < end; at += 2) {
    unite(intAt(segmentAt, intAt(places, from)), intAt(segmentAt, intAt(places, intAt(cycleCities, at))))
    from = intAt(cycleCities, at + 1)
  }
}

function segmentOf(city: i32): i32 {
  const place = intAt(places, city)
  let low = 0
  for (let width = segmentCount; width > 1; width -= width >> 1) {
    low += select(width >> 1, 0, intAt(segmentStarts, low + (width >> 1)) <= place)
  }
  return low
}

function markSubtour(subtour: i32, mark: u8): void {
  const marks = isInside
  const cities = order
  let segment = subtour
  do {
    for (let place = intAt(segmentStarts, segment), end = intAt(segmentStarts, segment + 1); place < end; place++) {
      store<u8>(marks + intAt(cities, place), mark)
    }
    segment = intAt(nextSegments, segment)
  } while (segment != subtour)
}

/** Tries the four joins that add the edge from `city` to `other`, whose length is given. */
function tryJoins(city: i32, other: i32, length: f64): void {
  for (let own = 2 * city; own < 2 * city + 2; own++) {
    for (let theirs = 2 * other; theirs < 2 * other + 2; theirs++) {
      const cost =
        length - realAt(linkLegs, own) - realAt(linkLegs, theirs) + leg(intAt(links, own), intAt(links, theirs))
      if (cost >= joinCost) continue
      joinCost = cost
      inner = city
      innerNext = intAt(links, own)
      outer = other
      outerNext = intAt(links, theirs)
    }
  }
}

// @inline
function longerLeg(city: i32): f64 {
  const legs = v128.load(linkLegs + ((<usize>city) << 4))
  return f64x2.extract_lane(f64x2.pmax(legs, v128.shuffle<f64>(legs, legs, 1, 0)), 0)
}

/** A join is found from the end of its shorter new edge, so twice that edge bounds its cost. */
function searchSegment(segment: i32): void {
  for (let place = intAt(segmentStarts, segment), end = intAt(segmentStarts, segment + 1); place < end; place++) {
    const city = intAt(order, place)
    const first = city * NEIGHBOUR_SLOTS
    let outside = 0
    for (let rank = 0; rank < NEIGHBOUR_SLOTS; rank++)
      outside |= (<i32>load<u8>(isInside + intAt(neighbours, first + rank)) ^ 1) << rank
    for (; outside != 0; outside &= outside - 1) {
      const near = intAt(neighbours, first + ctz(outside))
      const length = realAt(neighbourLegs, first + ctz(outside))
      if (2 * length - longerLeg(city) - longerLeg(near) < joinCost) tryJoins(city, near, length)
    }
  }
}

// @inline
function tryParentEdge(place: i32, way: i32): void {
  const other = intAt(order, place + way)
  if (!load<u8>(isInside + other)) tryJoins(intAt(order, place), other, leg(intAt(order, place), other))
}

/** Joins a subtour to another in the cheapest way that is found, and returns the cost. */
function join(subtour: i32): f64 {
  markSubtour(subtour, 1)
  joinCost = Infinity
  let segment = subtour
  do {
    searchSegment(segment)
    segment = intAt(nextSegments, segment)
  } while (segment != subtour)
  // A far cluster has no neighbour outside, but some edge of the parent left it.
  if (joinCost == Infinity) {
    do {
      tryParentEdge(intAt(segmentStarts, segment), -1)
      tryParentEdge(intAt(segmentStarts, segment + 1) - 1, 1)
      segment = intAt(nextSegments, segment)
    } while (segment != subtour)
  }
  markSubtour(subtour, 0)
  const first = leg(inner, outer)
  const second = leg(innerNext, outerNext)
  relink(inner, innerNext, outer, first)
  relink(outer, outerNext, inner, first)
  relink(innerNext, inner, outerNext, second)
  relink(outerNext, outer, innerNext, second)
  unite(subtour, segmentOf(outer))
  return joinCost
}

/** The subtour of fewest cities, or −1 when there is only one. */
function smallestSubtour(count: i32): i32 {
  let smallest = -1
  let least = cityCount
  for (let at = 0; at < count; at++) {
    const subtour = intAt(subtours, at)
    if (intAt(leaders, subtour) != subtour || intAt(sizes, subtour) >= least) continue
    smallest = subtour
    least = intAt(sizes, subtour)
  }
  return smallest
}

/** Makes the child of `cycles`, which is i32[count], and returns by how much it is shorter than the parent, or 0. */
export function makeChild(cycles: usize, count: i32): f64 {
  let gain: f64 = 0
  for (let at = 0; at < count; at++) gain += exchange(intAt(cycles, at))
  findSegments()
  for (let at = 0; at < count; at++) uniteAlong(intAt(cycles, at))
  let subtourCount = 0
  for (let segment = 0; segment < segmentCount; segment++) {
    if (intAt(leaders, segment) == segment) setInt(subtours, subtourCount++, segment)
  }
  for (let subtour = smallestSubtour(subtourCount); subtour >= 0; subtour = smallestSubtour(subtourCount)) {
    const size = intAt(sizes, subtour)
    if ((size > LARGE_SUBTOUR && gain <= 0) || (size > HUGE_SUBTOUR && count == 1)) return 0
    gain -= join(subtour)
  }
  return gain
}
