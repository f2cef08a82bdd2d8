// Copies may write 16 bytes too many.

// @inline
export function demand(isSound: bool): void {
  if (!isSound) unreachable()
}

// @inline
export function copyBytes(to: u32, from: u32, count: u32): void {
  for (let at: u32 = 0; at < count; at += 16) v128.store(to + at, v128.load(from + at))
}

/** Repeats what lies `distance` bytes back. */
// @inline
export function copyMatch(to: u32, distance: u32, count: u32): void {
  if (distance >= 16) copyBytes(to, to - distance, count)
  else for (const end = to + count; to < end; to++) store<u8>(to, load<u8>(to - distance))
}

/** A little-endian number of up to 4 bytes. */
// @inline
export function loadBytes(at: u32, count: u32): u32 {
  return <u32>(load<u64>(at) & (((<u64>1) << (8 * count)) - 1))
}
