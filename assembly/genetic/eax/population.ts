// Every tour of the population, and how many of them use each edge.
import {cityCount, NEIGHBOUR_SLOTS, neighbourSlot} from './cities'
import {addInt, allocate, allocateInts, intAt, realAt, setInt, setReal} from '../arrays'

/** i32[individual][city][2]: the two cities beside each, in no order. */
export let population: usize = 0
let size = 0
/** i32[city][NEIGHBOUR_SLOTS]. The few edges that join no neighbours are counted when they are asked for. */
let edgeCounts: usize = 0
/** f64[count]: what an edge that so many tours use adds to the population's entropy. */
let entropies: usize = 0

export function openPopulation(individualCount: i32): void {
  size = individualCount
  population = allocate((<usize>size * <usize>cityCount) << 3)
  edgeCounts = allocateInts(cityCount * NEIGHBOUR_SLOTS)
  entropies = allocateInts(2 * (size + 2))
  for (let count = 1; count <= size; count++) {
    const share = <f64>count / <f64>size
    setReal(entropies, count, -share * Math.log(share))
  }
}

// @inline
export function linksOf(individual: i32): usize {
  return population + ((<usize>individual * <usize>cityCount) << 3)
}

// @inline
function countLink(city: i32, other: i32, step: i32): void {
  const slot = neighbourSlot(city, other)
  if (slot >= 0) addInt(edgeCounts, slot, step)
}

export function countEdges(): void {
  memory.fill(edgeCounts, 0, <usize>(cityCount * NEIGHBOUR_SLOTS * 4))
  for (let individual = 0; individual < size; individual++) {
    const links = linksOf(individual)
    for (let at = 0; at < 2 * cityCount; at++) countLink(at >> 1, intAt(links, at), 1)
  }
}

/** `changes` is i32[count][3]: a city and its two new links. */
export function applyChanges(individual: i32, changes: usize, count: i32): void {
  const links = linksOf(individual)
  for (let at = 0; at < 3 * count; at += 3) {
    const city = intAt(changes, at)
    for (let side = 0; side < 2; side++) {
      const other = intAt(changes, at + 1 + side)
      countLink(city, intAt(links, 2 * city + side), -1)
      countLink(city, other, 1)
      setInt(links, 2 * city + side, other)
    }
  }
}

function edgeCount(one: i32, other: i32): i32 {
  let slot = neighbourSlot(one, other)
  if (slot < 0) slot = neighbourSlot(other, one)
  if (slot >= 0) return intAt(edgeCounts, slot)
  let count = 0
  for (let individual = 0; individual < size; individual++) {
    const links = linksOf(individual)
    count += i32(intAt(links, 2 * one) == other) + i32(intAt(links, 2 * one + 1) == other)
  }
  return count
}

/** How the entropy of the edges changes when one tour more (`step` is 1) or fewer (−1) uses this one. */
export function entropyChange(one: i32, other: i32, step: i32): f64 {
  const count = edgeCount(one, other)
  return realAt(entropies, max(0, count + step)) - realAt(entropies, count)
}
