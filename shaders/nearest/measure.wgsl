// Sets each row's cost: its squared distance to its anchor, times its weight.
// Reference: costOf in src/primitives/nearest/reference.ts.
//
// Bindings  3 plan         uniform     with one anchor the assignments are not read; with none the distance is 1
//           4 assignments  read        u32[row]
//           5 costs        read_write  f32[row]

struct Plan {
  anchor_count: u32,
  is_weighted: u32,
  keeps_lower: u32,
}

@group(0) @binding(3) var<uniform> plan: Plan;
@group(0) @binding(4) var<storage, read> assignments: array<u32>;
@group(0) @binding(5) var<storage, read_write> costs: array<f32>;

@compute @workgroup_size(256)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  let row = workgroup_number(group, groups) * 256u + lane;
  if row >= space.row_count { return; }
  var index = 0u;
  if plan.anchor_count > 1u { index = assignments[row]; }
  var cost = 1.0;
  if plan.anchor_count > 0u { cost = distance_to(row, index); }
  if plan.is_weighted != 0u { cost *= weight_of(row); }
  if plan.keeps_lower == 0u || cost < costs[row] { costs[row] = cost; }
}
