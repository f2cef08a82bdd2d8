// From whole columns to the rows of a batch, f64[row][stride].

// @inline
function pairAt(at: u32, itemBytes: u32): v128 {
  return itemBytes == 8 ? v128.load(at) : f64x2.promote_low_f32x4(v128.load64_zero(at))
}

/**
 * `columns` is [column][row], of f32 or f64, with an even count of columns. Two rows are written from end to end at a time,
 * so an odd count writes one too many.
 */
export function transposeColumns(
  columns: u32,
  columnCount: u32,
  rowCount: u32,
  itemBytes: u32,
  to: u32,
  strideBytes: u32,
): void {
  const columnBytes = rowCount * itemBytes
  for (let row: u32 = 0; row < rowCount; row += 2, to += 2 * strideBytes) {
    let from = columns + row * itemBytes
    for (let at = to; at < to + 8 * columnCount; at += 16, from += 2 * columnBytes) {
      const left = pairAt(from, itemBytes)
      const right = pairAt(from + columnBytes, itemBytes)
      v128.store(at, i64x2.shuffle(left, right, 0, 2))
      v128.store(at + strideBytes, i64x2.shuffle(left, right, 1, 3))
    }
  }
}
