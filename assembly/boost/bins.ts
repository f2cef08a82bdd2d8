// Turns cells into byte bins. Layout: packColumns in src/algorithms/boost/packing.ts. Twin: shaders/boost/bin-rows.wgsl.
import {isMissing, searchColumn, TILE_ROWS} from '../quantiles/keys'
import {NONE} from './task'

const IS_TEXT: u32 = 1
const IS_COUNTED: u32 = 2
const UNSEEN: u32 = 256

/** `bins` starts as zeros. `gaps` counts the missing cells, then the unseen. */
export function binRows(
  rows: usize,
  rowCount: u32,
  width: u32,
  columns: usize,
  tables: usize,
  wordCount: u32,
  bins: usize,
  gaps: usize,
  found: usize,
): void {
  for (let firstRow: u32 = 0; firstRow < rowCount; firstRow += TILE_ROWS) {
    const endRow = min(firstRow + TILE_ROWS, rowCount)
    for (let column: u32 = 0; column < 4 * wordCount; column++) {
      const slot = load<u32>(columns + column * 16)
      if (slot === NONE) continue
      const flags = load<u32>(columns + column * 16, 4)
      const table = tables + load<u32>(columns + column * 16, 8) * 4
      const length = load<u32>(columns + column * 16, 12)
      const counted = u32((flags & IS_COUNTED) !== 0)
      const cells = rows + (firstRow * width + slot) * 4
      if (!(flags & IS_TEXT)) searchColumn(cells, width * 4, endRow - firstRow, table, length, 4, found)
      for (let row = firstRow; row < endRow; row++) {
        const bits = load<u32>(rows + (row * width + slot) * 4)
        if (isMissing(bits)) {
          store<u32>(gaps, load<u32>(gaps) + counted)
          continue
        }
        const bin =
          flags & IS_TEXT
            ? load<u32>(table + i32(reinterpret<f32>(bits)) * 4)
            : 1 + (load<u32>(found + (row - firstRow) * 8, 4) >> 2)
        if (bin === UNSEEN) store<u32>(gaps, load<u32>(gaps, 4) + counted, 4)
        store<u8>(bins + row * wordCount * 4 + column, bin)
      }
    }
  }
}
