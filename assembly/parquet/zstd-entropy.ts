// Zstandard's two entropy codes (RFC 8878, section 4). Both are read backwards. A position counts bits from address 0,
// so the input must lie below 512 MiB.
import {demand} from './bytes'

const HUFFMAN_BITS: u32 = 11
/** u16[2^11]: a code's length, and above it its symbol. */
const HUFFMAN = memory.data(2 << 11, 16)
const WEIGHTS = <u32>memory.data(264)
const WEIGHT_STATES = <u32>memory.data(4 * 65, 4)
const COUNTS = <u32>memory.data(2 * 256, 2)
const NEXT_STATES = <u32>memory.data(2 * 256, 2)

/** The 57 or more bits below a position, at the top. */
// @inline
function bitsBelow(position: u32): u64 {
  return load<u64>(((position + 7) >> 3) - 8) << ((0 - position) & 7)
}

/** Where the state of one backward stream has got to. */
export let position: u32 = 0

/** A stream ends with a 1, and zeros up to a whole byte. */
function streamEnd(start: u32, end: u32): u32 {
  demand(start < end && load<u8>(end - 1) != 0)
  return 8 * (end - 1) + 31 - clz<u32>(load<u8>(end - 1))
}

export function beginStream(start: u32, end: u32): void {
  position = streamEnd(start, end)
}

// @inline
export function readBits(count: u32): u32 {
  const bits = <u32>((bitsBelow(position) >> 1) >> (63 - count))
  position -= count
  return bits
}

// A table of states is its accuracy as a u32, and then for each state its symbol (u8), bits to read (u8) and base (u16).

// @inline
export function firstState(table: u32): u32 {
  return table + 4 + 4 * readBits(load<u32>(table))
}

// @inline
export function nextState(table: u32, state: u32): u32 {
  return table + 4 + 4 * (<u32>load<u16>(state, 2) + readBits(load<u8>(state, 1)))
}

/** From i16 counts that add up to 2^accuracy, where −1 counts as 1. */
export function buildStates(table: u32, counts: u32, symbolCount: u32, accuracy: u32): void {
  const size = (<u32>1) << accuracy
  const states = table + 4
  let rareStart = size
  store<u32>(table, accuracy)
  for (let symbol: u32 = 0; symbol < symbolCount; symbol++) {
    const count = <i32>load<i16>(counts + 2 * symbol)
    if (count < 0) store<u8>(states + 4 * --rareStart, symbol)
    store<u16>(NEXT_STATES + 2 * symbol, abs(count))
  }
  for (let symbol: u32 = 0, at: u32 = 0; symbol < symbolCount; symbol++) {
    for (let left = <i32>load<i16>(counts + 2 * symbol); left > 0; left--) {
      store<u8>(states + 4 * at, symbol)
      do at = (at + (size >> 1) + (size >> 3) + 3) & (size - 1)
      while (at >= rareStart)
    }
  }
  for (let state = states; state < states + 4 * size; state += 4) {
    const next = NEXT_STATES + 2 * <u32>load<u8>(state)
    const rank = <u32>load<u16>(next)
    const bitCount = accuracy - (31 - clz(rank))
    store<u16>(next, rank + 1)
    store<u8>(state, bitCount, 1)
    store<u16>(state, (rank << bitCount) - size, 2)
  }
}

/** Reads the description of a table of states, and returns where it ends. */
export function readStates(from: u32, table: u32, mostSymbols: u32, mostAccuracy: u32): u32 {
  const accuracy = (<u32>load<u8>(from) & 15) + 5
  demand(accuracy <= mostAccuracy)
  memory.fill(COUNTS, 0, 2 * 256)
  let bit: u32 = 8 * from + 4
  let symbol: u32 = 0
  for (let left = (<u32>1) << accuracy; left > 0; ) {
    const width = 32 - clz(left + 1)
    const half = (<u32>1) << (width - 1)
    // So many of the smallest values take one bit less.
    const shortCount: u32 = 2 * half - 2 - left
    let value = (load<u32>(bit >> 3) >> (bit & 7)) & (2 * half - 1)
    const isShort = (value & (half - 1)) < shortCount
    if (isShort) value &= half - 1
    else if (value >= half) value -= shortCount
    bit += width - <u32>isShort
    demand(symbol < mostSymbols)
    store<i16>(COUNTS + 2 * symbol++, <i32>value - 1)
    left -= value == 0 ? 1 : value - 1
    for (let zeroCount: u32 = 3; value == 1 && zeroCount == 3; bit += 2) {
      zeroCount = (load<u32>(bit >> 3) >> (bit & 7)) & 3
      symbol += zeroCount
    }
  }
  buildStates(table, COUNTS, symbol, accuracy)
  return (bit + 7) >> 3
}

