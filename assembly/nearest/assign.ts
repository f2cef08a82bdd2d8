// Finds each row's nearest anchor, and skips the rows that provably cannot move (Hamerly's bounds).
// A row keeps an upper bound on its distance to its own anchor and a lower bound on that to any other. Every bound is
// widened by the rounding of f32, so a row is skipped only where the full comparison would leave it in place.
import {DOWN, distanceBetween, FLOOR, slack, squaredDistance, UP} from './bounds'
import {factors, loadScaled, pointBytes, points, TILE_ROWS, tileDistances, transposePoints} from './rows'

const distances = memory.data(128, 16)
const waitingRows = memory.data(32, 16)
/** Of the waiting rows: the least distances, their indices, and the next least, TILE_ROWS each. */
const ranking = memory.data(96, 16)

/**
 * Fills `motion` with four f32 an anchor: how far it moved since `before`, the farthest that any other did, and with
 * `withGaps` half its distance to the nearest other.
 */
export function measureGaps(before: usize, anchors: usize, k: usize, motion: usize, withGaps: bool): void {
  const wider: f32 = 1 + slack()
  let most: f32 = 0
  let second: f32 = 0
  for (let index: usize = 0; index < k; index++) {
    const drift = distanceBetween(before + index * pointBytes, anchors + index * pointBytes) * wider + FLOOR
    store<f32>(motion + index * 16, drift)
    store<f32>(motion + index * 16, withGaps ? Infinity : 0, 8)
    second = max(second, min(most, drift))
    most = max(most, drift)
  }
  for (let index: usize = 0; index < k; index++) {
    const own = motion + index * 16
    store<f32>(own, load<f32>(own) == most ? second : most, 4)
    for (let other: usize = 0; withGaps && other < index; other++) {
      const gap = distanceBetween(anchors + index * pointBytes, anchors + other * pointBytes) / (2 * wider)
      store<f32>(own, min(load<f32>(own, 8), gap), 8)
      store<f32>(motion + other * 16, min(load<f32>(motion + other * 16, 8), gap), 8)
    }
  }
}

export function resetBounds(rowCount: usize, bounds: usize): void {
  for (let row: usize = 0; row < rowCount; row++) {
    store<f32>(bounds + row * 8, Infinity)
    store<f32>(bounds + row * 8, 0, 4)
  }
}

function rank(first: usize, count: usize): void {
  for (let half: usize = 0; half < 32; half += 16) {
    let least = v128.load(ranking + half)
    let indices = v128.load(ranking + half, 32)
    let next = v128.load(ranking + half, 64)
    for (let index: usize = 0; index < count; index++) {
      const distance = v128.load(distances + index * 32 + half)
      indices = v128.bitselect(i32x4.splat(i32(first + index)), indices, f32x4.lt(distance, least))
      next = f32x4.pmin(next, f32x4.pmax(least, distance))
      least = f32x4.pmin(least, distance)
    }
    v128.store(ranking + half, least)
    v128.store(ranking + half, indices, 32)
    v128.store(ranking + half, next, 64)
  }
}

function compareWaiting(
  count: usize,
  anchors: usize,
  knownCount: usize,
  k: usize,
  assignments: usize,
  bounds: usize,
): void {
  transposePoints()
  for (let half: usize = 0; half < 32; half += 16) {
    v128.store(ranking + half, f32x4.splat(Infinity))
    v128.store(ranking + half, i32x4.splat(0), 32)
    v128.store(ranking + half, f32x4.splat(f32.MAX_VALUE), 64)
  }
  for (let index: usize = 0; knownCount > 0 && index < count; index++) {
    const own = load<usize>(assignments + load<u32>(waitingRows + index * 4) * 4)
    const distance = squaredDistance(points + index * pointBytes, anchors + own * pointBytes)
    store<f32>(ranking + index * 4, distance)
    store<u32>(ranking + index * 4, own, 32)
    store<f32>(ranking + index * 4, distance, 64)
  }
  for (let first = knownCount & ~3; first < k; first += 4) {
    tileDistances(anchors + first * pointBytes, distances)
    rank(first, min<usize>(4, k - first))
  }
  const wider: f32 = 1 + slack()
  const narrower: f32 = 1 - slack()
  for (let index: usize = 0; index < count; index++) {
    const row = load<u32>(waitingRows + index * 4)
    store<u32>(assignments + row * 4, load<u32>(ranking + index * 4, 32))
    store<f32>(bounds + row * 8, sqrt<f32>(load<f32>(ranking + index * 4)) * wider + FLOOR)
    store<f32>(bounds + row * 8, sqrt<f32>(load<f32>(ranking + index * 4, 64)) * narrower, 4)
  }
}

/**
 * `anchors` has room for k rounded up to four. `bounds` is f32[row][upper, lower]. With new bounds, each row may be
 * assigned already among the first `knownCount` anchors.
 */
export function assign(
  start: usize,
  end: usize,
  anchors: usize,
  knownCount: usize,
  k: usize,
  motion: usize,
  assignments: usize,
  bounds: usize,
): void {
  const wider: f32 = 1 + slack()
  let count: usize = 0
  for (let row = start; row < end; row++) {
    const index = usize(load<u32>(assignments + row * 4))
    const own = motion + index * 16
    const bound = bounds + row * 8
    let upper = (load<f32>(bound) + load<f32>(own)) * UP
    const lower = (load<f32>(bound, 4) - load<f32>(own, 4)) * DOWN
    const gap = load<f32>(own, 8)
    const limit = lower > gap ? lower : gap
    store<f32>(bound, upper)
    store<f32>(bound, lower, 4)
    if (upper * wider < limit) continue

    const point = points + count * pointBytes
    loadScaled(row, factors, point)
    if (upper < Infinity) {
      upper = distanceBetween(point, anchors + index * pointBytes) * wider + FLOOR
      store<f32>(bound, upper)
      if (upper * wider < limit) continue
    }
    store<u32>(waitingRows + count * 4, row)
    if (++count < TILE_ROWS) continue
    compareWaiting(count, anchors, knownCount, k, assignments, bounds)
    count = 0
  }
  if (count > 0) compareWaiting(count, anchors, knownCount, k, assignments, bounds)
}
