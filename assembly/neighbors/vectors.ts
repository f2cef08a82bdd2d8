// A chunk's rows and a batch's queries as points. Where a function takes `queries`, 0 stands for the rows.

export const NONE: u32 = 0xffffffff
/** The length of a 16-bit copy. src/primitives/neighbors/cpu/engine.ts counts on it. */
const SHORT_LENGTH: f32 = 32000

let rows: u32 = 0
let rowBytes: u32 = 0
let slots: u32 = 0
let factors: u32 = 0
let scratch: u32 = 0
export let featureBytes: u32 = 0
/** Points end in zeros, up to a whole vector. */
export let pointBytes: u32 = 0

/** `slotsAt` is 0 where the features are a row's first slots. `factorsAt` ends in zeros, and `scratchAt` has room for a point. */
export function configure(
  rowsAt: u32,
  width: u32,
  featureCount: u32,
  slotsAt: u32,
  factorsAt: u32,
  scratchAt: u32,
): void {
  rows = rowsAt
  rowBytes = 4 * width
  slots = slotsAt
  factors = factorsAt
  scratch = scratchAt
  featureBytes = 4 * featureCount
  pointBytes = (featureBytes + 15) & ~15
}

// @inline
function storedAt(row: u32, at: u32): u32 {
  return rows + row * rowBytes + (slots ? 4 * load<u32>(slots + at) : at)
}

/** A row's point lasts until the next call. */
export function pointOf(queries: u32, index: u32): u32 {
  if (queries) return queries + index * pointBytes
  const start = rows + index * rowBytes
  let at: u32 = 0
  for (; !slots && at + 16 <= featureBytes; at += 16)
    v128.store(scratch + at, f32x4.mul(v128.load(start + at), v128.load(factors + at)))
  for (; at < featureBytes; at += 4) store<f32>(scratch + at, load<f32>(storedAt(index, at)) * load<f32>(factors + at))
  return scratch
}

export function copyPoints(chosen: u32, count: u32, points: u32): void {
  for (let at: u32 = 0; at < count; at++)
    memory.copy(points + at * pointBytes, pointOf(0, load<u32>(chosen + 4 * at)), pointBytes)
}

function areEqual(left: u32, right: u32): bool {
  for (let at: u32 = 0; at < featureBytes; at += 4)
    if (load<u32>(storedAt(left, at)) != load<u32>(storedAt(right, at))) return false
  return true
}

/** Twin: shaders/neighbors/twins.wgsl. */
export function findTwins(rowCount: u32, table: u32, slotCount: u32, twins: u32): void {
  for (let row: u32 = 0; row < rowCount; row++) {
    let hash: u32 = 1
    for (let at: u32 = 0; at < featureBytes; at += 4)
      hash = rotl<u32>((hash ^ load<u32>(storedAt(row, at))) * 0x9e3779b1, 15)
    let slot = (hash * 0x85ebca6b) % slotCount
    while (load<u32>(table + 4 * slot) && !areEqual(load<u32>(table + 4 * slot) - 1, row)) slot = (slot + 1) % slotCount
    if (!load<u32>(table + 4 * slot)) store<u32>(table + 4 * slot, row + 1)
    store<u32>(twins + 4 * row, load<u32>(table + 4 * slot) - 1)
  }
}

/** In any order, so it serves for bounds alone. */
function squaresBetween(left: u32, right: u32, bytes: u32): f32 {
  let sums = f32x4.splat(0)
  for (let at: u32 = 0; at < bytes; at += 16) {
    const difference = f32x4.sub(v128.load(left + at), v128.load(right + at))
    sums = f32x4.add(sums, f32x4.mul(difference, difference))
  }
  sums = f32x4.add(sums, v128.shuffle<f32>(sums, sums, 2, 3, 0, 1))
  return f32x4.extract_lane(sums, 0) + f32x4.extract_lane(sums, 1)
}

/** Twin: shaders/neighbors/cells.wgsl. */
export function findCells(queries: u32, from: u32, to: u32, anchors: u32, anchorCount: u32, homes: u32): void {
  for (let index = from; index < to; index++) {
    const point = pointOf(queries, index)
    let least = f32.MAX_VALUE
    for (let anchor: u32 = 0; anchor < anchorCount; anchor++) {
      const squares = squaresBetween(point, anchors + anchor * pointBytes, pointBytes)
      if (squares >= least) continue
      least = squares
      store<u32>(homes + 8 * index, anchor)
    }
    store<f32>(homes + 8 * index, least, 4)
  }
}

/**
 * Makes the 16-bit copy of the first `columnCount` columns, a multiple of 4. Eight positions share a group, which is
 * f32[8] to undo their scaling, f32[8] of biases, then i16[column / 2][8][2]. Twin: shaders/neighbors/halve.wgsl.
 */
export function shorten(
  queries: u32,
  order: u32,
  from: u32,
  to: u32,
  centre: u32,
  biasShare: f32,
  columnCount: u32,
  shorts: u32,
): void {
  for (let position = from; position < to; position++) {
    const own = shorts + (position >> 3) * (64 + 16 * columnCount) + 4 * (position & 7)
    const index = load<u32>(order + 4 * position)
    const point = index == NONE ? centre : pointOf(queries, index)
    const squares = squaresBetween(point, centre, 4 * columnCount)
    const scale = f32x4.splat(squares > 7.7e-34 ? SHORT_LENGTH / sqrt<f32>(squares) : 0)
    store<f32>(own, sqrt<f32>(squares) / SHORT_LENGTH)
    store<f32>(own, index == NONE ? f32.MAX_VALUE / 4 : biasShare * squares, 32)
    for (let at: u32 = 0; at < 4 * columnCount; at += 16) {
      const scaled = f32x4.mul(f32x4.sub(v128.load(point + at), v128.load(centre + at)), scale)
      const whole = i32x4.trunc_sat_f32x4_s(f32x4.nearest(scaled))
      const narrow = i16x8.narrow_i32x4_s(whole, whole)
      store<i32>(own + 4 * at, i32x4.extract_lane(narrow, 0), 64)
      store<i32>(own + 4 * at, i32x4.extract_lane(narrow, 1), 96)
    }
  }
}
