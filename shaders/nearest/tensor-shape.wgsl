// The layout of the f16 copies. An octet is eight f16 columns in one vec4u.
//
// Needs     SIDE             of the square matrices that a subgroup multiplies
//           TILE             anchors that pass through workgroup memory together, a multiple of 32
//           PANELS           into which a tile's columns are cut, each PANEL_FRAGMENTS matrices wide
// Rows      [row / SIDE][column / SIDE][row % SIDE][octet]: each matrix is contiguous
// Anchors [tile][panel][anchor][STAGE_STRIDE]: as in workgroup memory, where an odd stride avoids bank conflicts

const SIDE_OCTETS = SIDE / 8;
const PANEL_OCTETS = PANEL_FRAGMENTS * SIDE_OCTETS;
const OCTETS = PANELS * PANEL_OCTETS;
const STAGE_STRIDE = PANEL_OCTETS | 1;
// Bounds every f32 rounding on the way to a score, the shared function's included, as a share of |row| |anchor| + |anchor|².
const ROUNDING = (8 * OCTETS + 8) * 0x1p-22f;

fn row_octet_index(row: u32, octet: u32) -> u32 {
  return (row / SIDE * OCTETS + octet / SIDE_OCTETS * SIDE_OCTETS) * SIDE + row % SIDE * SIDE_OCTETS + octet % SIDE_OCTETS;
}
