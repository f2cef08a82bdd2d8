// Chooses sets of AB-cycles that give few subtours: the paper's "block2" strategy.
// Along the first parent, each edge that the mate lacks belongs to a cycle. A border lies between two such edges in a
// row of which just one is exchanged. A tabu search around a large cycle looks for the set with the fewest borders.
import {cityCount} from './cities'
import {drawBelow} from '../draws'
import {cycleCities, cycleCount, cycleLength, cycleStarts} from './cycles'
import {placeOfEdge} from './parent'
import {addInt, allocateInts, intAt, setInt} from '../arrays'

const LONGEST_TABU = 10
const MOST_IDLE_STEPS = 20

/** The set that was chosen: i32[chooseBlock()]. */
export let block: usize = 0
/** By place in the parent: one more than the cycle of the edge after it, or 0. */
let cycleAt: usize = 0
/** The cycles that lie before and after each edge of a cycle, laid out as `cycleCities`. */
let adjacent: usize = 0
let adjacentCounts: usize = 0
/** By cycle: 1 if it is in the set; how many of its adjacent edges are in the set; the last step in which it is tabu. */
let isChosen: usize = 0
let chosenAdjacent: usize = 0
let tabuUntil: usize = 0
let hasBeenCentre: usize = 0

export function openBlocks(): void {
  block = allocateInts(cityCount)
  cycleAt = allocateInts(cityCount)
  adjacent = allocateInts(2 * cityCount)
  adjacentCounts = allocateInts(cityCount)
  isChosen = allocateInts(cityCount)
  chosenAdjacent = allocateInts(cityCount)
  tabuUntil = allocateInts(cityCount)
  hasBeenCentre = allocateInts(cityCount)
}

function clearByCycle(array: usize): void {
  memory.fill(array, 0, (<usize>cycleCount) << 2)
}

function addAdjacent(cycle: i32, other: i32): void {
  setInt(adjacent, intAt(cycleStarts, cycle) + intAt(adjacentCounts, cycle), other)
  addInt(adjacentCounts, cycle, 1)
}

/** Call it once for a pair, when all its cycles are found. */
export function findAdjacentCycles(): void {
  clearByCycle(adjacentCounts)
  clearByCycle(hasBeenCentre)
  let lastPlace = 0
  for (let cycle = 0; cycle < cycleCount; cycle++) {
    for (let at = intAt(cycleStarts, cycle); at < intAt(cycleStarts, cycle + 1); at += 2) {
      const place = placeOfEdge(intAt(cycleCities, at), intAt(cycleCities, at + 1))
      setInt(cycleAt, place, cycle + 1)
      lastPlace = max(lastPlace, place)
    }
  }
  for (let place = 0, last = intAt(cycleAt, lastPlace) - 1; place <= lastPlace; place++) {
    const cycle = intAt(cycleAt, place) - 1
    if (cycle < 0) continue
    setInt(cycleAt, place, 0)
    if (cycle == last) continue
    addAdjacent(cycle, last)
    addAdjacent(last, cycle)
    last = cycle
  }
}

/** How the count of borders changes if the cycle joins or leaves the set. */
// @inline
function borderChange(cycle: i32): i32 {
  const joining = intAt(adjacentCounts, cycle) - 2 * intAt(chosenAdjacent, cycle)
  return select(-joining, joining, intAt(isChosen, cycle))
}

/** Returns the change in the count of borders. */
function toggle(cycle: i32): i32 {
  const change = borderChange(cycle)
  const step = 1 - 2 * intAt(isChosen, cycle)
  addInt(isChosen, cycle, step)
  for (let at = intAt(cycleStarts, cycle), end = at + intAt(adjacentCounts, cycle); at < end; at++) {
    addInt(chosenAdjacent, intAt(adjacent, at), step)
  }
  return change
}

function takeLargestCycle(): i32 {
  let largest = -1
  for (let cycle = 0; cycle < cycleCount; cycle++) {
    if (!intAt(hasBeenCentre, cycle) && (largest < 0 || cycleLength(cycle) > cycleLength(largest))) largest = cycle
  }
  setInt(hasBeenCentre, largest, 1)
  return largest
}

function listChosen(): i32 {
  let count = 0
  for (let cycle = 0; cycle < cycleCount; cycle++) {
    setInt(block, count, cycle)
    count += intAt(isChosen, cycle)
  }
  return count
}

/** The best move that is allowed, or −1. A tabu move is allowed if it changes the borders by less than `record`. */
function bestMove(centre: i32, step: i32, record: i32): i32 {
  let best = -1
  let least = i32.MAX_VALUE
  for (let cycle = 0; cycle < cycleCount; cycle++) {
    const change = borderChange(cycle)
    if (change >= least || cycle == centre || (intAt(isChosen, cycle) | intAt(chosenAdjacent, cycle)) == 0) continue
    if (intAt(tabuUntil, cycle) >= step && change >= record) continue
    best = cycle
    least = change
  }
  return best
}

/** Fills `block` around the largest cycle that has not been a centre yet, and returns its size. */
export function chooseBlock(): i32 {
  const centre = takeLargestCycle()
  clearByCycle(isChosen)
  clearByCycle(chosenAdjacent)
  clearByCycle(tabuUntil)
  let borderCount = toggle(centre)
  for (let cycle = 0; cycle < cycleCount; cycle++) {
    if (intAt(chosenAdjacent, cycle) > 0 && cycleLength(cycle) < cycleLength(centre) && drawBelow(2)) {
      setInt(tabuUntil, cycle, -1)
    }
  }
  for (let cycle = 0; cycle < cycleCount; cycle++) if (intAt(tabuUntil, cycle) < 0) borderCount += toggle(cycle)
  let fewest = borderCount
  let size = listChosen()
  for (let step = 1, lastGain = 0; step <= lastGain + MOST_IDLE_STEPS; step++) {
    const cycle = bestMove(centre, step, fewest - borderCount)
    if (cycle < 0) continue
    borderCount += toggle(cycle)
    setInt(tabuUntil, cycle, step + 1 + drawBelow(LONGEST_TABU))
    if (borderCount >= fewest) continue
    fewest = borderCount
    size = listChosen()
    lastGain = step
  }
  return size
}
