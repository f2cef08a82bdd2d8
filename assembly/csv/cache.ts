// JavaScript decides what a text, a missing cell or an odd number stands for. This table spares it the repeats.
//
// Entry  0 the first 16 bytes   16 value   24 generation, slot and length up to 17
// A cell of more than 16 bytes has its address and length in place of its bytes.

// @external('env', 'valueOfCell')
export declare function valueOfCell(slot: u32, start: u32, end: u32): f64

const ENTRY_BITS = 15
const ENTRY_BYTES = 32
const MIXER: u64 = 0x9e3779b97f4a7c15
const LONG: u32 = 17
/** Sixteen bytes of ones and then zeros, from which a load takes the mask for a length. */
const MASKS = memory.data(48, 16)

let table: u32 = 0
let generation: u64 = 0
let room = 0

/** Forgets every entry. The table is 1 MiB, zero at first, and used for nothing else. */
export function resetCache(address: u32): void {
  table = address
  generation++
  room = 1 << (ENTRY_BITS - 1)
  memory.fill(MASKS, 255, LONG)
}

// @inline
function tagOf(slot: u32): u64 {
  return (generation << 32) | (slot << 5)
}

// @inline
function keyOf(start: u32, length: u32): v128 {
  return v128.and(v128.load(start), v128.load(MASKS + LONG - length))
}

// @inline
function hashOf(key: v128, tag: u64): u64 {
  return ((i64x2.extract_lane(key, 0) ^ rotl<u64>(i64x2.extract_lane(key, 1), 29)) + (tag << 40)) * MIXER
}

// @inline
function offsetOf(hash: u64): u32 {
  return <u32>(hash >> (64 - ENTRY_BITS)) * ENTRY_BYTES
}

function areEqual(a: u32, b: u32, length: u32): bool {
  let differences = v128.xor(v128.load(a + length - 16), v128.load(b + length - 16))
  for (let at: u32 = 0; at + 16 < length; at += 16) {
    differences = v128.or(differences, v128.xor(v128.load(a + at), v128.load(b + at)))
  }
  return !v128.any_true(differences)
}

export function cachedValue(slot: u32, start: u32, end: u32): f64 {
  const length = end - start
  const tag = tagOf(slot) | min(length, LONG)
  const key = keyOf(start, min(length, LONG))
  let hash = hashOf(key, tag)
  for (let at = start + 16; at < end; at += 8) hash = (rotl<u64>(hash, 29) ^ load<u64>(min(at, end - 8))) * MIXER
  let entry = table + offsetOf(hash)
  while (load<u32>(entry, 28) == <u32>generation) {
    const isFound =
      load<u64>(entry, 24) == tag &&
      (length < LONG
        ? !v128.any_true(v128.xor(v128.load(entry), key))
        : load<u32>(entry, 4) == length && areEqual(load<u32>(entry), start, length))
    if (isFound) return load<f64>(entry, 16)
    entry = table + ((entry - table + ENTRY_BYTES) & ((ENTRY_BYTES << ENTRY_BITS) - 1))
  }
  const value = valueOfCell(slot, start, end)
  if (room == 0) return value
  room--
  v128.store(entry, length < LONG ? key : i32x4(start, length, 0, 0))
  store<f64>(entry, value, 16)
  store<u64>(entry, tag, 24)
  return value
}

/** Reads cells while they are short and in the first entry that is tried. Returns how many are left. */
export function readCached(slot: u32, cell: u32, cellStep: u32, out: u32, outStep: u32, count: u32): u32 {
  const entries = table
  const slotTag = tagOf(slot)
  for (; count > 0; count--, cell += cellStep, out += outStep) {
    const start = load<u32>(cell) + 1
    const length = load<u32>(cell, 4) - start
    if (length >= LONG) break
    const key = keyOf(start, length)
    const entry = entries + offsetOf(hashOf(key, slotTag | length))
    if (load<u64>(entry, 24) != (slotTag | length) || v128.any_true(v128.xor(v128.load(entry), key))) break
    store<f64>(out, load<f64>(entry, 16))
  }
  return count
}
