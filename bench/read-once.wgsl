// Reads every byte of a buffer once, as fast as the device can. With FILL, it writes random words there first.

@group(0) @binding(0) var<storage, read_write> cells: array<vec4u>;

@compute @workgroup_size(256)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  let first = workgroup_number(group, groups) * 1024u + lane;
  if first + 768u >= arrayLength(&cells) { return; }
  var seen = vec4u();
  //#unroll i 4
  if FILL { cells[first + $i * 256u] = (vec4u(1, 3, 5, 7) * first + $i) * 0x9e3779b1u; }
  seen ^= cells[first + $i * 256u];
  //#end
  // The compiler must keep the loads.
  if all(seen == vec4u(1u)) { cells[first] = seen; }
}
