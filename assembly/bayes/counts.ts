// Reference: countValues in src/algorithms/bayes/reference.ts.
import {countBelow, isMissing, keyOf} from '../quantiles/keys'
import {addTo, fixedSize, isInFold} from './cells'

/** `tables` holds five words a column, as `packTables` lays them out. Without weights, `weightSlot` is −1. */
export function countValues(
  rows: usize,
  rowCount: u32,
  width: u32,
  labelSlot: u32,
  folds: usize,
  fold: u32,
  weightSlot: i32,
  weightScale: f64,
  tables: usize,
  tableCount: u32,
  edges: usize,
  limbs: usize,
): void {
  for (let row: u32 = 0; row < rowCount; row++, rows += width * 4) {
    const labelCell = load<f32>(rows + labelSlot * 4)
    if (isNaN(labelCell) || !isInFold(row, folds, fold)) continue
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
