// The first parent, laid out so that a child can be made from it, and undone, in time that follows the changes.
import {cityCount, leg} from './cities'
import {allocate, allocateInts, intAt, realAt, setInt, setReal} from '../arrays'

/** The parent: i32[place + 1], with the last city also before the first and the first also after the last. */
export let order: usize = 0
/** The parent: i32[city]. */
export let places: usize = 0
/** The parent: f64[place], the leg that arrives there, and the first again. */
let arrivals: usize = 0
/** The child: i32[city][2] and f64[city][2], each city's links and their lengths. */
export let links: usize = 0
export let linkLegs: usize = 0
/** The cities whose links the child has changed. */
export let touched: usize = 0
export let touchedCount = 0
let isTouched: usize = 0

export function openParent(): void {
  order = allocateInts(cityCount + 2) + 4
  places = allocateInts(cityCount)
  arrivals = allocateInts(2 * cityCount + 2)
  links = allocateInts(2 * cityCount)
  linkLegs = allocateInts(4 * cityCount)
  touched = allocateInts(cityCount)
  isTouched = allocate(cityCount)
}

/** Makes the tour with these links the parent, and the child a copy of it. */
export function takeParent(tourLinks: usize): void {
  let last = intAt(tourLinks, 0)
  let city = 0
  setInt(order, -1, last)
  for (let place = 0; place < cityCount; place++) {
    const next = intAt(tourLinks, 2 * city) ^ intAt(tourLinks, 2 * city + 1) ^ last
    const length = leg(last, city)
    setInt(order, place, city)
    setInt(places, city, place)
    setReal(arrivals, place, length)
    setInt(links, 2 * city, last)
    setInt(links, 2 * city + 1, next)
    setReal(linkLegs, 2 * city, length)
    setReal(linkLegs, 2 * last + 1, length)
    last = city
    city = next
  }
  setInt(order, cityCount, 0)
  setReal(arrivals, cityCount, realAt(arrivals, 0))
}

// @inline
export function isLinked(city: i32, other: i32): bool {
  return intAt(links, 2 * city) == other || intAt(links, 2 * city + 1) == other
}

/** Changes one end of one of the child's edges, and returns the old edge's length. */
// @inline
export function relink(city: i32, old: i32, other: i32, length: f64): f64 {
  setInt(touched, touchedCount, city)
  touchedCount += 1 - load<u8>(isTouched + city)
  store<u8>(isTouched + city, 1)
  const at = 2 * city + i32(intAt(links, 2 * city) != old)
  const oldLength = realAt(linkLegs, at)
  setInt(links, at, other)
  setReal(linkLegs, at, length)
  return oldLength
}

/** Makes the child a copy of the parent again. */
export function undo(): void {
  for (let at = 0; at < touchedCount; at++) {
    const city = intAt(touched, at)
    const place = intAt(places, city)
    store<u8>(isTouched + city, 0)
    setInt(links, 2 * city, intAt(order, place - 1))
    setInt(links, 2 * city + 1, intAt(order, place + 1))
    v128.store(linkLegs + ((<usize>city) << 4), v128.load(arrivals + ((<usize>place) << 3)))
  }
  touchedCount = 0
}

/** The place in the parent after which its edge between these cities lies. */
// @inline
export function placeOfEdge(one: i32, other: i32): i32 {
  const place = intAt(places, one)
  return intAt(order, place + 1) == other ? place : intAt(places, other)
}
