// Reads stored rows as points. In this memory a point, like an anchor, is padded with zeros to whole vectors.

/** Distances are summed for this many rows at once, a row a lane, so that each sum keeps its column order. */
export const TILE_ROWS: usize = 8

export let featureCount: usize = 0
export let pointBytes: usize = 0
export let factors: usize = 0
export let isWeighted: bool = false
/** Room for TILE_ROWS points, and for the same as f32[feature][TILE_ROWS]. */
export let points: usize = 0
export let tile: usize = 0

let rows: usize = 0
let rowBytes: usize = 0
let slots: usize = 0
let weightOffset: usize = 0
let weightFactor: f32 = 1

/** `slotTable` is 0 where the features are a row's first slots. `scratch` holds 2 × TILE_ROWS points. */
export function configure(
  firstRow: usize,
  width: usize,
  features: usize,
  slotTable: usize,
  factorTable: usize,
  weightSlot: i32,
  weightScale: f32,
  scratch: usize,
): void {
  rows = firstRow
  rowBytes = width * 4
  featureCount = features
  pointBytes = ((features + 3) & ~3) * 4
  slots = slotTable
  factors = factorTable
  isWeighted = weightSlot >= 0
  weightOffset = usize(weightSlot) * 4
  weightFactor = weightScale
  points = scratch
  tile = scratch + TILE_ROWS * pointBytes
}

export function weightOf(row: usize): f32 {
  return isWeighted ? load<f32>(rows + row * rowBytes + weightOffset) * weightFactor : 1
}

/** Writes a row's features, each times its entry of `scales`. */
export function loadScaled(row: usize, scales: usize, target: usize): void {
  const source = rows + row * rowBytes
  const end = featureCount * 4
  let at: usize = 0
  if (slots == 0) {
    for (; at + 16 <= end; at += 16) v128.store(target + at, f32x4.mul(v128.load(source + at), v128.load(scales + at)))
    if (at == end) return
    const isFeature = i32x4.lt_u(i32x4(0, 4, 8, 12), i32x4.splat(i32(end - at)))
    v128.store(target + at, f32x4.mul(v128.and(v128.load(source + at), isFeature), v128.load(scales + at)))
    return
  }
  for (; at < end; at += 4)
    store<f32>(target + at, load<f32>(source + load<u32>(slots + at) * 4) * load<f32>(scales + at))
}

/** Turns `points` into `tile`. */
export function transposePoints(): void {
  const stride = pointBytes
  for (let half: usize = 0; half < 2; half++) {
    const source = points + half * 4 * stride
    let target = tile + half * 16
    for (let at = source; at < source + stride; at += 16, target += 128) {
      const a = v128.load(at)
      const b = v128.load(at + stride)
      const c = v128.load(at + 2 * stride)
      const d = v128.load(at + 3 * stride)
      const abLow = v128.shuffle<f32>(a, b, 0, 4, 1, 5)
      const abHigh = v128.shuffle<f32>(a, b, 2, 6, 3, 7)
      const cdLow = v128.shuffle<f32>(c, d, 0, 4, 1, 5)
      const cdHigh = v128.shuffle<f32>(c, d, 2, 6, 3, 7)
      v128.store(target, v128.shuffle<f64>(abLow, cdLow, 0, 2))
      v128.store(target, v128.shuffle<f64>(abLow, cdLow, 1, 3), 32)
      v128.store(target, v128.shuffle<f64>(abHigh, cdHigh, 0, 2), 64)
      v128.store(target, v128.shuffle<f64>(abHigh, cdHigh, 1, 3), 96)
    }
  }
}

/** Writes f32[4][TILE_ROWS]: the squared distances from the tile's rows to four consecutive anchors. */
export function tileDistances(anchors: usize, target: usize): void {
  const stride = pointBytes
  let low0 = f32x4.splat(0)
  let high0 = low0
  let low1 = low0
  let high1 = low0
  let low2 = low0
  let high2 = low0
  let low3 = low0
  let high3 = low0
  const end = tile + featureCount * 32
  for (let at = tile, anchor = anchors; at < end; at += 32, anchor += 4) {
    const low = v128.load(at)
    const high = v128.load(at, 16)
    let value = v128.load32_splat(anchor)
    low0 = addSquare(low0, low, value)
    high0 = addSquare(high0, high, value)
    value = v128.load32_splat(anchor + stride)
    low1 = addSquare(low1, low, value)
    high1 = addSquare(high1, high, value)
    value = v128.load32_splat(anchor + 2 * stride)
    low2 = addSquare(low2, low, value)
    high2 = addSquare(high2, high, value)
    value = v128.load32_splat(anchor + 3 * stride)
    low3 = addSquare(low3, low, value)
    high3 = addSquare(high3, high, value)
  }
  v128.store(target, low0)
  v128.store(target, high0, 16)
  v128.store(target, low1, 32)
  v128.store(target, high1, 48)
  v128.store(target, low2, 64)
  v128.store(target, high2, 80)
  v128.store(target, low3, 96)
  v128.store(target, high3, 112)
}

export function addSquare(sum: v128, left: v128, right: v128): v128 {
  const difference = f32x4.sub(left, right)
  return f32x4.add(sum, f32x4.mul(difference, difference))
}
