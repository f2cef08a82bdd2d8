// Exact sums. Integers add up to the same total in any order, so reruns and fleets of any size give the same bits.
// Reference: src/primitives/fixed-point.ts.
//
// Needs     totals  var<storage, read_write> array<atomic<u32>>: three words a total, 96-bit two's complement, low first

// A Wide is a 64-bit two's complement integer: x is the low word.
alias Wide = vec2u;

// Rounds to the nearest integer, ties to even. The size must be below 2^63. Every step is exact in f32.
fn to_wide(value: f32) -> Wide {
  let size = round(abs(value));
  let high = floor(size * 0x1p-32f);
  let wide = Wide(u32(size - high * 0x1p32f), u32(high));
  return select(wide, negate_wide(wide), value < 0.0);
}

fn negate_wide(value: Wide) -> Wide {
  return Wide(0u - value.x, ~value.y + u32(value.x == 0u));
}

fn add_wide(left: Wide, right: Wide) -> Wide {
  let low = left.x + right.x;
  return Wide(low, left.y + right.y + u32(low < right.x));
}

// The carry out of a word that held `before` when `added` was added to it.
fn carry_of(before: u32, added: u32) -> u32 {
  return u32(before + added < added);
}

// The size of `value` must be below 2^63 − 2^32.
fn add_to_total(index: u32, value: Wide) {
  var middle = value.y;
  if value.x != 0u { middle += carry_of(atomicAdd(&totals[3u * index], value.x), value.x); }
  if middle == 0u { return; }
  let high = u32(i32(middle) >> 31u) + carry_of(atomicAdd(&totals[3u * index + 1u], middle), middle);
  if high != 0u { atomicAdd(&totals[3u * index + 2u], high); }
}
