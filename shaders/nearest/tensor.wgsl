// What the tensor filter's kernels share. halve.wgsl makes f16 copies of rows and anchors. Then, in each search, triage.wgsl
// lists the rows that may move, multiply.wgsl bounds their distances, and decide.wgsl assigns them.
//
// Needs     OCTETS  vec4u in the f16 copy of a row or an anchor, each with eight columns
// Units     Distances here are those between points, times the frame's scale.

// Some of the listed rows, against a set of anchors.
struct Batch {
  first: u32,
  row_count: u32,
  anchor_count: u32,
  // Tiles of anchors that take the same rows at about the same time, so that both stay in the cache.
  band: u32,
  // Each row's own anchor is known to beat all those outside the set.
  is_partial: u32,
  scale: f32,
  zero: u32,
}

// 32 anchors of a set.
struct Group {
  // The most that an upper bound adds: for each unit of a row's spread, of its norm, and whatever the row.
  errors: vec4f,
  anchors: array<u32, 32>,
}

struct RowFacts {
  // Two f16: the row's spread and its norm, as halve.wgsl makes them.
  sizes: u32,
  // Its squared norm, or −1 where it is beyond f16's reach.
  squares: f32,
  // Bounds on its distance to its own anchor, and to any other.
  upper: f32,
  lower: f32,
}

// Below any product.
const NOTHING = -0x1p100f;
// A row with this upper bound is never skipped, and the bound's square is finite.
const MAX_UPPER = 0x1p50f;
// Covers the shared function's rounding, and that of a bound's own arithmetic.
const SLACK = (FEATURES + 24) * 0x1p-23f;

// The spread, the norm, and 2κ.
fn errors_of(facts: RowFacts) -> vec3f {
  let sizes = unpack2x16float(facts.sizes);
  return vec3f(sizes, select((FEATURES + 8) * 0x1.04p-24f * sizes.y * sizes.y, 0x1p100f, facts.squares < 0.0));
}

// An anchor whose product is more than this below one of the group's is farther from the row.
fn margin_of(row: vec3f, group: vec4f) -> f32 {
  return dot(row.xy, group.xy) + group.z + row.z;
}

// The shared function surely prefers an anchor within `distance` to one beyond this, also where squares vanish.
fn widened(distance: f32, scale: f32) -> f32 {
  return distance * (1.0 + SLACK) + 1e-17 * scale;
}

// By the row's upper bound, an anchor whose product is below this loses to its own. decide.wgsl has the proof.
fn own_limit(facts: RowFacts, scale: f32) -> f32 {
  let reach = widened(min(facts.upper, MAX_UPPER), scale);
  return 0.5 * (facts.squares - reach * reach) - 2.0 * errors_of(facts).z;
}

// Findings are u32[group][TOP, REST, NEAR][place], as multiply.wgsl says.
const TOP = 0u;
const REST = 1u;
const NEAR = 2u;

fn finding_index(batch: Batch, group: u32, part: u32, place: u32) -> u32 {
  return (3u * group + part) * ((batch.row_count + 31u) & ~31u) + place;
}
