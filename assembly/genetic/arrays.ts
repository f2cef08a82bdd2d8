// Memory and arrays.
import {drawBelow} from './draws'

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

/** Fills the array with 0 to `count` − 1 in random order. */
export function shuffleRange(array: usize, count: i32): void {
  for (let at = 0; at < count; at++) {
    const other = drawBelow(at + 1)
    setInt(array, at, intAt(array, other))
    setInt(array, other, at)
  }
}
