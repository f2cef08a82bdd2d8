// Follows rows down trees. Layout: packTree in src/algorithms/boost/packing.ts. Twin: shaders/boost/walk.wgsl.

/** Rows whose bins and scores stay in the first cache while every tree visits them. */
const TILE_ROWS: u32 = 256

/** The offset from the root, in bytes, of the node that follows this one. */
// @inline
export function stepDown(root: usize, offset: u32, rowBins: usize): u32 {
  const node = root + offset
  const bin = u32(load<u8>(rowBins + load<u32>(node)))
  const test = load<u32>(node, 8)
  let goesRight = u32(bin - (test >> 8) > (test & 255))
  if (test >= 512) goesRight = (u32(load<u8>(root + (test >> 9) * 16 + (bin >> 3))) >> (bin & 7)) & 1
  return (load<u32>(node, 4) + goesRight) << 4
}

/** Four rows go down together, because each step waits for three loads in a row. */
function addTree(root: usize, depth: u32, bins: usize, rowBytes: u32, scores: usize, rowCount: u32): void {
  const end = scores + rowCount * 4
  for (; scores + 16 <= end; scores += 16, bins += 4 * rowBytes) {
    let first: u32 = 0
    let second: u32 = 0
    let third: u32 = 0
    let fourth: u32 = 0
    for (let level: u32 = 0; level < depth; level++) {
      first = stepDown(root, first, bins)
      second = stepDown(root, second, bins + rowBytes)
      third = stepDown(root, third, bins + 2 * rowBytes)
      fourth = stepDown(root, fourth, bins + 3 * rowBytes)
    }
    let values = v128.load32_zero(root + first, 12)
    values = v128.load32_lane(root + second, values, 1, 12)
    values = v128.load32_lane(root + third, values, 2, 12)
    values = v128.load32_lane(root + fourth, values, 3, 12)
    v128.store(scores, f32x4.add(v128.load(scores), values))
  }
  for (; scores < end; scores += 4, bins += rowBytes) {
    let offset: u32 = 0
    for (let level: u32 = 0; level < depth; level++) offset = stepDown(root, offset, bins)
    store<f32>(scores, load<f32>(scores) + load<f32>(root + offset, 12))
  }
}

/** Adds whole rounds of trees, as `joinTrees` lays them out, to `scoreCount` lines of f32 that lie `lineLength` apart. */
export function addTrees(
  bins: usize,
  rowCount: u32,
  wordCount: u32,
  trees: usize,
  treeCount: u32,
  scores: usize,
  scoreCount: u32,
  lineLength: u32,
): void {
  for (let row: u32 = 0; row < rowCount; row += TILE_ROWS) {
    for (let tree: u32 = 0; tree < treeCount; tree++) {
      const root = trees + load<u32>(trees + tree * 16) * 16
      const line = scores + ((tree % scoreCount) * lineLength + row) * 4
      const depth = load<u32>(trees + tree * 16, 4)
      addTree(root, depth, bins + row * wordCount * 4, wordCount * 4, line, min(TILE_ROWS, rowCount - row))
    }
  }
}
