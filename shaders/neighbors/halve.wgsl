// Makes the f16 copy that filter-tensor.wgsl multiplies: the first columns of each vector, centred, at the length 2¹⁴.
// src/primitives/neighbors/bound.ts has the proof. Twin: shorten in assembly/neighbors/vectors.ts.
//
// Needs     TILE, PANELS, PANEL_OCTETS  as in filter-tensor.wgsl
// Bindings  3 order   read   u32[position]: the vector there, or NONE
//           4 frame   read   the share of |vector|² that is its bias, the count of positions, and the centre
//           5 halves  write  eight f16 a vec4u, as [position / TILE][octet][position % TILE]
//           6 terms   write  by position: what undoes the scaling, and the bias

struct Frame {
  bias_share: f32,
  position_count: u32,
  centre: array<vec4f, POINT_QUADS>,
}

@group(0) @binding(3) var<storage, read> order: array<u32>;
@group(0) @binding(4) var<storage, read> frame: Frame;
@group(0) @binding(5) var<storage, read_write> halves: array<vec4u>;
@group(0) @binding(6) var<storage, read_write> terms: array<vec2f>;

const OCTETS = PANELS * PANEL_OCTETS;

fn centred(index: u32, quad: u32) -> vec4f {
  if index == NONE || quad >= POINT_QUADS { return vec4f(); }
  return vector_quad(index, quad) - frame.centre[quad];
}

// Rounded in integer steps, because a device may pack towards zero.
fn packed(values: vec4f) -> vec2u {
  let rounded = bitcast<vec4f>((bitcast<vec4u>(values) + 0x1000u) & vec4u(0xffffe000u));
  return vec2u(pack2x16float(rounded.xy), pack2x16float(rounded.zw));
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32) {
  let position = workgroup_number(group, groups) * LANES + lane;
  if position >= frame.position_count { return; }
  let index = order[position];
  var squares = 0.0;
  for (var quad = 0u; quad < 2 * OCTETS; quad++) { squares += dot(centred(index, quad), centred(index, quad)); }
  let scale = select(0.0, 0x1p14f * inverseSqrt(max(squares, 0x1p-110f)), squares > 0x1p-110f);
  for (var octet = 0u; octet < OCTETS; octet++) {
    let place = (position / TILE * OCTETS + octet) * TILE + position % TILE;
    halves[place] = vec4u(packed(centred(index, 2u * octet) * scale), packed(centred(index, 2u * octet + 1u) * scale));
  }
  terms[position] = vec2f(0x1p-14f * sqrt(squares), select(frame.bias_share * squares, 0x1p126f, index == NONE));
}
