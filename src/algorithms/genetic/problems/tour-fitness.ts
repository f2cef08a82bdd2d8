// A tour's length, and its improvement by 2-opt and or-opt. Shader: shaders/genetic/problems/tour.wgsl.
import type {Scorer} from '../scorer.ts'
import {type Cities, legLength} from './distances.ts'

export interface TourObjective {
  kind: 'tour'
  cities: Cities
  /** The search counts lengths in whole multiples of this power of two, so that no rounding can make it cycle. */
  unit: number
}

export interface TourTables {
  /** [from][to], in units. No tour reaches 2^31. */
  legs: Int32Array
  /** [city][rank]: the nearest other cities. Only legs to these are tried. */
  neighbours: Int32Array
  neighbourCount: number
}

const MOST_NEIGHBOURS = 8

/** Or-opt moves stretches of up to so many cities. */
export const LONGEST_STRETCH = 3

/** A child's search ends after shifting so many cities, which bounds a kernel's time. Its descendants carry on. */
export const SHIFT_BUDGET = 2 ** 18

/** A greedy walk saves a long search from chaos. With few cities, there are too few such walks to fill a population. */
export const startsGreedily = (cityCount: number): boolean => cityCount > 200

export function tourTables({cities, unit}: TourObjective): TourTables {
  const {count} = cities
  const neighbourCount = Math.min(MOST_NEIGHBOURS, count - 1)
  const legs = new Int32Array(count * count)
  const neighbours = new Int32Array(count * neighbourCount)
  for (let from = 0; from < count; from++) {
    const row = legs.subarray(from * count, (from + 1) * count)
    const nearest: number[] = []
    for (let to = 0; to < count; to++) {
      if (to === from) continue
      if (to > from) row[to] = legs[to * count + from] = Math.round(legLength(cities, from, to) / unit)
      let rank = nearest.length
      while (rank > 0 && row[nearest[rank - 1]] > row[to]) rank--
      if (rank === neighbourCount) continue
      nearest.splice(rank, 0, to)
      if (nearest.length > neighbourCount) nearest.pop()
    }
    neighbours.set(nearest, from * neighbourCount)
  }
  return {legs, neighbours, neighbourCount}
}

/** Takes the first move that shortens the tour, until none does. A city is looked at again only when a leg of its changes. */
class TourSearch {
  private tour: Int32Array = new Int32Array(0)
  private shiftCount = 0
  private readonly places: Int32Array
  private readonly isAwake: Uint8Array
  private readonly count: number
  private readonly tables: TourTables

  constructor(tables: TourTables, count: number) {
    this.tables = tables
    this.count = count
    this.places = new Int32Array(count)
    this.isAwake = new Uint8Array(count)
  }

  improve(tour: Int32Array, isRandom: boolean): void {
    const {count, places, isAwake} = this
    this.tour = tour
    this.shiftCount = 0
    for (let place = 0; place < count; place++) places[tour[place]] = place
    if (isRandom && startsGreedily(count)) this.walkToNearest()
    isAwake.fill(1)
    // Starting from the tour's own first city lets the order of the moves vary between children.
    for (let city = tour[0], quietCount = 0; quietCount < count && this.shiftCount < SHIFT_BUDGET; ) {
      if (isAwake[city] && this.moveAt(city)) quietCount = 0
      else {
        isAwake[city] = 0
        quietCount++
        city = city + 1 === count ? 0 : city + 1
      }
    }
  }

  /** Keeps the first city, and goes on from each to the nearest that is left. */
  private walkToNearest(): void {
    const {tour, places} = this
    for (let place = 1; place < this.count; place++) {
      const at = this.nearestUnvisited(tour[place - 1], place)
      const city = tour[at]
      tour[at] = tour[place]
      places[tour[at]] = at
      tour[place] = city
      places[city] = place
    }
  }