/** Two states take turns, until one reads past the start. Returns how many weights there are. */
function readCodedWeights(from: u32, end: u32): u32 {
  const start = readStates(from, WEIGHT_STATES, HUFFMAN_BITS + 1, 6)
  beginStream(start, end)
  let state = firstState(WEIGHT_STATES)
  let other = firstState(WEIGHT_STATES)
  let count: u32 = 0
  do {
    demand(count < 254)
    store<u8>(WEIGHTS + count++, load<u8>(state))
    const next = nextState(WEIGHT_STATES, state)
    state = other
    other = next
  } while (position >= 8 * start)
  store<u8>(WEIGHTS + count++, load<u8>(state))
  return count
}

/** Reads the description of a Huffman code, and returns where it ends. */
export function readHuffman(from: u32): u32 {
  const header = <u32>load<u8>(from++)
  const count = header < 128 ? readCodedWeights(from, from + header) : header - 127
  for (let index: u32 = 0; header >= 128 && index < count; index++)
    store<u8>(WEIGHTS + index, (load<u8>(from + (index >> 1)) >> (index & 1 ? 0 : 4)) & 15)

  // The last symbol's weight fills the total up to a power of 2.
  let total: u32 = 0
  for (let index: u32 = 0; index < count; index++) total += ((<u32>1) << load<u8>(WEIGHTS + index)) >> 1
  const longest: u32 = 32 - clz(total)
  const rest = ((<u32>1) << longest) - total
  demand(total > 0 && longest <= HUFFMAN_BITS && popcnt(rest) == 1)
  store<u8>(WEIGHTS + count, 32 - clz(rest))
  for (let weight: u32 = 1, at = <u32>HUFFMAN; weight <= longest; weight++) {
    const length = longest + 1 - weight
    for (let symbol: u32 = 0; symbol <= count; symbol++) {
      if (<u32>load<u8>(WEIGHTS + symbol) != weight) continue
      for (const end = at + (2 << (HUFFMAN_BITS - length)); at < end; at += 2) store<u16>(at, (symbol << 8) | length)
    }
  }
  return from + (header < 128 ? header : (count + 1) >> 1)
}

/** Writes the symbol at the top of `bits`, and returns its entry, whose low 6 bits are its length. */
// @inline
function emit(bits: u64, to: u32): u64 {
  const entry = <u64>load<u16>((<u32>(bits >> (64 - HUFFMAN_BITS))) << 1, HUFFMAN)
  store<u8>(to, <u32>entry >> 8)
  return entry
}

/** Five symbols fit one load. Returns the position after them. */
// @inline
function emitFive(at: u32, to: u32): u32 {
  // The zeros that shift in below this 1 count the bits taken.
  let bits = bitsBelow(at) | 1
  bits <<= emit(bits, to)
  bits <<= emit(bits, to + 1)
  bits <<= emit(bits, to + 2)
  bits <<= emit(bits, to + 3)
  bits <<= emit(bits, to + 4)
  return at - <u32>ctz(bits)
}

function emitRest(at: u32, start: u32, to: u32, end: u32): void {
  for (; to < end; to++) at -= <u32>emit(bitsBelow(at), to) & 63
  demand(at == 8 * start)
}

export function decodeOneStream(from: u32, end: u32, to: u32, count: u32): void {
  emitRest(streamEnd(from, end), from, to, to + count)
}

/** The four go side by side, since each symbol waits for the one before. */
export function decodeFourStreams(from: u32, end: u32, to: u32, count: u32): void {
  const start0 = from + 6
  const start1 = start0 + load<u16>(from)
  const start2 = start1 + load<u16>(from, 2)
  const start3 = start2 + load<u16>(from, 4)
  const share = (count + 3) >> 2
  demand(share * 3 <= count)
  let at0 = streamEnd(start0, start1)
  let at1 = streamEnd(start1, start2)
  let at2 = streamEnd(start2, start3)
  let at3 = streamEnd(start3, end)
  let out = to
  for (const limit = to + count - 3 * share; out + 5 <= limit; out += 5) {
    at0 = emitFive(at0, out)
    at1 = emitFive(at1, out + share)
    at2 = emitFive(at2, out + 2 * share)
    at3 = emitFive(at3, out + 3 * share)
  }
  emitRest(at0, start0, out, to + share)
  emitRest(at1, start1, out + share, to + 2 * share)
  emitRest(at2, start2, out + 2 * share, to + 3 * share)
  emitRest(at3, start3, out + 3 * share, to + count)
}
