// JavaScript decides what a text, a missing cell or an odd number stands for. This table spares it the repeats.
//
// Entry  0 first 8 bytes   8 slot and length   16 value   24 address of the bytes   28 generation

// @external('env', 'valueOfCell')
declare function valueOfCell(slot: u32, start: u32, end: u32): f64

const ENTRY_BITS = 15
const ENTRY_BYTES = 32
const MIXER: u64 = 0x9e3779b97f4a7c15

let table: u32 = 0
let generation: u32 = 0
let room = 0

/** Forgets every entry. The table is 1 MiB, zero at first, and used for nothing else. */
export function resetCache(address: u32): void {
  table = address
  generation++
  room = 1 << (ENTRY_BITS - 1)
}

export function cachedValue(slot: u32, start: u32, end: u32): f64 {
  const length = end - start
  const head = load<u64>(start) & select<u64>(-1, (1 << (<u64>length * 8)) - 1, length >= 8)
  const tag = ((<u64>slot) << 32) | length
  let hash = (head ^ (tag * MIXER)) * MIXER
  for (let at = start + 8; at < end; at += 8) hash = (rotl<u64>(hash, 29) ^ load<u64>(min(at, end - 8))) * MIXER
  let index = <u32>(hash >> (64 - ENTRY_BITS))
  let entry = table + index * ENTRY_BYTES
  while (load<u32>(entry, 28) == generation) {
    if (load<u64>(entry) == head && load<u64>(entry, 8) == tag) {
      if (length <= 8 || memory.compare(load<u32>(entry, 24), start, length) == 0) return load<f64>(entry, 16)
    }
    index = (index + 1) & ((1 << ENTRY_BITS) - 1)
    entry = table + index * ENTRY_BYTES
  }
  const value = valueOfCell(slot, start, end)
  if (room == 0) return value
  room--
  store<u64>(entry, head)
  store<u64>(entry, tag, 8)
  store<f64>(entry, value, 16)
  store<u32>(entry, start, 24)
  store<u32>(entry, generation, 28)
  return value
}
