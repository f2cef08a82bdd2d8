// As assign.ts, for wide rows. There one bound on all other anchors is too weak, and a row has room for many: it keeps one for
// each group of anchors, and a group is one anchor where room allows (Elkan's bounds). i16 copies rule out most of the
// rest. Distances are then summed in any order, and the shared function decides among those within rounding of the least.
import {DOWN, distanceBetween, FLOOR, slack, squaredDistance, UP} from './bounds'
import {factors, loadScaled, pointBytes, points} from './rows'
import {copyAnchors, copyRow, lowerBoundsOfFour} from './shorts'

const UNCOPIED = 0
const COPIED = 1
const TOO_FAR = 2
/** Of the present row. */
let copyState = UNCOPIED

let anchors: usize = 0
let anchorCount: usize = 0
let groupSize: usize = 0
let groupCount: usize = 0
/** u32[anchorCount + 8] and f32[anchorCount + 8]: the anchors that one row is compared with, and their distances. */
let listed: usize = 0
let distances: usize = 0

export function configureGroups(first: usize, k: usize, size: usize, scratch: usize, copies: usize): void {
  copyAnchors(first, k, copies)
  anchors = first
  anchorCount = k
  groupSize = size
  groupCount = (k + size - 1) / size
  listed = scratch
  distances = scratch + 4 * (k + 8)
}

function leastLane(values: v128): f32 {
  const pairs = f32x4.pmin(values, v128.shuffle<f32>(values, values, 2, 3, 0, 1))
  return min(f32x4.extract_lane(pairs, 0), f32x4.extract_lane(pairs, 1))
}

/**
 * Measures the four listed anchors from `place` on, and returns the least distance so far. One that the i16 copies rule
 * out gets their lower bound in place of its distance.
 */
function measureFour(place: usize, leastBefore: f32): f32 {
  if (copyState == UNCOPIED) copyState = copyRow(points) ? COPIED : TOO_FAR
  v128.store(distances + place * 4, copyState == COPIED ? lowerBoundsOfFour(listed + place * 4) : f32x4.splat(0))
  const wider: f32 = 1 + slack()
  let least = leastBefore
  for (let at = place * 4; at < place * 4 + 16; at += 4) {
    if (load<f32>(distances + at) > (least * wider + FLOOR) * wider) continue
    const distance = distanceBetween(points, anchors + load<usize>(listed + at) * pointBytes)
    store<f32>(distances + at, distance)
    least = min(least, distance)
  }
  return least
}

/** The shared function's choice among the listed anchors within `reach`. */
function winnerOf(count: usize, reach: f32): usize {
  let winner = count
  let least: f32 = -1
  for (let place: usize = 0; place < count; place++) {
    if (load<f32>(distances + place * 4) > reach) continue
    if (winner == count) {
      winner = place
      continue
    }
    const held = load<usize>(listed + winner * 4)
    const other = load<usize>(listed + place * 4)
    if (least < 0) least = squaredDistance(points, anchors + held * pointBytes)
    const squares = squaredDistance(points, anchors + other * pointBytes)
    if (squares > least || (squares == least && other > held)) continue
    winner = place
    least = squares
  }
  return winner
}

/** Compares the point with each group from `firstGroup` on that its bounds leave, and renews those. Returns the winner's place. */
function compareGroups(own: usize, ownDistance: f32, lowers: usize, firstGroup: usize): usize {
  const wider: f32 = 1 + slack()
  copyState = UNCOPIED
  store<u32>(listed, own)
  store<f32>(distances, ownDistance)
  let least = ownDistance
  let count: usize = 1
  let measuredCount: usize = 1
  for (let group = firstGroup; group < groupCount; group++) {
    if ((least * wider + FLOOR) * wider < load<f32>(lowers + group * 4)) continue
    store<f32>(lowers + group * 4, f32.MAX_VALUE)
    for (let anchor = group * groupSize, end = min(anchorCount, anchor + groupSize); anchor < end; anchor++) {
      if (anchor != own) store<u32>(listed + 4 * count++, anchor)
    }
    for (; measuredCount + 4 <= count; measuredCount += 4) least = measureFour(measuredCount, least)
  }
  if (measuredCount < count) {
    v128.store(listed + 4 * count, i32x4.splat(load<u32>(listed + 4 * measuredCount)))
    least = measureFour(measuredCount, least)
  }
  const winner = winnerOf(count, (least * wider + FLOOR) * wider)
  const narrower: f32 = 1 - slack()
  for (let place: usize = 0; place < count; place++) {
    if (place == winner) continue
    const lower = lowers + (load<usize>(listed + place * 4) / groupSize) * 4
    store<f32>(lower, min(load<f32>(lower), load<f32>(distances + place * 4) * narrower))
  }
  return winner
}

/** Lowers a row's bounds by their groups' drifts, and returns the least. */
function lowerBounds(lowers: usize, groupDrifts: usize, bytes: usize): f32 {
  let least = f32x4.splat(Infinity)
  for (let at: usize = 0; at < bytes; at += 16) {
    const lower = f32x4.mul(f32x4.sub(v128.load(lowers + at), v128.load(groupDrifts + at)), f32x4.splat(DOWN))
    v128.store(lowers + at, lower)
    least = f32x4.pmin(least, lower)
  }
  return leastLane(least)
}

/**
 * A row's bounds are f32: a lower one for each group, padded to whole vectors, then its upper one in a vector of its own.
 * Without `drifts` they are new and 0, and each row is assigned already among the first `knownCount` anchors.
 */
export function assignWide(
  start: usize,
  end: usize,
  knownCount: usize,
  drifts: usize,
  groupDrifts: usize,
  assignments: usize,
  bounds: usize,
): void {
  const wider: f32 = 1 + slack()
  const lowerBytes = ((groupCount + 3) & ~3) * 4
  for (let row = start; row < end; row++) {
    const own = usize(load<u32>(assignments + row * 4))
    const lowers = bounds + row * (lowerBytes + 16)
    const upper = lowers + lowerBytes
    let least: f32 = 0
    if (drifts != 0) {
      least = lowerBounds(lowers, groupDrifts, lowerBytes)
      store<f32>(upper, (load<f32>(upper) + load<f32>(drifts + own * 4)) * UP)
      if (load<f32>(upper) * wider < least) continue
    }
    loadScaled(row, factors, points)
    const distance = distanceBetween(points, anchors + own * pointBytes)
    store<f32>(upper, distance * wider + FLOOR)
    if (load<f32>(upper) * wider < least) continue
    const firstGroup = knownCount / groupSize
    if (drifts == 0) {
      for (let group: usize = 0; group < firstGroup; group++)
        store<f32>(lowers + group * 4, distance * (1 - 2 * slack()) - FLOOR)
      for (let at = groupCount * 4; at < lowerBytes; at += 4) store<f32>(lowers + at, f32.MAX_VALUE)
    }
    const winner = compareGroups(own, distance, lowers, firstGroup)
    store<u32>(assignments + row * 4, load<u32>(listed + winner * 4))
    store<f32>(upper, load<f32>(distances + winner * 4) * wider + FLOOR)
  }
}
