// A cell as an integer. Reference: src/algorithms/bayes/keys.ts and reference.ts.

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

/** The size of cell × scale, rounded to a whole number. It has at most 24 significant bits. */
export function fixedSize(cell: f32, scale: f64): u64 {
  return u64(nearest(abs(f64(cell)) * scale))
}

/** The shift that brings a fixed size below 2^24. */
export function shiftOf(size: u64): u32 {
  return u32(max<i32>(0, 40 - i32(clz(size))))
}

export function addTo(address: usize, value: i64): void {
  store<i64>(address, load<i64>(address) + value)
}

/** Adds piece × 2^shift to 64-bit limbs that are 16 bits apart. */
export function addPiece(limbs: usize, piece: i64, shift: u32): void {
  addTo(limbs + (shift >> 4) * 8, piece << i64(shift & 15))
}
