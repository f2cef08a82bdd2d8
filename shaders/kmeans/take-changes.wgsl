// Packs the totals of the clusters that changed, so that only those are read back, and leaves them 0. The first dispatch
// lists those clusters, and the second packs them: in two words a total, unless any needs its third.
// Reference: takeChanges in src/algorithms/kmeans/changes.ts.
//
// Bindings  0 plan    uniform
//           1 totals  read_write
//           2 list    read_write  the clusters, in no fixed order
//           3 packed  write       their totals
// Shape     One workgroup a cluster.

struct Plan {
  cluster_count: u32,
  // Of each cluster.
  total_count: u32,
  packs: u32,
}

struct List {
  count: atomic<u32>,
  is_wide: atomic<u32>,
  clusters: array<u32>,
}

@group(0) @binding(0) var<uniform> plan: Plan;
@group(0) @binding(1) var<storage, read_write> totals: array<u32>;
@group(0) @binding(2) var<storage, read_write> list: List;
@group(0) @binding(3) var<storage, read_write> packed: array<u32>;

var<workgroup> has_changed: atomic<u32>;

fn list_if_changed(cluster: u32, lane: u32) {
  for (var index = lane; index < plan.total_count; index += 128u) {
    let at = 3u * (cluster * plan.total_count + index);
    let total = vec3u(totals[at], totals[at + 1u], totals[at + 2u]);
    if any(total != vec3u()) { atomicStore(&has_changed, 1u); }
    if total.z != u32(i32(total.y) >> 31u) { atomicStore(&list.is_wide, 1u); }
  }
  if workgroupUniformLoad(&has_changed) != 0u && lane == 0u { list.clusters[atomicAdd(&list.count, 1u)] = cluster; }
}

fn pack(place: u32, lane: u32) {
  if place >= atomicLoad(&list.count) { return; }
  let word_count = 2u + atomicLoad(&list.is_wide);
  for (var index = lane; index < plan.total_count; index += 128u) {
    let at = 3u * (list.clusters[place] * plan.total_count + index);
    for (var word = 0u; word < 3u; word++) {
      if word < word_count { packed[word_count * (place * plan.total_count + index) + word] = totals[at + word]; }
      totals[at + word] = 0u;
    }
  }
}

@compute @workgroup_size(128)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  let number = workgroup_number(group, groups);
  if number >= plan.cluster_count { return; }
  if plan.packs == 0u { list_if_changed(number, lane); } else { pack(number, lane); }
}
