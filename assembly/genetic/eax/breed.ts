// Breeds one pair: makes many children, and keeps the one that saves most length for the diversity that it costs.
import {block, chooseBlock, findAdjacentCycles} from './blocks'
import {makeChild} from './child'
import {cityCount} from './cities'
import {cycleCount, cycleStarts, findCycles} from './cycles'
import {isLinked, links, order, places, takeParent, touched, touchedCount, undo} from './parent'
import {entropyChange, linksOf} from './population'
import {allocateInts, intAt, setInt, shuffleRange} from '../arrays'

/** Stands for the loss of a child that loses no diversity. */
const LEAST_LOSS = 1e-9

/** What turns the parent into the chosen child: i32[changeCount][3], a city and its two links. */
export let changes: usize = 0
export let changeCount = 0
/** How many children the last pair had. */
export let triedCount = 0
let turns: usize = 0
let bestWorth: f64 = 0
let bestGain: f64 = 0

export function openBreeding(): void {
  changes = allocateInts(3 * cityCount)
  turns = allocateInts(cityCount)
}

function entropyLoss(): f64 {
  let change: f64 = 0
  for (let at = 0; at < touchedCount; at++) {
    const city = intAt(touched, at)
    const place = intAt(places, city)
    const before = intAt(order, place - 1)
    const after = intAt(order, place + 1)
    if (!isLinked(city, after)) change += entropyChange(city, after, -1)
    for (let side = 0; side < 2; side++) {
      const other = intAt(links, 2 * city + side)
      if (other > city && other != before && other != after) change += entropyChange(city, other, 1)
    }
  }
  return -change
}

/** Whether the child has taken most of the edges that only the mate had. */
function isLikeMate(mate: usize): bool {
  let takenCount = 0
  for (let at = 0; at < touchedCount; at++) {
    const city = intAt(touched, at)
    const place = intAt(places, city)
    for (let side = 0; side < 2; side++) {
      const other = intAt(mate, 2 * city + side)
      takenCount +=
        i32(isLinked(city, other)) - i32(intAt(order, place - 1) == other || intAt(order, place + 1) == other)
    }
  }
  // Each edge was counted from both its ends, and the cycles hold as many of the parent's as of the mate's.
  return 2 * takenCount > intAt(cycleStarts, cycleCount)
}

function worthOf(gain: f64): f64 {
  return gain > 0 ? gain / max(LEAST_LOSS, entropyLoss()) : 0
}

function keep(gain: f64, worth: f64): void {
  bestWorth = worth
  bestGain = gain
  changeCount = touchedCount
  for (let at = 0; at < touchedCount; at++) {
    const city = intAt(touched, at)
    setInt(changes, 3 * at, city)
    setInt(changes, 3 * at + 1, intAt(links, 2 * city))
    setInt(changes, 3 * at + 2, intAt(links, 2 * city + 1))
  }
}

function endChild(): void {
  triedCount++
  undo()
}

/** Each child takes one cycle. With several broods, one more child takes the best cycle of each. */
function breedLocally(childCount: i32): void {
  shuffleRange(turns, cycleCount)
  let winnerCount = 0
  for (let first = 0; first < cycleCount; first += childCount) {
    let winnerWorth: f64 = 0
    for (let turn = first; turn < min(cycleCount, first + childCount); turn++) {
      const gain = makeChild(turns + ((<usize>turn) << 2), 1)
      const worth = worthOf(gain)
      if (worth > bestWorth) keep(gain, worth)
      endChild()
      if (worth <= winnerWorth) continue
      winnerWorth = worth
      setInt(block, winnerCount, intAt(turns, turn))
    }
    winnerCount += i32(winnerWorth > 0)
  }
  if (winnerCount < 2) return
  const gain = makeChild(block, winnerCount)
  if (gain > bestGain) keep(gain, bestWorth)
  endChild()
}

/** Each child takes a block of cycles. */
function breedGlobally(mate: usize, childCount: i32): void {
  findAdjacentCycles()
  for (let made = 0; made < min(cycleCount, childCount); made++) {
    const gain = makeChild(block, chooseBlock())
    const worth = worthOf(gain)
    if (worth > bestWorth && !isLikeMate(mate)) keep(gain, worth)
    endChild()
  }
}

/** Fills `changes`, and returns by how much they shorten the parent. The population stays. No broods means blocks. */
export function breed(parent: i32, mate: i32, childCount: i32, broodCount: i32): f64 {
  changeCount = triedCount = 0
  bestWorth = bestGain = 0
  findCycles(linksOf(parent), linksOf(mate), broodCount > 0 ? childCount * broodCount : cityCount)
  if (cycleCount == 0) return 0
  takeParent(linksOf(parent))
  if (broodCount > 0) breedLocally(childCount)
  else breedGlobally(linksOf(mate), childCount)
  return bestGain
}
