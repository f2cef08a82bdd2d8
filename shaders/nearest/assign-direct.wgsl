// Finds the nearest anchor of every row with the shared function alone. Ties go to the lower index.
// Reference: nearestAnchor in src/primitives/nearest/reference.ts.
//
// Needs     ROWS, TILE   the rows and the anchors that an invocation compares at once
// Bindings  2 anchors    read     padded to a whole TILE
//           3 anchor_count  uniform
//           4 assignments  write    u32[row]
// Shape     ROWS × TILE sums stay in registers, so each load serves many operations. A workgroup takes 256 rows.

@group(0) @binding(3) var<uniform> anchor_count: u32;
@group(0) @binding(4) var<storage, read_write> assignments: array<u32>;

const LANES = 256 / ROWS;

@compute @workgroup_size(LANES)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  let first_row = workgroup_number(group, groups) * 256u;
  if first_row >= space.row_count { return; }
  let row = first_row + lane;
  //#unroll r ROWS
  var least_$r = MAX_F32;
  var nearest_$r = 0u;
  //#end

  for (var first = 0u; first < anchor_count; first += TILE) {
    //#unroll r ROWS
    //#unroll c TILE
    var sum_$r_$c = 0.0;
    //#end
    //#end
    //#unroll r ROWS
    var cells_$r = stored_quad(row + $r * LANES, 0u);
    //#end
    for (var quad = 0u; quad < POINT_QUADS; quad++) {
      //#unroll r ROWS
      let point_$r = to_point(cells_$r, quad);
      cells_$r = stored_quad(row + $r * LANES, min(quad + 1u, POINT_QUADS - 1));
      //#end
      //#unroll c TILE
      let anchor_$c = anchors[(first + $c) * POINT_QUADS + quad];
      //#unroll r ROWS
      sum_$r_$c = add_squares(sum_$r_$c, point_$r, anchor_$c);
      //#end
      //#end
    }
    //#unroll c TILE
    if first + $c < anchor_count {
      //#unroll r ROWS
      if sum_$r_$c < least_$r { least_$r = sum_$r_$c; nearest_$r = first + $c; }
      //#end
    }
    //#end
  }

  //#unroll r ROWS
  assignments[row + $r * LANES] = nearest_$r;
  //#end
}
