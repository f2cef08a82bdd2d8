// Reference: src/primitives/quantiles/keys.ts.

export function isMissing(bits: u32): bool {
  return (bits & 0x7fffffff) > 0x7f800000
}

export function keyOf(bits: u32): u32 {
  return bits > 0x80000000 ? ~bits : bits | 0x80000000
}

/** How many of the ascending keys at `edges`, `stride` bytes apart, lie below `key`. */
export function countBelow(key: u32, edges: usize, edgeCount: u32, stride: u32): u32 {
  if (edgeCount === 0) return 0
  let low: u32 = 0
  for (let size = edgeCount; size > 1; size -= size >> 1) {
    const half = size >> 1
    low += select(half, 0, load<u32>(edges + (low + half - 1) * stride) < key)
  }
  return low + u32(load<u32>(edges + low * stride) < key)
}

/** Cells are searched a column of this many rows at a time. */
export const TILE_ROWS: u32 = 128

/**
 * `countBelow` for each of `rowCount` cells that lie `rowBytes` apart. It leaves [key, count × stride] for each in
 * `found`. All the searches take each step together, so that none waits for its own last load.
 */
export function searchColumn(
  cells: usize,
  rowBytes: u32,
  rowCount: u32,
  edges: usize,
  edgeCount: u32,
  stride: u32,
  found: usize,
): void {
  const end = found + rowCount * 8
  for (let at = found; at < end; at += 8, cells += rowBytes) {
    const bits = load<u32>(cells)
    const isNegative = -u32(bits > 0x80000000)
    store<u64>(at, (bits ^ isNegative) | (~isNegative & 0x80000000))
  }
  for (let size = edgeCount + 1; size > 1; size -= size >> 1) {
    const half = (size >> 1) * stride
    const middles = edges + half - stride
    for (let at = found; at < end; at += 8) {
      const low = load<u32>(at, 4)
      store<u32>(at, low + (half & -u32(load<u32>(middles + low) < load<u32>(at))), 4)
    }
  }
}
