// Makes the f16 copy of the rows, or of the anchors, that multiply.wgsl takes. Each is centred and scaled,
// and its last eight columns carry what turns the product into a lower bound.
//
// Proof     Let q and rⱼ be a row and an anchor, centred and scaled, and q̂ and r̂ⱼ their f16 copies. What the rounding loses is
//           measured: δ = |q − q̂| and δⱼ = |rⱼ − r̂ⱼ|. The nearest anchor has the least hⱼ = |rⱼ|²/2 − q·rⱼ. The copies put it off by
//           at most δ |rⱼ| + |q̂| δⱼ (Cauchy–Schwarz). Adding K exact products in f32, even with truncation, the centring and the
//           shared function's own rounding add ε (|q| |rⱼ| + |rⱼ|²) + κ, with ε = (K + 8) 2⁻²² and κ = 0.51 (d + 8) 2⁻²⁴ |q|².
//           The terms that depend on j, eⱼ, are products of a row's number and an anchor's, so they ride in the extra
//           columns, rounded up, as does |rⱼ|²/2, in three pieces. Minus the product is then a lower bound Lⱼ ≈ hⱼ − eⱼ, and
//           Lⱼ + 2eⱼ is an upper bound, both within κ. An anchor is ruled out only if its lower bound exceeds some upper bound
//           by more than 2κ. Upper bounds use the largest e among 32 neighbouring anchors.
//
// Needs     OF_ROWS
// Bindings  3 frame   read   the scale and the centre
//           4 halves  write  vec4u[row or member of the set][OCTETS]
//           5 facts   write  of rows; or groups, of anchors
//           6 members read   of anchors: their count, then those of the set
// Shape     One invocation a row. Values are rounded here in integer steps, so that no compiler can skip the rounding.

struct Frame {
  scale: f32,
  centre: array<vec4f, POINT_QUADS>,
}

@group(0) @binding(3) var<storage, read> frame: Frame;
@group(0) @binding(4) var<storage, read_write> halves: array<vec4u>;
//#if OF_ROWS
@group(0) @binding(5) var<storage, read_write> facts: array<RowFacts>;
//#else
@group(0) @binding(5) var<storage, read_write> groups: array<Group>;
@group(0) @binding(6) var<storage, read> members: array<u32>;

var<workgroup> errors: array<vec3f, 32>;
//#end

// Bounds every f32 rounding on the way to a product, the shared function's included: the proof's ε.
const ROUNDING = (8 * OCTETS + 8) * 0x1p-22f;
const FILLED_OCTETS = (POINT_QUADS + 1) / 2;
const MIN_HALF = 0x1p-14f;
const MAX_HALF = 65504.0;
const MAX_NORM = 0x1p13f;

// Subnormal halves become 0, since tensor cores may treat them so.
fn to_half(values: vec4f) -> vec4f {
  let rounded = bitcast<vec4f>((bitcast<vec4u>(values) + 0x1000u) & vec4u(0xffffe000u));
  return select(rounded, vec4f(), abs(values) < vec4f(MIN_HALF));
}

// A half that is surely above `value`, whatever rounding that has had.
fn half_above(value: f32) -> f32 {
  return max(MIN_HALF, to_half(vec4f(1.01 * value)).x);
}

fn pack(low: vec4f, high: vec4f) -> vec4u {
  return vec4u(pack2x16float(low.xy), pack2x16float(low.zw), pack2x16float(high.xy), pack2x16float(high.zw));
}

fn centred(index: u32, quad: u32) -> vec4f {
  let at = min(quad, POINT_QUADS - 1);
  //#if OF_ROWS
  let point = point_quad(index, at);
  //#else
  let point = anchors[index * POINT_QUADS + at];
  //#end
  let moved = clamp((point - frame.centre[at]) * frame.scale, vec4f(-2.0 * MAX_NORM), vec4f(2.0 * MAX_NORM));
  return select(vec4f(), moved, quad < POINT_QUADS);
}

@compute @workgroup_size(32)
fn main(
  @builtin(workgroup_id) id: vec3u,
  @builtin(num_workgroups) grid: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  let group = workgroup_number(id, grid);
  let place = group * 32u + lane;
  //#if OF_ROWS
  if place >= space.row_count { return; }
  let index = place;
  //#else
  let count = members[0];
  if 32u * group >= count { return; }
  let index = members[1u + min(place, count - 1u)];
  //#end
  var squares = 0.0;
  var lost_squares = 0.0;
  for (var first = 0u; first < FILLED_OCTETS; first += 4u) {
    //#unroll q 8
    let exact_$q = centred(index, 2u * first + $q);
    //#end
    var packed: array<vec4u, 4>;
    var low: vec4f;
    //#unroll q 8
    let half_$q = to_half(exact_$q);
    squares = add_products(squares, exact_$q, exact_$q);
    lost_squares = add_squares(lost_squares, exact_$q, half_$q);
    if $q % 2 == 0 { low = half_$q; } else { packed[$q / 2] = pack(low, half_$q); }
    //#end
    //#unroll o 4
    if first + $o < FILLED_OCTETS { halves[place * OCTETS + first + $o] = packed[$o]; }
    //#end
  }
  let is_far = !(squares <= MAX_NORM * MAX_NORM);
  let norm = half_above(sqrt(min(squares, MAX_NORM * MAX_NORM)));
  let lost = half_above(sqrt(min(lost_squares, MAX_NORM)));

  //#if OF_ROWS
  let spread = half_above(lost + ROUNDING * norm);
  // A row beyond f16's reach is marked, and is compared with every anchor.
  facts[index] = RowFacts(pack2x16float(vec2f(spread, norm)), select(squares, -1.0, is_far), 0.0, 0.0);
  halves[place * OCTETS + OCTETS - 1] = pack(vec4f(spread, norm, 0.0, 0.0), vec4f(-0x1p12f, -2.0, -0x1p-10f, 0.0));
  //#else
  let slack = ROUNDING * squares + 0x1p-21f;
  let bias = 0.5 * squares - slack;
  let coarse = to_half(vec4f(bias * 0x1p-12f)).x;
  let middle = to_half(vec4f((bias - coarse * 0x1p12f) * 0.5)).x;
  let fine = to_half(vec4f((bias - coarse * 0x1p12f - middle * 2.0) * 0x1p10f)).x;
  var last = pack(vec4f(norm, lost, 0.0, 0.0), vec4f(coarse, middle, fine, 0.0));
  var error = 2.02 * vec3f(norm, lost, slack);
  if is_far || place >= count {
    // A far anchor is a candidate for every row, and its group gives no upper bound. Padding is never one.
    for (var octet = 0u; octet < OCTETS; octet++) { halves[place * OCTETS + octet] = vec4u(); }
    last = pack(vec4f(), vec4f(select(-MAX_HALF, MAX_HALF, place >= count), 0.0, 0.0, 0.0));
    error = vec3f(0.0, 0.0, select(0x1p100f, 0.0, place >= count));
  }
  halves[place * OCTETS + OCTETS - 1] = last;
  groups[group].anchors[lane] = index;
  errors[lane] = error;
  workgroupBarrier();
  if lane > 0u { return; }
  for (var other = 1u; other < 32u; other++) { error = max(error, errors[other]); }
  groups[group].errors = vec4f(error, 0.0);
  //#end
}
