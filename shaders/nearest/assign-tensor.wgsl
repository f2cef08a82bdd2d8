// Assigns rows to many anchors with tensor cores, where a subgroup can keep its rows in registers. See candidates.wgsl.
//
// Shape     A step multiplies one group of anchors, fetches the next and scans the one before, so that the three overlap.
//           With anchors on the left, storing a row's products side by side has no bank conflict.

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
  begin_row(row);
  //#unroll k PANEL_FRAGMENTS
  //#unroll r ROW_FRAGMENTS
  let rows_$r_$k = subgroupMatrixLoad<Right, col_major>(
    &row_halves, row_octet_index(group_row + subgroup * SUBGROUP + $r * SIDE, $k * SIDE_OCTETS), SIDE_OCTETS);
  //#end
  //#end
  for (var index = lane; index < STAGE_LENGTH; index += LANES) { stage[index] = anchor_halves[index]; }

  for (var first = 0u; first < anchor_count; first += 32u) {
    workgroupBarrier();
    var pin = bitcast<u32>(space.zero);
    //#unroll i STAGE_LOADS
    let fetched_$i = anchor_halves[(first / 32u + 1u) * STAGE_LENGTH + $i * LANES + lane];
    pin &= fetched_$i.x;
    //#end
    //#unroll c GROUP_FRAGMENTS
    //#unroll r ROW_FRAGMENTS
    var sums_$r_$c = Products();
    //#end
    //#end
    //#unroll k PANEL_FRAGMENTS
    //#unroll c GROUP_FRAGMENTS
    let left_$c_$k = subgroupMatrixLoad<Left, row_major>(&stage, $c * SIDE * STAGE_STRIDE + $k * SIDE_OCTETS, STAGE_STRIDE);
    //#unroll r ROW_FRAGMENTS
    sums_$r_$c = subgroupMatrixMultiplyAccumulate(left_$c_$k, rows_$r_$k, sums_$r_$c);
    //#end
    //#end
    //#end
    // `pin` is 0. Using it here keeps the compiler from putting the fetch off until after the barrier.
    if first > pin { scan_group(lane, first - 32u); }

    workgroupBarrier();
    //#unroll c GROUP_FRAGMENTS
    //#unroll r ROW_FRAGMENTS
    subgroupMatrixStore<col_major>(
      &products, (subgroup * SUBGROUP + $r * SIDE) * PRODUCT_STRIDE + $c * SIDE / 4, sums_$r_$c, PRODUCT_STRIDE);
    //#end
    //#end
    //#unroll i STAGE_LOADS
    if $i * LANES + lane < STAGE_LENGTH { stage[$i * LANES + lane] = fetched_$i; }
    //#end
    if first > 0u && first % EPOCH == 0u { end_epoch(row, first - 1u); }
  }
  workgroupBarrier();
  scan_group(lane, (anchor_count - 1u) / 32u * 32u);
  end_epoch(row, anchor_count - 1u);
  end_row(row);
}
