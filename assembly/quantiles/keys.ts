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
