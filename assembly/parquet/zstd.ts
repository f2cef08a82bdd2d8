// One Zstandard frame with no dictionary (RFC 8878, section 3). The decoders on npm take five times as long on floats.
import {copyBytes, copyMatch, demand, loadBytes} from './bytes'
import {
  beginStream,
  buildStates,
  decodeFourStreams,
  decodeOneStream,
  firstState,
  nextState,
  position,
  readBits,
  readHuffman,
  readStates,
} from './zstd-entropy'

const MOST_BLOCK_BYTES: u32 = 1 << 17

// The format's own tables: the counts of each code where a block gives none, and the extra bits of the longer lengths.
// biome-ignore format: tables
const USUAL_LITERALS = <u32>memory.data<i16>([4, 3, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2, 3, 2, 1, 1, 1, 1, 1, -1, -1, -1, -1])
// biome-ignore format: tables
const USUAL_OFFSETS = <u32>memory.data<i16>([1, 1, 1, 1, 1, 1, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1])
// biome-ignore format: tables
const USUAL_MATCHES = <u32>memory.data<i16>([1, 4, 3, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1, -1, -1])
const LITERAL_BITS = <u32>memory.data<u8>([1, 1, 1, 1, 2, 2, 3, 3, 4, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16])
const MATCH_BITS = <u32>memory.data<u8>([1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16])

const LITERAL_STATES = <u32>memory.data(4 * 513, 4)
const OFFSET_STATES = <u32>memory.data(4 * 257, 4)
const MATCH_STATES = <u32>memory.data(4 * 513, 4)
const NO_TABLE: u32 = 99

// What lasts from block to block.
let hasHuffman = false
let lastOffset: u32 = 0
let secondOffset: u32 = 0
let thirdOffset: u32 = 0
let literalCount: u32 = 0

/** Codes below `plainCount` are lengths themselves. Each later one starts where the range of the one before ends. */
// @inline
function readLength(code: u32, plainCount: u32, extraBits: u32): u32 {
  if (code < plainCount) return code
  let length = plainCount
  for (let index: u32 = 0; index < code - plainCount; index++) length += (<u32>1) << load<u8>(extraBits + index)
  return length + readBits(load<u8>(extraBits + code - plainCount))
}

/** Returns where the section ends. */
function readLiterals(from: u32, to: u32): u32 {
  const header = load<u64>(from)
  const kind = <u32>header & 3
  const sizeFormat = (<u32>header >> 2) & 3
  if (kind < 2) {
    const headerBytes = sizeFormat & 1 ? 2 + (sizeFormat >> 1) : 1
    literalCount = loadBytes(from, headerBytes) >> (sizeFormat & 1 ? 4 : 3)
    from += headerBytes
    demand(literalCount <= MOST_BLOCK_BYTES)
    if (kind == 0) copyBytes(to, from, literalCount)
    else memory.fill(to, load<u8>(from), literalCount)
    return from + (kind == 0 ? literalCount : 1)
  }
  const headerBytes = max<u32>(3, sizeFormat + 2)
  const sizeBits = 4 * headerBytes - 2
  const mask = ((<u32>1) << sizeBits) - 1
  literalCount = <u32>(header >> 4) & mask
  from += headerBytes
  const end = from + (<u32>(header >> (4 + sizeBits)) & mask)
  if (kind == 2) from = readHuffman(from)
  hasHuffman = hasHuffman || kind == 2
  demand(hasHuffman && literalCount <= MOST_BLOCK_BYTES)
  if (sizeFormat == 0) decodeOneStream(from, end, to, literalCount)
  else decodeFourStreams(from, end, to, literalCount)
  return end
}

/** The modes are: the usual counts, one symbol alone, a description, and the table of the block before. */
function readTable(from: u32, mode: u32, table: u32, usual: u32, usualCount: u32, isOffsets: bool): u32 {
  const symbolCount: u32 = isOffsets ? 31 : usualCount
  if (mode == 2) return readStates(from, table, symbolCount, isOffsets ? 8 : 9)
  if (mode == 0) buildStates(table, usual, usualCount, isOffsets ? 5 : 6)
  if (mode == 1) {
    demand(<u32>load<u8>(from) < symbolCount)
    store<u64>(table, (<u64>load<u8>(from++)) << 32)
  }
  demand(load<u32>(table) != NO_TABLE)
  return from
}

