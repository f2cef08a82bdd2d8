// Moves freshly uploaded rows to their place in a chunk. Items straight from a file become cells on the way.
// Reference: fetchCells in src/formats/npy/plain-rows.ts.
//
// Layout    In: row-major. Out: as in shared/rows.wgsl, for any width.
// Bindings  0 params   uniform  first_row, row_count, width, whether the items are f16, and the words at which the lengths
//                               and the offsets start, or 0 for none. An offset's difference is exact, so any device
//                               gives the same bits
//           1 landing  read     items[row_count][width], lengths f64[row_count], offsets f32[width]
//           2 rows     write    the chunk
// Shape     One invocation a quad, ordered as the output is. The input has just been written, so it is in cache.

struct Params {
  first_row: u32,
  row_count: u32,
  width: u32,
  is_half: u32,
  lengths_at: u32,
  offsets_at: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> landing: array<u32>;
@group(0) @binding(2) var<storage, read_write> rows: array<vec4u>;

// As the bits of an f32. `unpack2x16float` may flush a subnormal to 0.
fn item_at(index: u32) -> u32 {
  if params.is_half == 0u { return landing[index]; }
  let half = landing[index / 2u] >> (16u * (index % 2u));
  let size = half & 0x7fffu;
  let subnormal = bitcast<u32>(f32(size) * 0x1p-24f);
  return ((half & 0x8000u) << 16u) | select((size << 13u) + (112u << 23u), subnormal, size < 0x400u);
}

fn cell_at(row: u32, slot: u32) -> u32 {
  var cell = item_at(row * params.width + slot);
  if params.lengths_at > 0u {
    let at = params.lengths_at + 2u * row;
    cell = divided(cell, vec2u(landing[at], landing[at + 1u]));
  }
  if params.offsets_at > 0u {
    let offset = bitcast<f32>(landing[params.offsets_at + slot]);
    if offset != 0.0 { cell = bitcast<u32>(bitcast<f32>(cell) - offset); }
  }
  return cell;
}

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
    if slot < params.width { cells[part] = cell_at(row, slot); }
  }
  let place = params.first_row + row;
  rows[(place / 32u * quad_count + quad) * 32u + place % 32u] = cells;
}
