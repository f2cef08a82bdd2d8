// Reference: keyOf in src/primitives/quantiles/keys.ts.

fn key_of(bits: u32) -> u32 {
  return select(bits | 0x80000000u, ~bits, bits > 0x80000000u);
}
