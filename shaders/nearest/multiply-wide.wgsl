// multiply.wgsl for rows that are too wide for registers.
//
// Needs     ROW_STEPS, GROUPS    a subgroup takes ROW_STEPS × SUBGROUP rows and GROUPS × 32 anchors
//           ROW_SUBGROUPS, ANCHOR_SUBGROUPS  a workgroup's subgroups in each direction
//           PANEL_FRAGMENTS      matrices of columns that pass through workgroup memory together
//           ROW_LOADS, ANCHOR_LOADS  vec4u that an invocation copies of each panel
// Shape     A workgroup takes one tile of rows and one of anchors, whose products stay in registers while the columns pass by.
//           The next panel is fetched while this one is multiplied. Two stages in turn were slower than one with two barriers.

const PANEL_OCTETS = PANEL_FRAGMENTS * SIDE_OCTETS;
const PANELS = OCTETS / PANEL_OCTETS;
const STRIDE = PANEL_OCTETS + 1;
const LANES = SUBGROUP * ROW_SUBGROUPS * ANCHOR_SUBGROUPS;
const TILE_ROWS = ROW_SUBGROUPS * ROW_STEPS * SUBGROUP;
const TILE_ANCHORS = ANCHOR_SUBGROUPS * GROUPS * 32;
const STAGE_LENGTH = (TILE_ROWS + TILE_ANCHORS) * STRIDE;
const LINES_AT_ONCE = LANES / PANEL_OCTETS;

var<workgroup> stage: array<vec4u, max(STAGE_LENGTH, LANES * PRODUCT_STRIDE)>;

@compute @workgroup_size(LANES)
fn main(
  @builtin(workgroup_id) id: vec3u,
  @builtin(subgroup_id) subgroup: u32,
  @builtin(subgroup_invocation_id) member: u32,
) {
  let first_place = id.x / batch.band * TILE_ROWS;
  let first_anchor = (id.y * batch.band + id.x % batch.band) * TILE_ANCHORS;
  if first_anchor >= batch.anchor_count { return; }
  let lane = subgroup * SUBGROUP + member;
  let octet = lane % PANEL_OCTETS;
  let line = lane % 8u / PANEL_OCTETS * PANEL_OCTETS + lane / 8u % PANEL_OCTETS + lane / (8 * PANEL_OCTETS) * 8u;
  //#unroll i ROW_LOADS
  let row_start_$i = row_at(first_place + $i * LINES_AT_ONCE + line) * OCTETS + octet;
  var row_$i = row_halves[row_start_$i];
  //#end
  let anchor_start = (first_anchor + line) * OCTETS + octet;
  //#unroll i ANCHOR_LOADS
  var anchor_$i = anchor_halves[anchor_start + $i * LINES_AT_ONCE * OCTETS];
  //#end
  let own_rows = subgroup % ROW_SUBGROUPS * ROW_STEPS * SUBGROUP;
  let own_anchors = subgroup / ROW_SUBGROUPS * GROUPS * 32u;
  //#unroll s ROW_STEPS
  //#unroll r ROW_FRAGMENTS
  //#unroll g GROUPS
  //#unroll c GROUP_FRAGMENTS
  var sums_$s_$r_$g_$c = Products();
  //#end
  //#end
  //#end
  //#end

  for (var panel = 0u; panel < PANELS; panel++) {
    let next = min(panel + 1u, PANELS - 1) * PANEL_OCTETS;
    workgroupBarrier();
    //#unroll i ROW_LOADS
    stage[($i * LINES_AT_ONCE + line) * STRIDE + octet] = row_$i;
    //#end
    //#unroll i ANCHOR_LOADS
    stage[(TILE_ROWS + $i * LINES_AT_ONCE + line) * STRIDE + octet] = anchor_$i;
    //#end
    //#unroll i ROW_LOADS
    row_$i = row_halves[row_start_$i + next];
    //#end
    //#unroll i ANCHOR_LOADS
    anchor_$i = anchor_halves[anchor_start + $i * LINES_AT_ONCE * OCTETS + next];
    //#end
    workgroupBarrier();
    //#unroll k PANEL_FRAGMENTS
    //#unroll s ROW_STEPS
    //#unroll r ROW_FRAGMENTS
    let right_$k_$s_$r = subgroupMatrixLoad<Right, col_major>(
      &stage, (own_rows + $s * SUBGROUP + $r * SIDE) * STRIDE + $k * SIDE_OCTETS, STRIDE);
    //#end
    //#end
    //#unroll g GROUPS
    //#unroll c GROUP_FRAGMENTS
    let left_$k_$g_$c = subgroupMatrixLoad<Left, row_major>(
      &stage, (TILE_ROWS + own_anchors + 32 * $g + $c * SIDE) * STRIDE + $k * SIDE_OCTETS, STRIDE);
    //#unroll s ROW_STEPS
    //#unroll r ROW_FRAGMENTS
    sums_$s_$r_$g_$c = subgroupMatrixMultiplyAccumulate(left_$k_$g_$c, right_$k_$s_$r, sums_$s_$r_$g_$c);
    //#end
    //#end
    //#end
    //#end
    //#end
  }

  //#unroll s ROW_STEPS
  let place_$s = first_place + own_rows + $s * SUBGROUP + member;
  let facts_$s = facts[row_at(place_$s)];
  let errors_$s = errors_of(facts_$s);
  let limit_$s = own_limit(facts_$s, batch.scale);
  //#end
  //#unroll s ROW_STEPS
  //#unroll g GROUPS
  workgroupBarrier();
  //#unroll r ROW_FRAGMENTS
  //#unroll c GROUP_FRAGMENTS
  subgroupMatrixStore<col_major>(
    &stage, (subgroup * SUBGROUP + $r * SIDE) * PRODUCT_STRIDE + $c * SIDE / 4, sums_$s_$r_$g_$c, PRODUCT_STRIDE);
  //#end
  //#end
  workgroupBarrier();
  _ = scan(lane, place_$s, (first_anchor + own_anchors) / 32u + $g, errors_$s, limit_$s);
  //#end
  //#end
}
