// Reference: countValues and countKeys in src/algorithms/bayes/reference.ts.
import {addTo, countBelow, fixedSize, isMissing, keyOf} from './cells'

/** `tables` holds five words a column, as `packTables` lays them out. Without weights, `weightSlot` is −1. */
export function countValues(
  rows: usize,
  rowCount: u32,
  width: u32,
  labelSlot: u32,
  weightSlot: i32,
  weightScale: f64,
  tables: usize,
  tableCount: u32,
  edges: usize,
  limbs: usize,
): void {
  for (let row: u32 = 0; row < rowCount; row++, rows += width * 4) {
    const labelCell = load<f32>(rows + labelSlot * 4)
    if (isNaN(labelCell)) continue
    const label = u32(labelCell)
    const weight: u64 = weightSlot < 0 ? 1 : fixedSize(load<f32>(rows + weightSlot * 4), weightScale)
    for (let table = tables; table < tables + tableCount * 20; table += 20) {
      const bits = load<u32>(rows + load<u32>(table) * 4)
      if (isMissing(bits)) continue
      const valueCount = load<u32>(table, 8)
      const value = load<u32>(table, 4)
        ? countBelow(keyOf(bits), edges + load<u32>(table, 12) * 4, valueCount - 1, 4)
        : u32(reinterpret<f32>(bits))
      const first = limbs + load<u32>(table, 16) * 8
      const count = label * valueCount + value
      if (weightSlot < 0) {
        addTo(first + count * 8, 1)
      } else {
        addTo(first + count * 24, weight & 0xffff)
        addTo(first + count * 24 + 16, weight >> 32)
        addTo(first + count * 24 + 8, (weight >> 16) & 0xffff)
      }
    }
  }
}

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
