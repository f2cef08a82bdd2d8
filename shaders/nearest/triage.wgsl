// Widens each row's bounds by how far the anchors moved, and lists the row by what it must be compared with.
//
// Proof     The anchors are split into the movers, which moved most or are new, and the rest, which moved at most `rest_drift`.
//           By the triangle inequality a row's distance to an anchor changes by at most that anchor's drift. If the bounds still
//           part, or neither the row's anchor nor any of the rest moved at all, none of the rest can take the row.
// Bindings  2 plan    read        with the drift of each anchor
//           5 counts  read_write  rows for all anchors, listed from the start; rows for the movers, listed from the end

struct Plan {
  has_bounds: u32,
  // Every row is listed for all anchors, since the host will not read the counts.
  is_blind: u32,
  scale: f32,
  rest_drift: f32,
  drifts: array<f32>,
}

@group(0) @binding(2) var<storage, read> plan: Plan;
@group(0) @binding(3) var<storage, read> assignments: array<u32>;
@group(0) @binding(4) var<storage, read_write> facts: array<RowFacts>;
@group(0) @binding(5) var<storage, read_write> counts: array<atomic<u32>, 2>;
@group(0) @binding(6) var<storage, read_write> listed: array<u32>;

var<workgroup> local_counts: array<atomic<u32>, 2>;
var<workgroup> starts: array<u32, 2>;

fn beats_the_rest(row: u32) -> bool {
  if plan.has_bounds == 0u {
    facts[row].upper = MAX_UPPER;
    return false;
  }
  let drift = plan.drifts[assignments[row]];
  if drift == 0.0 && plan.rest_drift == 0.0 { return true; }
  var own = facts[row];
  own.upper = (own.upper + drift) * (1.0 + 0x1p-22f);
  own.lower = (own.lower - plan.rest_drift) * (1.0 - 0x1p-22f);
  facts[row] = own;
  return widened(own.upper, plan.scale) < own.lower;
}

@compute @workgroup_size(256)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  let row = workgroup_number(group, groups) * 256u + lane;
  var list = 0u;
  var place = 0u;
  if row < space.row_count {
    list = u32(beats_the_rest(row) && plan.is_blind == 0u);
    place = atomicAdd(&local_counts[list], 1u);
  }
  workgroupBarrier();
  if lane < 2u { starts[lane] = atomicAdd(&counts[lane], atomicLoad(&local_counts[lane])); }
  workgroupBarrier();
  place += starts[list];
  if row < space.row_count { listed[select(place, space.row_count - 1u - place, list == 1u)] = row; }
}
