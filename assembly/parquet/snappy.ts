import {copyBytes, copyMatch, demand, loadBytes} from './bytes'

/** Snappy's raw format, which must give exactly `size` bytes. */
export function unsnap(from: u32, end: u32, start: u32, size: u32): void {
  while (load<u8>(from++) >= 128) demand(from < end)
  let to = start
  while (from < end) {
    const tag = <u32>load<u8>(from++)
    const kind = tag & 3
    let count = (tag >> 2) + 1
    if (kind == 0) {
      if (count > 60) {
        const lengthBytes = count - 60
        count = loadBytes(from, lengthBytes) + 1
        from += lengthBytes
      }
      demand(from <= end && count <= end - from && count <= start + size - to)
      copyBytes(to, from, count)
      from += count
    } else {
      const distanceBytes = (<u32>1) << (kind - 1)
      let distance = loadBytes(from, distanceBytes)
      from += distanceBytes
      if (kind == 1) {
        count = ((tag >> 2) & 7) + 4
        distance |= (tag >> 5) << 8
      }
      demand(distance - 1 < to - start && count <= start + size - to)
      copyMatch(to, distance, count)
    }
    to += count
  }
  demand(from == end && to == start + size)
}
