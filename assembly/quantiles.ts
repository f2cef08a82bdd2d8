// Reference: countKeys in src/primitives/quantiles/reference.ts.
import {isMissing, searchColumn, TILE_ROWS} from './quantiles/keys'

/** `columns` and `ranges` are as `packRanges` lays them out. A bucket is its count, inverted lowest key and highest key. */
export function countKeys(
  rows: usize,
  rowCount: u32,
  width: u32,
  columns: usize,
  columnCount: u32,
  ranges: usize,
  buckets: usize,
  found: usize,
): void {
  for (let row: u32 = 0; row < rowCount; row += TILE_ROWS, rows += TILE_ROWS * width * 4) {
    const tileRows = min(TILE_ROWS, rowCount - row)
    for (let column = columns; column < columns + columnCount * 12; column += 12) {
      let cell = rows + load<u32>(column) * 4
      const first = ranges + load<u32>(column, 4) * 16
      searchColumn(cell, width * 4, tileRows, first + 4, load<u32>(column, 8) - 1, 16, found)
      for (let at = found; at < found + tileRows * 8; at += 8, cell += width * 4) {
        const key = load<u32>(at)
        const range = first + load<u32>(at, 4)
        const low = load<u32>(range)
        if (key - low > load<u32>(range, 4) - low || isMissing(load<u32>(cell))) continue
        const bucket = buckets + (load<u32>(range, 12) + ((key - low) >> load<u32>(range, 8))) * 12
        store<u32>(bucket, load<u32>(bucket) + 1)
        store<u32>(bucket, max(load<u32>(bucket, 4), ~key), 4)
        store<u32>(bucket, max(load<u32>(bucket, 8), key), 8)
      }
    }
  }
}
