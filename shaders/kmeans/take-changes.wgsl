// Packs the totals of the clusters that changed, so that only those are read back, and leaves them 0.
// Reference: takeChanges in src/algorithms/kmeans/changes.ts.
//
// Bindings  0 shape   uniform     the clusters, and the words of each
//           1 totals  read_write
//           2 listed  read_write  a count, then the clusters in no fixed order
//           3 packed  write       their totals
// Shape     One workgroup a cluster.

@group(0) @binding(0) var<uniform> shape: vec2u;
@group(0) @binding(1) var<storage, read_write> totals: array<u32>;
@group(0) @binding(2) var<storage, read_write> listed: array<atomic<u32>>;
@group(0) @binding(3) var<storage, read_write> packed: array<u32>;

var<workgroup> has_changed: atomic<u32>;
var<workgroup> place: u32;

@compute @workgroup_size(128)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  let cluster = workgroup_number(group, groups);
  if cluster >= shape.x { return; }
  let start = cluster * shape.y;
  var bits = 0u;
  for (var word = lane; word < shape.y; word += 128u) { bits |= totals[start + word]; }
  if bits != 0u { atomicStore(&has_changed, 1u); }
  if workgroupUniformLoad(&has_changed) == 0u { return; }
  if lane == 0u {
    place = atomicAdd(&listed[0], 1u);
    atomicStore(&listed[1u + place], cluster);
  }
  workgroupBarrier();
  for (var word = lane; word < shape.y; word += 128u) {
    packed[place * shape.y + word] = totals[start + word];
    totals[start + word] = 0u;
  }
}
