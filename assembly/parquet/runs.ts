// Levels and dictionary codes, as u32.
import {demand, loadBytes} from './bytes'

/** Parquet's mix of repeated values and bit-packed groups of 8. It may write 3 values too many. */
export function unpackRuns(from: u32, end: u32, bitWidth: u32, to: u32, count: u32): void {
  demand(bitWidth <= 32)
  const mask = ((<u64>1) << bitWidth) - 1
  while (count > 0) {
    let header: u32 = 0
    for (let shift: u32 = 0, byte: u32 = 128; byte >= 128; shift += 7) {
      demand(from < end && shift < 32)
      byte = load<u8>(from++)
      header |= (byte & 127) << shift
    }
    const length = <u32>min<u64>((<u64>(header >> 1)) << (header & 1 ? 3 : 0), count)
    if (header & 1) {
      demand(<u64>length * bitWidth <= <u64>(end - from) * 8)
      for (let index: u32 = 0, bit: u32 = 0; index < length; index++, bit += bitWidth)
        store<u32>(to + 4 * index, <u32>((load<u64>(from + (bit >> 3)) >> (bit & 7)) & mask))
      from += ((length + 7) >> 3) * bitWidth
    } else {
      const valueBytes = (bitWidth + 7) >> 3
      demand(valueBytes <= end - from)
      const four = i32x4.splat(loadBytes(from, valueBytes))
      for (let index: u32 = 0; index < length; index += 4) v128.store(to + 4 * index, four)
      from += valueBytes
    }
    to += 4 * length
    count -= length
  }
}

/** It overwrites the 4 values past the last. */
export function countEqual(values: u32, count: u32, value: u32): u32 {
  const end = values + 4 * count
  v128.store(end, i32x4.splat(~value))
  let counts = i32x4.splat(0)
  for (; values < end; values += 16) counts = i32x4.sub(counts, i32x4.eq(v128.load(values), i32x4.splat(value)))
  return (
    i32x4.extract_lane(counts, 0) +
    i32x4.extract_lane(counts, 1) +
    i32x4.extract_lane(counts, 2) +
    i32x4.extract_lane(counts, 3)
  )
}

/** Looks codes up in a dictionary of items of 4 or 8 bytes. */
export function gather(codes: u32, count: u32, dictionary: u32, entryCount: u32, itemBytes: u32, to: u32): void {
  for (const end = codes + 4 * count; codes < end; codes += 4, to += itemBytes) {
    const code = load<u32>(codes)
    demand(code < entryCount)
    store<u64>(to, load<u64>(dictionary + code * itemBytes))
  }
}
