// The layout of a chunk: array<vec4u> of f32 bits, in tiles of 32 rows. A quad is four consecutive slots of a row, and a
// row's last quad ends in zeros. Within a tile, neighbouring rows have neighbouring quads, so a subgroup reads whole
// cache lines, and one row is still only QUADS short reads.
//
// Needs     QUADS  quads a row

fn quad_index(row: u32, quad: u32) -> u32 {
  return (row / 32u * QUADS + quad) * 32u + row % 32u;
}

// A missing cell is a NaN. Test its bits before the bitcast, because a shader may assume that no float is NaN.
fn is_missing(bits: u32) -> bool {
  return (bits & 0x7fffffffu) > 0x7f800000u;
}
