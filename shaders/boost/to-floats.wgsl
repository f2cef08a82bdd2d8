// Rewrites each sum of the histograms from an i64 to the bits of the f64 of the same value, which the host would take
// longer over than the card takes to sum them. Every size is below 2^53, so this is exact.
//
// Bindings  0 task        uniform
//           1 first_bins  read    as in histogram.wgsl
//           2 histograms  update  low word first
// Shape     One invocation a sum.

@group(0) @binding(1) var<storage, read> first_bins: array<u32>;
@group(0) @binding(2) var<storage, read_write> histograms: array<vec2u>;

@compute @workgroup_size(256)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  let index = workgroup_number(group, groups) * 256u + lane;
  if index >= 2u * task.node_count * first_bins[4u * task.word_count] { return; }
  var size = histograms[index];
  if all(size == vec2u()) { return; }
  let sign = size.y & 0x80000000u;
  if sign != 0u { size = vec2u(0u - size.x, ~size.y + u32(size.x == 0u)); }
  let exponent = select(firstLeadingBit(size.x), 32u + firstLeadingBit(size.y), size.y != 0u);
  // The leading bit moves to bit 52, where it adds one to the exponent's field.
  let shift = 52u - exponent;
  if shift >= 32u {
    size = vec2u(0u, size.x << (shift - 32u));
  } else if shift > 0u {
    size = vec2u(size.x << shift, (size.y << shift) | (size.x >> (32u - shift)));
  }
  histograms[index] = vec2u(size.x, sign | (size.y + ((1022u + exponent) << 20u)));
}
