// Puts each row or query in the cell of its nearest anchor. Twin: findCells in assembly/neighbors/vectors.ts.
//
// Bindings  3 anchors  read     vec4f[anchor][POINT_QUADS]
//           4 homes    write    for each, its cell and the bits of its squared distance from that anchor
//           5 counts   uniform  of the vectors and of the anchors

@group(0) @binding(3) var<storage, read> anchors: array<vec4f>;
@group(0) @binding(4) var<storage, read_write> homes: array<vec2u>;
@group(0) @binding(5) var<uniform> counts: vec2u;

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32) {
  let index = workgroup_number(group, groups) * LANES + lane;
  if index >= counts.x { return; }
  var least = MAX_F32;
  var cell = 0u;
  for (var anchor = 0u; anchor < counts.y; anchor++) {
    var squares = 0.0;
    for (var quad = 0u; quad < POINT_QUADS; quad++) {
      squares = add_squares(squares, vector_quad(index, quad), anchors[anchor * POINT_QUADS + quad]);
    }
    if squares < least { least = squares; cell = anchor; }
  }
  homes[index] = vec2u(cell, bitcast<u32>(least));
}
