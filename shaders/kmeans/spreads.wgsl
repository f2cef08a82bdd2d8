// Totals how far each cluster's rows lie from its anchor, which is their mean. Last come the squares of all clusters.
//
// Bindings  3 plan         uniform     the clusters, and the scales that make whole numbers of a distance and of its square
//           4 assignments  read        u32[row]
//           5 totals       read_write  [cluster], then the squares
// Shape     A workgroup takes 2,048 rows. The first clusters, which as a rule are all, gather in workgroup memory.

struct Plan {
  cluster_count: u32,
  distance_scale: f32,
  square_scale: f32,
}

@group(0) @binding(3) var<uniform> plan: Plan;
@group(0) @binding(4) var<storage, read> assignments: array<u32>;
@group(0) @binding(5) var<storage, read_write> totals: array<atomic<u32>>;

const LOCAL_TOTALS = 256;
const SQUARES = 255u;

@compute @workgroup_size(256)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  let start = workgroup_number(group, groups) * 2048u;
  var squares = Wide();
  for (var row = start + lane; row < min(start + 2048u, space.row_count); row += 256u) {
    let cluster = assignments[row];
    let square = distance_to(row, cluster);
    let distance = to_wide(sqrt(square) * plan.distance_scale);
    squares = add_wide(squares, to_wide(square * plan.square_scale));
    if cluster < SQUARES { add_to_local(cluster, distance); } else { add_to_total(cluster, distance); }
  }
  add_to_local(SQUARES, squares);
  workgroupBarrier();
  if lane == SQUARES { add_to_total(plan.cluster_count, local_total(lane)); }
  else if lane < plan.cluster_count { add_to_total(lane, local_total(lane)); }
}
