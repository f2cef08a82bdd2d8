// Moves freshly uploaded rows to their place in a chunk.
//
// Layout    In: row-major. Out: as in shared/rows.wgsl, for any width.
// Bindings  0 params   uniform  first_row, row_count, width
//           1 landing  read     u32[row_count][width]
//           2 rows     write    the chunk
// Shape     One invocation a quad, ordered as the output is. The input has just been written, so it is in cache.

struct Params {
  first_row: u32,
  row_count: u32,
  width: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> landing: array<u32>;
@group(0) @binding(2) var<storage, read_write> rows: array<vec4u>;

@compute @workgroup_size(256)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  let index = workgroup_number(group, groups) * 256u + lane;
  let quad_count = (params.width + 3u) / 4u;
  let quad = index / 32u % quad_count;
  let row = index / 32u / quad_count * 32u + index % 32u;
  if row >= params.row_count { return; }

  var cells = vec4u();
  for (var part = 0u; part < 4u; part++) {
    let slot = quad * 4u + part;
    if slot < params.width { cells[part] = landing[row * params.width + slot]; }
  }
  let place = params.first_row + row;
  rows[(place / 32u * quad_count + quad) * 32u + place % 32u] = cells;
}
