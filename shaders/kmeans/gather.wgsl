// Copies out the stored features of some rows.
//
// Bindings  2 wanted  read   their count, then the rows
//           3 values  write  u32[wanted][FEATURES]

@group(0) @binding(2) var<storage, read> wanted: array<u32>;
@group(0) @binding(3) var<storage, read_write> values: array<u32>;

@compute @workgroup_size(256)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  _ = space.row_count;
  let index = workgroup_number(group, groups) * 256u + lane;
  if index / FEATURES < wanted[0] { values[index] = stored_cell(wanted[1u + index / FEATURES], slot_of(index % FEATURES)); }
}