  /** The place of the nearest city among those from `place` on. */
  private nearestUnvisited(city: number, place: number): number {
    const {neighbours, neighbourCount} = this.tables
    for (let rank = 0; rank < neighbourCount; rank++) {
      const at = this.places[neighbours[city * neighbourCount + rank]]
      if (at >= place) return at
    }
    let nearest = place
    for (let at = place + 1; at < this.count; at++) {
      if (this.leg(city, this.tour[at]) < this.leg(city, this.tour[nearest])) nearest = at
    }
    return nearest
  }

  private leg(from: number, to: number): number {
    return this.tables.legs[from * this.count + to]
  }

  /** The next city, where `way` is 1, or the one before, where it is count − 1. */
  private beside(city: number, way: number): number {
    const place = this.places[city] + way
    return this.tour[place < this.count ? place : place - this.count]
  }

  /** Tries to replace one of a city's legs with a shorter one to a neighbour. */
  private moveAt(city: number): boolean {
    const {neighbours, neighbourCount} = this.tables
    for (let side = 0; side < 2; side++) {
      const way = side === 0 ? 1 : this.count - 1
      const next = this.beside(city, way)
      for (let rank = 0; rank < neighbourCount; rank++) {
        const near = neighbours[city * neighbourCount + rank]
        const gain = this.leg(city, next) - this.leg(city, near)
        if (gain <= 0) break
        const afterNear = this.beside(near, way)
        if (gain + this.leg(near, afterNear) - this.leg(next, afterNear) > 0) {
          this.reconnect(city, next, near, afterNear)
          return true
        }
        if (this.moveStretch(city, next, near, way, gain)) return true
      }
    }
    return false
  }

  /** Or-opt: takes out the stretch from `first` to `city`, and puts it in with `city` beside `near`. */
  private moveStretch(city: number, next: number, near: number, way: number, gain: number): boolean {
    const back = this.count - way
    const afterNear = this.beside(near, way)
    const beforeNear = this.beside(near, back)
    for (let length = 0, first = city; length < LONGEST_STRETCH; length++) {
      const before = this.beside(first, back)
      if (before === near) break
      const freed = gain + this.leg(before, first) - this.leg(before, next)
      if (freed + this.leg(near, afterNear) - this.leg(first, afterNear) > 0) {
        this.reconnect(before, first, near, afterNear)
        this.reconnect(before, near, next, city)
        return true
      }
      if (freed + this.leg(beforeNear, near) - this.leg(beforeNear, first) > 0) {
        this.reconnect(before, first, beforeNear, near)
        this.reconnect(before, beforeNear, next, city)
        this.reconnect(beforeNear, city, first, near)
        return true
      }
      first = before
    }
    return false
  }

  /** Replaces the legs a–b and c–d, which run the same way round, with a–c and b–d, by reversing the shorter side. */
  private reconnect(a: number, b: number, c: number, d: number): void {
    const {tour, places, count, isAwake} = this
    isAwake[a] = isAwake[b] = isAwake[c] = isAwake[d] = 1
    const isForward = this.beside(a, 1) === b
    let low = places[isForward ? b : c]
    let high = places[isForward ? c : b]
    let length = ((high + count - low) % count) + 1
    if (2 * length > count) {
      const outerLow = (high + 1) % count
      high = (low + count - 1) % count
      low = outerLow
      length = count - length
    }
    this.shiftCount += length
    for (; length > 1; length -= 2) {
      const city = tour[low]
      tour[low] = tour[high]
      tour[high] = city
      places[tour[low]] = low
      places[city] = high
      low = low + 1 === count ? 0 : low + 1
      high = high === 0 ? count - 1 : high - 1
    }
  }
}

export function tourScorer(objective: TourObjective, tables = tourTables(objective)): Scorer {
  const {count} = objective.cities
  const search = new TourSearch(tables, count)
  const tour = new Int32Array(count)
  return {
    improve(child, isRandom): void {
      child.unpack(tour)
      search.improve(tour, isRandom)
      child.pack(tour)
    },
    fitness(child): number {
      child.unpack(tour)
      let total = tables.legs[tour[count - 1] * count + tour[0]]
      for (let place = 1; place < count; place++) total += tables.legs[tour[place - 1] * count + tour[place]]
      return total * objective.unit
    },
  }
}
