// Assigns rows of few features to at most 32 anchors. The dot-product form, at half the arithmetic, rules out what it
// can, and the shared function decides the rest. A row that provably stays is not read.
//
// Proof     Let p be a row of d columns, Dⱼ its squared distance to anchor cⱼ, and γ = 1.01 (d + 3) 2⁻²⁴. The shared function
//           gives Dⱼ within γDⱼ. The score sⱼ = |cⱼ|² − 2 p·cⱼ is Dⱼ − |p|² within γ (|cⱼ|² + 2 |p| |cⱼ|). Since |cⱼ| ≤ |p| + √Dⱼ,
//           that is at most γ (5 |p|² + 3 Dⱼ). Let b have the least score, and w be the shared function's choice. Then
//           D_w ≤ D_b (1 + 2γ) to first order, so s_w − s_b ≤ 2γ D_b + 2γ (5 |p|² + 3 D_b) < 4γ (3 |p|² + 2 D_b).
//           Every anchor within that of the least score is a candidate.
//           That margin also bounds the distances to b and to the runner-up, and a row's lead is the gap between the two bounds.
//           When the anchors move, a lead shrinks by at most b's drift plus the greatest other one. The host totals that for each
//           anchor, as its wear, so a row only keeps the wear at which its lead is used up: its expiry.
//
// Needs     ANCHORS, CONSTANT_QUADS, MAX_TILES
//           FOLLOWED  whether a follower, such as shaders/kmeans/follow-moves.wgsl, works on each row in the same read
// Bindings  5 scorer  uniform     a row's score for anchor c is |c|² − 2 c·point
//           6 copy    read        the same buffer
//           7 expiries  read_write  u32[row]: the bits of an f32, whose lowest five are the row's anchor
// Shape     A workgroup lists its expired rows, so that its invocations all have work.
//           A row stays in registers and every loop over it is unrolled. The slopes of the first quads are constant
//           operands. Past 2 KiB those thrash NVIDIA's constant cache, so the rest lie in workgroup memory.

enable subgroups;
diagnostic(off, subgroup_uniformity);

struct Scorer {
  // Of 1,024 rows, for each workgroup.
  tile_count: u32,
  has_expiries: u32,
  biases: array<vec4f, (ANCHORS + 3) / 4>,
  // [quad][anchor], the order in which they are used.
  slopes: array<vec4f, POINT_QUADS * ANCHORS>,
  wears: array<vec4f, 8>,
}

@group(0) @binding(5) var<uniform> scorer: Scorer;
@group(0) @binding(6) var<storage, read> copy: Scorer;
@group(0) @binding(7) var<storage, read_write> expiries: array<u32>;

const LANES = 256;
const ROUNDING = (FEATURES + 3) * 0x1.04p-24f;
// Covers the shared function's rounding, and that of a lead's own arithmetic.
const SLACK = (FEATURES + 24) * 0x1p-23f;
const CONSTANT_SLOPES = CONSTANT_QUADS * ANCHORS;
const STAGED_SLOPES = (POINT_QUADS - CONSTANT_QUADS) * ANCHORS;

var<workgroup> staged: array<vec4f, STAGED_SLOPES + 1>;
var<workgroup> wears: array<f32, 32>;
var<workgroup> listed: array<u32, MAX_TILES * 1024>;
var<workgroup> listed_count: atomic<u32>;

// `zero` keeps the compiler from lifting all the staged slopes out of the loop, into registers that it lacks.
fn slope_at(index: u32, zero: u32) -> vec4f {
  if STAGED_SLOPES == 0 || (CONSTANT_SLOPES > 0 && index < CONSTANT_SLOPES) { return scorer.slopes[index]; }
  return staged[index - CONSTANT_SLOPES + zero];
}

fn decide(row: u32, candidates: u32) -> u32 {
  if countOneBits(candidates) == 1u { return firstTrailingBit(candidates); }
  // None is left only where the scores overflowed.
  var verdict = UNDECIDED;
  for (var rest = select(candidates, 0xffffffffu >> (32 - ANCHORS), candidates == 0u); rest != 0u; rest &= rest - 1u) {
    verdict = judge(verdict, firstTrailingBit(rest), distance_to(row, firstTrailingBit(rest)));
  }
  count_run_off(verdict);
  return verdict.index;
}

