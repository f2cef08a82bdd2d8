// Assigns rows to many anchors with tensor cores, where rows are too wide for registers. See candidates.wgsl.
//
// Needs     GROUPS  TILE / 32
// Shape     The products for a whole tile of anchors stay in registers while the columns pass by, a panel at a time.
//           The next panel of rows and of anchors is fetched while this one is multiplied.

fn load_rows(first_row: u32, fragment: u32) -> Left {
  return subgroupMatrixLoad<Left, row_major>(&row_halves, row_octet_index(first_row, fragment * SIDE_OCTETS), SIDE_OCTETS);
}

@compute @workgroup_size(LANES)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(subgroup_id) subgroup: u32,
  @builtin(subgroup_invocation_id) member: u32,
) {
  let group_row = workgroup_number(group, groups) * LANES;
  if group_row >= space.row_count { return; }
  let lane = subgroup * SUBGROUP + member;
  let row = group_row + lane;
  let first_row = group_row + subgroup * SUBGROUP;
  begin_row(row);
  //#unroll k PANEL_FRAGMENTS
  //#unroll r ROW_FRAGMENTS
  var next_rows_$r_$k = load_rows(first_row + $r * SIDE, $k);
  //#end
  //#end
  //#unroll i STAGE_LOADS
  var fetched_$i = anchor_halves[$i * LANES + lane];
  //#end

  var next_stage = 0u;
  for (var first = 0u; first < anchor_count; first += TILE) {
    //#unroll r ROW_FRAGMENTS
    //#unroll g GROUPS
    //#unroll c GROUP_FRAGMENTS
    var sums_$r_$g_$c = Products();
    //#end
    //#end
    //#end
    for (var panel = 0u; panel < PANELS; panel++) {
      let next_panel = select(panel + 1u, 0u, panel + 1u == PANELS);
      //#unroll k PANEL_FRAGMENTS
      //#unroll r ROW_FRAGMENTS
      let rows_$r_$k = next_rows_$r_$k;
      next_rows_$r_$k = load_rows(first_row + $r * SIDE, next_panel * PANEL_FRAGMENTS + $k);
      //#end
      //#end
      workgroupBarrier();
      next_stage += STAGE_LENGTH;
      //#unroll i STAGE_LOADS
      if $i * LANES + lane < STAGE_LENGTH { stage[$i * LANES + lane] = fetched_$i; }
      fetched_$i = anchor_halves[next_stage + $i * LANES + lane];
      //#end
      workgroupBarrier();
      //#unroll k PANEL_FRAGMENTS
      //#unroll g GROUPS
      //#unroll c GROUP_FRAGMENTS
      let right_$k_$g_$c = subgroupMatrixLoad<Right, col_major>(
        &stage, (32 * $g + $c * SIDE) * STAGE_STRIDE + $k * SIDE_OCTETS, STAGE_STRIDE);
      //#unroll r ROW_FRAGMENTS
      sums_$r_$g_$c = subgroupMatrixMultiplyAccumulate(rows_$r_$k, right_$k_$g_$c, sums_$r_$g_$c);
      //#end
      //#end
      //#end
      //#end
    }

    //#unroll g GROUPS
    if $g > 0 { workgroupBarrier(); }
    //#unroll r ROW_FRAGMENTS
    //#unroll c GROUP_FRAGMENTS
    subgroupMatrixStore<row_major>(
      &products, (subgroup * SUBGROUP + $r * SIDE) * PRODUCT_STRIDE + $c * SIDE / 4, sums_$r_$g_$c, PRODUCT_STRIDE);
    //#end
    //#end
    workgroupBarrier();
    scan_group(lane, first + 32u * $g);
    //#end
    if (first + TILE) % EPOCH == 0u || first + TILE >= anchor_count { end_epoch(row, first); }
  }
  end_row(row);
}
