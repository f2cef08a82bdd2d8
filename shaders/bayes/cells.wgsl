// A cell as an integer. None of this uses float arithmetic, so a device that flushes tiny values gives the same bits.
// Reference: `fixed` in src/algorithms/bayes/reference.ts.
//
// Needs     rows  the chunk

fn cell_bits(row: u32, slot: u32) -> u32 {
  return rows[quad_index(row, slot / 4u)][slot % 4u];
}

// The code in a text cell. A missing one gives a code that no dictionary reaches.
fn code_of(bits: u32) -> u32 {
  return u32(bitcast<f32>(min(bits, 0x4e800000u)));
}

// The whole number digits × 2^shift. The digits are below 2^24.
struct Fixed {
  digits: u32,
  shift: u32,
}

// The size of a cell × 2^exponent, rounded to the nearest whole number, ties to even.
fn fixed_size(bits: u32, exponent: i32) -> Fixed {
  let field = (bits >> 23u) & 0xffu;
  let digits = (bits & 0x7fffffu) | select(0x800000u, 0u, field == 0u);
  let shift = i32(max(field, 1u)) - 150 + exponent;
  if digits == 0u { return Fixed(); }
  if shift >= 0 { return Fixed(digits, u32(shift)); }
  let drop = u32(min(-shift, 26));
  return Fixed((digits + (1u << (drop - 1u)) - 1u + ((digits >> drop) & 1u)) >> drop, 0u);
}