fn assign(row: u32, zero: u32) -> u32 {
  var norm = 0.0;
  //#unroll c ANCHORS
  var score_$c = scorer.biases[$c / 4][$c % 4];
  //#end
  //#unroll q POINT_QUADS
  let point_$q = point_quad(row, $q);
  norm = add_products(norm, point_$q, point_$q);
  //#end
  //#unroll q POINT_QUADS
  //#unroll c ANCHORS
  score_$c = add_products(score_$c, point_$q, slope_at($q * ANCHORS + $c, zero));
  //#end
  //#end

  var least = MAX_F32;
  //#unroll c ANCHORS
  least = min(least, score_$c);
  //#end
  let margin = 4.0 * ROUNDING * (3.0 * norm + 2.0 * max(0.0, least + norm)) + 0x1p-110f;
  let limit = least + margin;
  var candidates = 0u;
  var second = 0x1p120f;
  //#unroll c ANCHORS
  if score_$c <= limit { candidates |= 1u << $c; } else { second = min(second, score_$c); }
  //#end
  let nearest = decide(row, candidates);
  let upper = sqrt(max(0.0, limit + norm)) * (1.0 + 2.0 * SLACK) + 1e-17;
  let lead = sqrt(max(0.0, second + norm - margin)) * (1.0 - SLACK) - upper;
  let is_sure = countOneBits(candidates) == 1u && lead > 0.0 && norm < 0x1p100f;
  let expiry = select(0.0, (wears[nearest] + lead) * (1.0 - 0x1p-22f), is_sure);
  expiries[row] = ((max(bitcast<u32>(expiry), 32u) - 32u) & ~31u) | nearest;
  assignments[row] = nearest;
  return nearest;
}

fn is_due(row: u32) -> bool {
  if scorer.has_expiries == 0u { return true; }
  let expiry = expiries[row];
  var due = wears[expiry % 32u] >= bitcast<f32>(expiry);
  //#if FOLLOWED
  due |= needs_following(row, expiry % 32u);
  //#end
  return due;
}

// A subgroup's rows stay in order, so that neighbours still read neighbouring addresses.
fn list_due(start: u32, member: u32, member_count: u32) {
  let below = (1u << member) - 1u;
  //#unroll i 4
  let row_$i = start + $i * member_count + member;
  let is_due_$i = is_due(min(row_$i, space.row_count - 1u)) & (row_$i < space.row_count);
  //#end
  var count = 0u;
  //#unroll i 4
  let votes_$i = subgroupBallot(is_due_$i).x;
  let place_$i = count + countOneBits(votes_$i & below);
  count += countOneBits(votes_$i);
  //#end
  var first = 0u;
  if member == 0u { first = atomicAdd(&listed_count, count); }
  first = subgroupBroadcastFirst(first);
  //#unroll i 4
  if is_due_$i { listed[first + place_$i] = row_$i; }
  //#end
}

@compute @workgroup_size(LANES)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(subgroup_id) subgroup: u32,
  @builtin(subgroup_invocation_id) member: u32,
  @builtin(subgroup_size) member_count: u32,
) {
  let first_lane = subgroup * member_count;
  let lane = first_lane + member;
  for (var index = lane; index < STAGED_SLOPES; index += LANES) { staged[index] = copy.slopes[CONSTANT_SLOPES + index]; }
  if lane < 32u { wears[lane] = copy.wears[lane / 4u][lane % 4u]; }
  //#if FOLLOWED
  begin_following(lane);
  //#end
  workgroupBarrier();

  let first_tile = workgroup_number(group, groups) * scorer.tile_count;
  for (var tile = first_tile; tile < first_tile + scorer.tile_count; tile++) {
    list_due(1024u * tile + 4u * first_lane, member, member_count);
  }
  let count = workgroupUniformLoad(&listed_count);
  for (var first = first_lane; first < count; first += LANES) {
    let is_listed = first + member < count;
    let row = listed[min(first + member, count - 1u)];
    //#if FOLLOWED
    let state = follower_state(row);
    //#end
    var nearest = 0u;
    if is_listed { nearest = assign(row, first & bitcast<u32>(space.zero)); }
    //#if FOLLOWED
    follow(select(space.row_count, row, is_listed), nearest, state, member, member_count);
    //#end
  }
  //#if FOLLOWED
  end_following(lane);
  //#end
}
