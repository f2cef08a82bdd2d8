// A cell as an integer. Reference: src/algorithms/bayes/reference.ts.

/** `folds` holds a byte for each row, or is 0 where every row counts. */
export function isInFold(row: u32, folds: usize, fold: u32): bool {
  return folds === 0 || load<u8>(folds + row) === fold
}

/** The size of cell × scale, rounded to a whole number. It has at most 24 significant bits. */
export function fixedSize(cell: f32, scale: f64): u64 {
  return u64(nearest(abs(f64(cell)) * scale))
}

/** The shift that brings a fixed size below 2^24. */
export function shiftOf(size: u64): u32 {
  return u32(max<i32>(0, 40 - i32(clz(size))))
}

export function addTo(address: usize, value: i64): void {
  store<i64>(address, load<i64>(address) + value)
}

/** Adds piece × 2^shift to 64-bit limbs that are 16 bits apart. */
export function addPiece(limbs: usize, piece: i64, shift: u32): void {
  addTo(limbs + (shift >> 4) * 8, piece << i64(shift & 15))
}
