// Copies chosen rows out of a chunk.
// Reference: the PICK_ROWS kernel in src/backends/cpu/custom.ts.
//
// Layout    In: as in shared/rows.wgsl. Out: row-major, each row padded to whole quads.
// Bindings  0 rows    read   the chunk
//           1 wanted  read   u32[count]
//           2 picked  write  vec4u[count][QUADS]
// Shape     One invocation a quad. A sample is small, so nothing more is needed.

@group(0) @binding(0) var<storage, read> rows: array<vec4u>;
@group(0) @binding(1) var<storage, read> wanted: array<u32>;
@group(0) @binding(2) var<storage, read_write> picked: array<vec4u>;

@compute @workgroup_size(256)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  let index = workgroup_number(group, groups) * 256u + lane;
  if index < arrayLength(&picked) { picked[index] = rows[quad_index(wanted[index / QUADS], index % QUADS)]; }
}
