// Turns cells into byte bins. Layout of the columns: packColumns in src/algorithms/boost/packing.ts.
// Twin: assembly/boost/bins.ts.
//
// Bindings  0 params   uniform  first_row, row_count, word_count, label_slot
//           1 rows     read     the chunk
//           2 columns  read     Column[4 × word_count]
//           3 edges    read     each column's edges, or for text its bin for each code
//           4 bins     write    u32[row_count][word_count]
//           5 extras   atomic   missing cells, unseen cells, then with a label slot each row's cell in it
// Shape     One invocation a word. Neighbours take neighbouring rows, as the chunk lays them out.

struct Params {
  first_row: u32,
  row_count: u32,
  word_count: u32,
  label_slot: u32,
}

struct Column {
  slot: u32,
  flags: u32,
  first: u32,
  length: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> rows: array<vec4u>;
@group(0) @binding(2) var<storage, read> columns: array<Column>;
@group(0) @binding(3) var<storage, read> edges: array<u32>;
@group(0) @binding(4) var<storage, read_write> bins: array<u32>;
@group(0) @binding(5) var<storage, read_write> extras: array<atomic<u32>>;

var<workgroup> gaps: array<atomic<u32>, 2>;

fn bits_of(row: u32, slot: u32) -> u32 {
  return rows[quad_index(params.first_row + row, slot / 4u)][slot % 4u];
}

fn bin_in(column: Column, row: u32) -> u32 {
  if column.slot == NONE { return 0u; }
  let bits = bits_of(row, column.slot);
  let is_counted = (column.flags & IS_COUNTED) != 0u;
  if is_missing(bits) {
    if is_counted { atomicAdd(&gaps[0], 1u); }
    return 0u;
  }
  if (column.flags & IS_TEXT) != 0u {
    let bin = edges[column.first + u32(bitcast<f32>(bits))];
    if bin == UNSEEN && is_counted { atomicAdd(&gaps[1], 1u); }
    return bin & 255u;
  }
  return 1u + bin_of(key_of(bits), column.first, column.length);
}

@compute @workgroup_size(256)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  let index = workgroup_number(group, groups) * 256u + lane;
  let word = index / 32u % params.word_count;
  let row = index / 32u / params.word_count * 32u + index % 32u;
  if row < params.row_count {
    var packed = 0u;
    for (var part = 0u; part < 4u; part++) { packed |= bin_in(columns[4u * word + part], row) << (8u * part); }
    bins[row * params.word_count + word] = packed;
    if word == 0u && params.label_slot != NONE { atomicStore(&extras[2u + row], bits_of(row, params.label_slot)); }
  }
  workgroupBarrier();
  if lane < 2u && atomicLoad(&gaps[lane]) > 0u { atomicAdd(&extras[lane], atomicLoad(&gaps[lane])); }
}
