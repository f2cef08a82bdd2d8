// The rows, or their weight, for each class and each category or bin of some columns.
// Reference: countValues in src/algorithms/bayes/reference.ts.
//
// Bindings  0 params  uniform  as below
//           1 rows    read     the chunk
//           2 tables  read     Table[table_count]
//           3 edges   read     the keys of the binned columns
//           4 totals  atomic   for each table, [class][value][LIMBS]; the limbs are 16 bits apart
//           5 folds           as in labels.wgsl
// Shape     A workgroup takes one column of one stripe of rows. Its first counts are kept in workgroup memory, because
//           a few get most of the rows. The rest of a large table goes straight to the totals.

struct Params {
  row_count: u32,
  table_count: u32,
  class_count: u32,
  label_slot: u32,
  weight_slot: u32,
  weight_exponent: i32,
}

struct Table {
  slot: u32,
  is_binned: u32,
  value_count: u32,
  first_edge: u32,
  first_limb: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> rows: array<vec4u>;
@group(0) @binding(2) var<storage, read> tables: array<Table>;
@group(0) @binding(3) var<storage, read> edges: array<u32>;
@group(0) @binding(4) var<storage, read_write> totals: array<atomic<u32>>;

const NEAR_LIMBS = 4096u;

var<workgroup> near: array<atomic<u32>, NEAR_LIMBS>;

fn add_limb(table: Table, limb: u32, amount: u32) {
  if limb < NEAR_LIMBS {
    atomicAdd(&near[limb], amount);
  } else {
    add_to_total(table.first_limb + limb, Wide(amount, 0u));
  }
}

@compute @workgroup_size(256)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  let number = workgroup_number(group, groups);
  let table = tables[number % params.table_count];
  let first_row = number / params.table_count * STRIPE_ROWS;
  for (var row = first_row + lane; row < min(first_row + STRIPE_ROWS, params.row_count); row += 256u) {
    let label = code_of(label_bits(row));
    let bits = cell_bits(row, table.slot);
    if label >= params.class_count || is_missing(bits) { continue; }
    var value = code_of(bits);
    if table.is_binned != 0u { value = bin_of(key_of(bits), table.first_edge, table.value_count - 1u); }
    let limb = (label * table.value_count + value) * LIMBS;
    //#if IS_WEIGHTED
    let weight = fixed_size(cell_bits(row, params.weight_slot), params.weight_exponent);
    let low = weight.digits << weight.shift;
    add_limb(table, limb, low & 0xffffu);
    add_limb(table, limb + 1u, low >> 16u);
    add_limb(table, limb + 2u, (weight.digits >> 1u) >> (31u - weight.shift));
    //#else
    add_limb(table, limb, 1u);
    //#end
  }
  workgroupBarrier();
  for (var limb = lane; limb < min(NEAR_LIMBS, params.class_count * table.value_count * LIMBS); limb += 256u) {
    add_to_total(table.first_limb + limb, Wide(atomicLoad(&near[limb]), 0u));
  }
}
