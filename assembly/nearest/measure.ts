// Each row's cost, for seeding and the inertia.
import {factors, featureCount, loadScaled, pointBytes, points, TILE_ROWS, tile, transposePoints, weightOf} from './rows'

const distances = memory.data(32, 16)
const tileRows = memory.data(32, 16)

function rowAt(index: usize): usize {
  return usize(load<u32>(tileRows + index * 4))
}

/**
 * `assignments` is 0 where there is one anchor, and `anchors` is 0 where there is none. With a `mark`, only the rows
 * whose byte in `marks` has that bit are read.
 */
export function measure(
  start: usize,
  end: usize,
  anchors: usize,
  assignments: usize,
  costs: usize,
  isWeighted: bool,
  keepsLower: bool,
  marks: usize,
  mark: u32,
): void {
  for (let row = start; row < end; ) {
    let count: usize = 0
    for (; row < end && count < TILE_ROWS; row++) {
      store<u32>(tileRows + count * 4, u32(row))
      count += usize(mark == 0 || (load<u8>(marks + row) & mark) != 0)
    }
    if (anchors != 0) ownDistances(count, anchors, assignments)
    for (let index: usize = 0; index < count; index++) {
      let cost: f32 = anchors == 0 ? 1 : load<f32>(distances + index * 4)
      if (isWeighted) cost *= weightOf(rowAt(index))
      const place = costs + rowAt(index) * 4
      if (!keepsLower || cost < load<f32>(place)) store<f32>(place, cost)
    }
  }
}

function ownDistances(count: usize, anchors: usize, assignments: usize): void {
  for (let index: usize = 0; index < count; index++) {
    const row = rowAt(index)
    const point = points + index * pointBytes
    const anchor = anchors + (assignments == 0 ? 0 : usize(load<u32>(assignments + row * 4)) * pointBytes)
    loadScaled(row, factors, point)
    for (let at: usize = 0; at < pointBytes; at += 16) {
      v128.store(point + at, f32x4.sub(v128.load(point + at), v128.load(anchor + at)))
    }
  }
  transposePoints()
  let low = f32x4.splat(0)
  let high = low
  for (let at = tile; at < tile + featureCount * 32; at += 32) {
    low = f32x4.add(low, f32x4.mul(v128.load(at), v128.load(at)))
    high = f32x4.add(high, f32x4.mul(v128.load(at, 16), v128.load(at, 16)))
  }
  v128.store(distances, low)
  v128.store(distances, high, 16)
}
