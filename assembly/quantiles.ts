// Reference: countKeys in src/primitives/quantiles/reference.ts.
import {countBelow, isMissing, keyOf} from './quantiles/keys'

/** `columns` and `ranges` are as `packRanges` lays them out. A bucket is its count, inverted lowest key and highest key. */
export function countKeys(
  rows: usize,
  rowCount: u32,
  width: u32,
  columns: usize,
  columnCount: u32,
  ranges: usize,
  buckets: usize,
): void {
  for (let row: u32 = 0; row < rowCount; row++, rows += width * 4) {
    for (let column = columns; column < columns + columnCount * 12; column += 12) {
      const bits = load<u32>(rows + load<u32>(column) * 4)
      if (isMissing(bits)) continue
      const key = keyOf(bits)
      const first = ranges + load<u32>(column, 4) * 16
      const range = first + countBelow(key, first + 4, load<u32>(column, 8) - 1, 16) * 16
      if (key < load<u32>(range) || key > load<u32>(range, 4)) continue
      const bucket = buckets + (load<u32>(range, 12) + ((key - load<u32>(range)) >> load<u32>(range, 8))) * 12
      store<u32>(bucket, load<u32>(bucket) + 1)
      store<u32>(bucket, max(load<u32>(bucket, 4), ~key), 4)
      store<u32>(bucket, max(load<u32>(bucket, 8), key), 8)
    }
  }
}
