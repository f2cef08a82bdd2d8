// Memory, arrays and random draws.

let top: usize = 65536

/** Zeroed bytes that are never freed. */
export function allocate(bytes: usize): usize {
  const address = top
  top += (bytes + 127) & ~63
  const missingPages = <i32>(top >> 16) + 1 - memory.size()
  if (missingPages > 0 && memory.grow(missingPages) < 0) unreachable()
  return address
}

export function allocateInts(count: i32): usize {
  return allocate((<usize>count) << 2)
}

// @inline
export function intAt(array: usize, index: i32): i32 {
  return load<i32>(array + ((<usize>index) << 2))
}

// @inline
export function setInt(array: usize, index: i32, value: i32): void {
  store<i32>(array + ((<usize>index) << 2), value)
}

// @inline
export function addInt(array: usize, index: i32, value: i32): void {
  setInt(array, index, intAt(array, index) + value)
}

// @inline
export function realAt(array: usize, index: i32): f64 {
  return load<f64>(array + ((<usize>index) << 3))
}

// @inline
export function setReal(array: usize, index: i32, value: f64): void {
  store<f64>(array + ((<usize>index) << 3), value)
}

let counter: u32 = 0
let key: u32 = 0

export function seedDraws(firstKey: u32, secondKey: u32): void {
  counter = firstKey
  key = secondKey
}

/** From 0 to `limit` − 1. The mixing is that of Draws in src/algorithms/genetic/draws.ts. */
// @inline
export function drawBelow(limit: i32): i32 {
  counter += 0x9e3779b9
  let bits = ((counter ^ (counter >> 16)) * 0x85ebca6b) ^ key
  bits = (bits ^ (bits >> 13)) * 0xc2b2ae35
  return <i32>((<u64>(bits ^ (bits >> 16)) * <u64>limit) >> 32)
}

/** Fills the array with 0 to `count` − 1 in random order. */
export function shuffleRange(array: usize, count: i32): void {
  for (let at = 0; at < count; at++) {
    const other = drawBelow(at + 1)
    setInt(array, at, intAt(array, other))
    setInt(array, other, at)
  }
}
