// Copies rows out as points.
//
// Bindings  2 chosen  read   u32[count]: rows of the chunk
//           3 points  write  vec4f[count][POINT_QUADS]
//           4 count   uniform

@group(0) @binding(2) var<storage, read> chosen: array<u32>;
@group(0) @binding(3) var<storage, read_write> points: array<vec4f>;
@group(0) @binding(4) var<uniform> count: u32;

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32) {
  let at = workgroup_number(group, groups) * LANES + lane;
  if at / POINT_QUADS < count { points[at] = point_quad(chosen[at / POINT_QUADS], at % POINT_QUADS); }
}
