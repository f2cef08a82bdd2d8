// Moves the centroids to their clusters' means on the device, to the bit as moveToMeans in assembly/means.ts does.
//
// Bindings  2 plan     uniform
//           3 totals   read_write  [cluster][STRIDE]
//           4 stored   read_write  f64[cluster][feature]
//           5 points   read_write  the search's anchors
//           6 outcome  read_write  what the host reads
//           7 lent     read        rows that empty clusters borrow: each has a cluster, then 64 bits for each of its totals
// Shape     A workgroup takes a cluster, or a line of `lent`. f64 sums depend on their order, so two invocations add the even and
//           the odd features' terms in turn, as the two lanes of the CPU's vectors do.

const TALLIES = 0u;
const MOVES = 1u;
const LENDS = 2u;
const TAKES_BACK = 3u;

struct Plan {
  task: u32,
  count: u32,
  is_spherical: u32,
  // No centroid moves if any cluster is empty.
  needs_all: u32,
}

struct Cluster {
  shift: vec2u,
  size: vec2u,
  weight: vec2u,
  // An upper bound, and 0 only if its point is the same.
  drift: f32,
}

struct Outcome {
  has_empty: atomic<u32>,
  clusters: array<Cluster>,
}

@group(0) @binding(2) var<uniform> plan: Plan;
@group(0) @binding(3) var<storage, read_write> totals: array<atomic<u32>>;
@group(0) @binding(4) var<storage, read_write> stored: array<vec2u>;
@group(0) @binding(5) var<storage, read_write> points: array<u32>;
@group(0) @binding(6) var<storage, read_write> outcome: Outcome;
@group(0) @binding(7) var<storage, read> lent: array<vec2u>;

const LANES = 64u;
const STRIDE = FEATURES + 1 + u32(WEIGHTED);

var<workgroup> terms: array<vec2u, LANES>;
var<workgroup> steps: array<f32, LANES>;
var<workgroup> has_moved: atomic<u32>;
var<workgroup> stays: bool;

fn total_at(cluster: u32, column: u32) -> Double {
  let at = 3u * (cluster * STRIDE + column);
  return double_of_total(vec3u(atomicLoad(&totals[at]), atomicLoad(&totals[at + 1u]), atomicLoad(&totals[at + 2u])));
}

fn weight_at(cluster: u32) -> Double {
  let total = total_at(cluster, STRIDE - 1);
  return Double(false, total.exponent - select(0, 46, WEIGHTED), total.digits);
}

// In stored units. The scale is a power of two.
fn sum_at(cluster: u32, feature: u32) -> Double {
  let total = total_at(cluster, feature);
  let scale = bitcast<u32>(space.quads[feature / 4u].sum_scales[feature % 4u]);
  return Double(total.is_negative, total.exponent + 127 - i32(scale >> 23u), total.digits);
}

// Every invocation gives a term, and the first two get their sums with those added.
fn add_squares_in_turn(sum: Double, term: Double, lane: u32) -> Double {
  workgroupBarrier();
  terms[lane] = pack_double(multiply_doubles(term, term));
  workgroupBarrier();
  var total = sum;
  if lane < 2u {
    for (var index = lane; index < LANES; index += 2u) { total = add_doubles(total, unpack_double(terms[index])); }
  }
  return total;
}

fn both_sums(sum: Double, lane: u32) -> Double {
  workgroupBarrier();
  terms[lane] = pack_double(sum);
  workgroupBarrier();
  return add_doubles(unpack_double(terms[0]), unpack_double(terms[1]));
}

fn move_centroid(cluster: u32, lane: u32) {
  var divisor = weight_at(cluster);
  if lane == 0u { stays = is_zero(divisor) || (plan.needs_all != 0u && atomicLoad(&outcome.has_empty) != 0u); }
  if workgroupUniformLoad(&stays) { return; }
  if plan.is_spherical != 0u {
    var squares = Double();
    for (var first = 0u; first < FEATURES; first += LANES) {
      var sum = Double();
      if first + lane < FEATURES { sum = sum_at(cluster, first + lane); }
      squares = add_squares_in_turn(squares, sum, lane);
    }
    squares = both_sums(squares, lane);
    if !is_zero(squares) { divisor = root_of_double(squares); }
  }

  var shift = Double();
  var drift = 0.0;
  for (var first = 0u; first < FEATURES; first += LANES) {
    let feature = first + lane;
    var step = Double();
    if feature < FEATURES {
      let mean = divide_doubles(sum_at(cluster, feature), divisor);
      let factor = double_of_single(bitcast<u32>(space.quads[feature / 4u].factors[feature % 4u]));
      let before = unpack_double(stored[cluster * FEATURES + feature]);
      step = multiply_doubles(add_doubles(mean, Double(!before.is_negative, before.exponent, before.digits)), factor);
      stored[cluster * FEATURES + feature] = pack_double(mean);
      let at = 4u * POINT_QUADS * cluster + feature;
      let point = single_bits(multiply_doubles(double_of_single(single_bits(mean)), factor));
      let difference = bitcast<f32>(point) - bitcast<f32>(points[at]);
      drift += difference * difference;
      if point != points[at] { atomicStore(&has_moved, 1u); }
      points[at] = point;
    }
    shift = add_squares_in_turn(shift, step, lane);
  }
  steps[lane] = drift;
  shift = both_sums(shift, lane);
  if lane > 0u { return; }
  for (var other = 1u; other < LANES; other++) { drift += steps[other]; }
  outcome.clusters[cluster].shift = pack_double(shift);
  outcome.clusters[cluster].drift = f32(atomicLoad(&has_moved)) * (sqrt(drift) * (1.0 + (FEATURES + 80) * 0x1p-23f) + 1e-16);
}

@compute @workgroup_size(LANES)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  let number = workgroup_number(group, groups);
  if number >= plan.count { return; }
  if plan.task == MOVES {
    move_centroid(number, lane);
  } else if plan.task != TALLIES {
    let start = number * (1 + STRIDE);
    for (var column = lane; column < STRIDE; column += LANES) {
      let value = lent[start + 1u + column];
      add_to_total(lent[start].x * STRIDE + column, select(value, negate_wide(value), plan.task == TAKES_BACK));
    }
  } else if lane == 0u {
    outcome.clusters[number] = Cluster(vec2u(), pack_double(total_at(number, FEATURES)), pack_double(weight_at(number)), 0.0);
    if is_zero(weight_at(number)) { atomicStore(&outcome.has_empty, 1u); }
  }
}
