// Copies chosen rows out of a chunk.
//
// Bindings  0 chosen    read   u32[]: rows of the chunk
//           1 rows      read   the chunk
//           2 gathered  write  vec4u[chosen][QUADS]
// Shape     One invocation a quad of the output.

@group(0) @binding(0) var<storage, read> chosen: array<u32>;
@group(0) @binding(1) var<storage, read> rows: array<vec4u>;
@group(0) @binding(2) var<storage, read_write> gathered: array<vec4u>;

@compute @workgroup_size(256)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  let index = workgroup_number(group, groups) * 256u + lane;
  if index < arrayLength(&gathered) { gathered[index] = rows[quad_index(chosen[index / QUADS], index % QUADS)]; }
}
