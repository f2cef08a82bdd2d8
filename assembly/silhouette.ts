// The distances within k-means' sample, and their sums by cluster. A line is f32[stride], and `stride` a multiple of eight.

/** `columns` is f64[feature][stride]. Fills the line of one row up to itself, and the mirror image of that. */
export function measureLine(row: usize, featureCount: usize, stride: usize, columns: usize, lines: usize): void {
  const line = lines + row * stride * 4
  for (let other: usize = 0; other < row; other += 8) {
    let a = f64x2.splat(0)
    let b = a
    let c = a
    let d = a
    for (let column = columns, end = columns + featureCount * stride * 8; column < end; column += stride * 8) {
      const own = v128.load64_splat(column + row * 8)
      const others = column + other * 8
      a = addSquare(a, own, v128.load(others))
      b = addSquare(b, own, v128.load(others, 16))
      c = addSquare(c, own, v128.load(others, 32))
      d = addSquare(d, own, v128.load(others, 48))
    }
    v128.store(line + other * 4, rootsOf(a, b))
    v128.store(line + other * 4, rootsOf(c, d), 16)
  }
  for (let other: usize = 0; other < row; other++)
    store<f32>(lines + (other * stride + row) * 4, load<f32>(line + other * 4))
}

function addSquare(sum: v128, left: v128, right: v128): v128 {
  const difference = f64x2.sub(left, right)
  return f64x2.add(sum, f64x2.mul(difference, difference))
}

function rootsOf(low: v128, high: v128): v128 {
  return v128.shuffle<f64>(f32x4.demote_f64x2_zero(f64x2.sqrt(low)), f32x4.demote_f64x2_zero(f64x2.sqrt(high)), 0, 2)
}

/** Adds a line to f64[stride]. */
export function addLine(sums: usize, line: usize, stride: usize): void {
  for (const end = line + stride * 4; line < end; line += 16, sums += 32) {
    v128.store(sums, f64x2.add(v128.load(sums), f64x2.promote_low_f32x4(v128.load64_zero(line))))
    v128.store(sums, f64x2.add(v128.load(sums, 16), f64x2.promote_low_f32x4(v128.load64_zero(line, 8))), 16)
  }
}
