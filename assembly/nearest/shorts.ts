// Copies of points in i16, whose distances take half the work. They give lower bounds.
//
// Proof: a copy is (point − centre) × scale, rounded, so it lies within √d / 2 of that, and a trifle for the rounding of f32.
// By the triangle inequality, two copies' distance is the points' times the scale, within √d + 1. A copy is used only
// while its norm is at most MAX_NORM, so no difference and no sum of squares overflows.
import {distanceBetween} from './bounds'
import {featureCount, pointBytes} from './rows'

const MAX_NORM: f32 = 15000

let centre: usize = 0
let scale: f32 = 0
let shortBytes: usize = 0
/** The row's copy, and then each anchor's. */
let copies: usize = 0

function scaled(point: usize, at: usize): v128 {
  if (at >= pointBytes) return i32x4.splat(0)
  const value = f32x4.mul(f32x4.sub(v128.load(point + at), v128.load(centre + at)), f32x4.splat(scale))
  // Adding 1.5 × 2^23 leaves the nearest integer in the low bits.
  const shift = f32x4.splat(12582912)
  return i32x4.sub(f32x4.add(value, shift), shift)
}

function copy(point: usize, target: usize): void {
  for (let at: usize = 0; at < shortBytes; at += 16) {
    v128.store(target + at, i16x8.narrow_i32x4_s(scaled(point, 2 * at), scaled(point, 2 * at + 16)))
  }
}

/** `room` is zeroed, and holds a point and then k + 1 copies, each padded to whole vectors. */
export function copyAnchors(anchors: usize, k: usize, room: usize): void {
  centre = room
  copies = room + pointBytes
  shortBytes = ((featureCount + 7) & ~7) * 2
  const share = f32x4.splat(1 / f32(k))
  for (let anchor = anchors; anchor < anchors + k * pointBytes; anchor += pointBytes) {
    for (let at: usize = 0; at < pointBytes; at += 16) {
      v128.store(centre + at, f32x4.add(v128.load(centre + at), f32x4.mul(v128.load(anchor + at), share)))
    }
  }
  // The floor covers squares that vanish.
  let reach: f32 = 1e-12
  for (let anchor: usize = 0; anchor < k; anchor++)
    reach = max(reach, distanceBetween(anchors + anchor * pointBytes, centre))
  // Rows lie farther out than their means.
  scale = MAX_NORM / (2.5 * reach)
  for (let anchor: usize = 0; anchor < k; anchor++)
    copy(anchors + anchor * pointBytes, copies + (1 + anchor) * shortBytes)
}

/** False where the row lies too far out to be copied. */
export function copyRow(point: usize): bool {
  if (!(scale > 0 && distanceBetween(point, centre) * scale <= MAX_NORM)) return false
  copy(point, copies)
  return true
}

function addSquares(sum: v128, left: v128, right: v128): v128 {
  const difference = i16x8.sub(left, right)
  return i32x4.add(sum, i32x4.dot_i16x8_s(difference, difference))
}

/** Lower bounds on the row's distance from four anchors, whose indices lie at `list`. */
export function lowerBoundsOfFour(list: usize): v128 {
  const row = copies
  const end = shortBytes
  const first = row + (1 + load<usize>(list)) * end
  const second = row + (1 + load<usize>(list, 4)) * end
  const third = row + (1 + load<usize>(list, 8)) * end
  const fourth = row + (1 + load<usize>(list, 12)) * end
  let a = i32x4.splat(0)
  let b = a
  let c = a
  let d = a
  for (let at: usize = 0; at < end; at += 16) {
    const point = v128.load(row + at)
    a = addSquares(a, point, v128.load(first + at))
    b = addSquares(b, point, v128.load(second + at))
    c = addSquares(c, point, v128.load(third + at))
    d = addSquares(d, point, v128.load(fourth + at))
  }
  const ab = i32x4.add(v128.shuffle<i32>(a, b, 0, 4, 1, 5), v128.shuffle<i32>(a, b, 2, 6, 3, 7))
  const cd = i32x4.add(v128.shuffle<i32>(c, d, 0, 4, 1, 5), v128.shuffle<i32>(c, d, 2, 6, 3, 7))
  const squares = i32x4.add(v128.shuffle<i64>(ab, cd, 0, 2), v128.shuffle<i64>(ab, cd, 1, 3))
  const distances = f32x4.sub(f32x4.sqrt(f32x4.convert_i32x4_s(squares)), f32x4.splat(sqrt<f32>(f32(featureCount)) + 1))
  return f32x4.div(distances, f32x4.splat(scale))
}