/** The values 1 to 3 stand for recent offsets. */
// @inline
function offsetOf(value: u32, hasLiterals: bool): u32 {
  const age = value > 3 ? 4 : value - <u32>hasLiterals
  if (age == 0) return lastOffset
  const offset = age == 4 ? value - 3 : age == 1 ? secondOffset : age == 2 ? thirdOffset : lastOffset - 1
  if (age > 1) thirdOffset = secondOffset
  secondOffset = lastOffset
  lastOffset = offset
  return offset
}

/** Returns where its output ends. */
function decodeBlock(from: u32, end: u32, start: u32, to: u32, limit: u32, literals: u32): u32 {
  from = readLiterals(from, literals)
  const literalEnd = literals + literalCount
  let count = <u32>load<u8>(from++)
  if (count == 255) count = <u32>load<u16>((from += 2) - 2) + 0x7f00
  else if (count >= 128) count = ((count - 128) << 8) + load<u8>(from++)
  if (count == 0) demand(from == end)
  else {
    const modes = <u32>load<u8>(from++)
    from = readTable(from, modes >> 6, LITERAL_STATES, USUAL_LITERALS, 36, false)
    from = readTable(from, (modes >> 4) & 3, OFFSET_STATES, USUAL_OFFSETS, 29, true)
    from = readTable(from, (modes >> 2) & 3, MATCH_STATES, USUAL_MATCHES, 53, false)
    beginStream(from, end)
    let literalState = firstState(LITERAL_STATES)
    let offsetState = firstState(OFFSET_STATES)
    let matchState = firstState(MATCH_STATES)
    while (count-- > 0) {
      const offsetBits = <u32>load<u8>(offsetState)
      const offsetValue = ((<u32>1) << offsetBits) + readBits(offsetBits)
      const matchLength = readLength(load<u8>(matchState), 32, MATCH_BITS) + 3
      const literalLength = readLength(load<u8>(literalState), 16, LITERAL_BITS)
      const offset = offsetOf(offsetValue, literalLength > 0)
      demand(literalLength <= literalEnd - literals && literalLength + matchLength <= limit - to)
      copyBytes(to, literals, literalLength)
      literals += literalLength
      to += literalLength
      demand(offset - 1 < to - start)
      copyMatch(to, offset, matchLength)
      to += matchLength
      if (count == 0) break
      literalState = nextState(LITERAL_STATES, literalState)
      matchState = nextState(MATCH_STATES, matchState)
      offsetState = nextState(OFFSET_STATES, offsetState)
    }
    demand(position == 8 * from)
  }
  demand(literalEnd - literals <= limit - to)
  copyBytes(to, literals, literalEnd - literals)
  return to + literalEnd - literals
}

/** The frame must give exactly `size` bytes, and have no checksum. `literals` is room for a block's 128 KiB. */
export function unzstd(from: u32, end: u32, start: u32, size: u32, literals: u32): void {
  const descriptor = <u32>load<u8>(from, 4)
  demand(load<u32>(from) == 0xfd2fb528 && (descriptor & 15) == 0)
  const isOneSegment = (descriptor >> 5) & 1
  from += 6 - isOneSegment + (descriptor >> 6 == 0 ? isOneSegment : (<u32>1) << (descriptor >> 6))
  hasHuffman = false
  lastOffset = 1
  secondOffset = 4
  thirdOffset = 8
  store<u32>(LITERAL_STATES, NO_TABLE)
  store<u32>(OFFSET_STATES, NO_TABLE)
  store<u32>(MATCH_STATES, NO_TABLE)
  let to = start
  for (let header: u32 = 0; (header & 1) == 0; ) {
    header = loadBytes(from, 3)
    from += 3
    const kind = (header >> 1) & 3
    const count = header >> 3
    const blockEnd = from + (kind == 1 ? 1 : count)
    demand(kind < 3 && blockEnd <= end && (kind == 2 || count <= start + size - to))
    if (kind == 0) copyBytes(to, from, count)
    if (kind == 1) memory.fill(to, load<u8>(from), count)
    to = kind == 2 ? decodeBlock(from, blockEnd, start, to, start + size, literals) : to + count
    from = blockEnd
  }
  demand(from == end && to == start + size)
}
