// Spells out the pairs of tiles in each strip, which would take the host longer than the device takes to filter them.
//
// Bindings  0 strips      read     a tile of rows, the first tile of queries, their count, and the strip's first pair
//           1 tile_pairs  write    a tile of queries and a tile of rows
//           2 count       uniform  of the strips

@group(0) @binding(0) var<storage, read> strips: array<vec4u>;
@group(0) @binding(1) var<storage, read_write> tile_pairs: array<vec2u>;
@group(0) @binding(2) var<uniform> count: u32;

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32) {
  if workgroup_number(group, groups) >= count { return; }
  let strip = strips[workgroup_number(group, groups)];
  for (var at = lane; at < strip.z; at += LANES) { tile_pairs[strip.w + at] = vec2u(strip.y + at, strip.x); }
}
