// Reads every byte of a buffer once, as fast as the device can. With FILL, it writes random words there first.

//#if FILL
@group(0) @binding(0) var<storage, read_write> cells: array<vec4u>;
//#else
@group(0) @binding(0) var<storage, read> cells: array<vec4u>;
@group(0) @binding(1) var<storage, read_write> sink: vec4u;
//#end

@compute @workgroup_size(256)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  let first = workgroup_number(group, groups) * 1024u + lane;
  if first + 768u >= arrayLength(&cells) { return; }
  //#if FILL
  //#unroll i 4
  cells[first + $i * 256u] = (vec4u(1, 3, 5, 7) * first + $i) * 0x9e3779b1u;
  //#end
  //#else
  let seen = cells[first] ^ cells[first + 256u] ^ cells[first + 512u] ^ cells[first + 768u];
  // The compiler must keep the loads.
  if seen.x + seen.y + seen.z + seen.w == 1u { sink = seen; }
  //#end
}
