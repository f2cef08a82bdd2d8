// Totals the training rows by class: their count, their weight, and for a numeric label their weighted sum.
// Twin: tally in assembly/boost/totals.ts.
//
// Bindings  0 task     uniform
//           1 rows     read    the chunk
//           2 lookups  read    as in labels.wgsl
//           3 keys     read    u32[row_count]: 0 for a row that is kept aside
//           4 totals   atomic  [class][3]
// Shape     A workgroup totals one stripe in its own memory.

@group(0) @binding(1) var<storage, read> rows: array<vec4u>;
@group(0) @binding(2) var<storage, read> lookups: array<u32>;
@group(0) @binding(3) var<storage, read> keys: array<u32>;
@group(0) @binding(4) var<storage, read_write> totals: array<atomic<u32>>;

@compute @workgroup_size(256)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  let first_row = workgroup_number(group, groups) * STRIPE_ROWS;
  for (var row = first_row + lane; row < min(first_row + STRIPE_ROWS, task.row_count); row += 256u) {
    if task.has_keys != 0u && keys[row] == 0u { continue; }
    let weight = weight_of(row) * TOTAL_ONE;
    var first = 0u;
    if task.class_scores == 0u { add_to_local(2u, to_wide(weight * number_of(row))); } else { first = 3u * class_of(row); }
    add_to_local(first, Wide(1u, 0u));
    add_to_local(first + 1u, to_wide(weight));
  }
  workgroupBarrier();
  for (var index = lane; index < LOCAL_TOTALS; index += 256u) { add_to_total(index, local_total(index)); }
}
