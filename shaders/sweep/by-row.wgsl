// Runs a job's `row` function on every row of a block, and keeps the values that it sets. It starts with cells.wgsl.
// Reference: sweepRows in src/primitives/sweep/cpu/sweep.ts.
//
// Bindings  0 params  uniform  the block's row_count and first row
//           4 values  write    [field][row][index], TOTALS a row, as bits. One that is not set is NaN

struct Params {
  row_count: u32,
  first_row: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(4) var<storage, read_write> values: array<u32>;

var<private> own_row: u32;

fn set_bits(offset: u32, length: u32, index: u32, bits: u32) {
  values[offset * params.row_count + own_row * length + index] = bits;
}

@compute @workgroup_size(256)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  keep_bindings();
  own_row = workgroup_number(group, groups) * 256u + lane;
  if own_row >= params.row_count { return; }
  own_start = quad_index(params.first_row + own_row, 0u) * 4u;
  unset_values();
  row(0u);
  for (var peak = 0u; peak < PEAKS; peak++) {
    if own_peaks[peak] > atomicLoad(&peaks[peak]) { atomicMax(&peaks[peak], own_peaks[peak]); }
  }
}
