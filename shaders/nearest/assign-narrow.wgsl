// Assigns rows of few features to at most 32 anchors. The dot-product form, at half the arithmetic, rules out what it
// can, and the shared function decides the rest.
//
// Proof     Let p be a row of d columns, Dⱼ its squared distance to anchor cⱼ, and γ = 1.01 (d + 3) 2⁻²⁴. The shared function
//           gives Dⱼ within γDⱼ. The score sⱼ = |cⱼ|² − 2 p·cⱼ is Dⱼ − |p|² within γ (|cⱼ|² + 2 |p| |cⱼ|). Since |cⱼ| ≤ |p| + √Dⱼ,
//           that is at most γ (5 |p|² + 3 Dⱼ). Let b have the least score, and w be the shared function's choice. Then
//           D_w ≤ D_b (1 + 2γ) to first order, so s_w − s_b ≤ 2γ D_b + 2γ (5 |p|² + 3 D_b) < 4γ (3 |p|² + 2 D_b).
//           Every anchor within that of the least score is a candidate.
//
// Needs     ANCHORS, CONSTANT_QUADS
//           FOLLOWED  whether a follower, such as shaders/kmeans/follow-moves.wgsl, works on each row in the same read
// Bindings  5 scorer  uniform     a row's score for anchor c is |c|² − 2 c·point
//           6 copy    read        the same buffer
// Shape     A row stays in registers and every loop over it is unrolled. The slopes of the first quads are constant
//           operands. Past 2 KiB those thrash NVIDIA's constant cache, so the rest lie in workgroup memory.

enable subgroups;
diagnostic(off, subgroup_uniformity);

struct Scorer {
  // Of 256 rows, for each workgroup.
  tile_count: u32,
  biases: array<vec4f, (ANCHORS + 3) / 4>,
  // [quad][anchor], the order in which they are used.
  slopes: array<vec4f, POINT_QUADS * ANCHORS>,
}

@group(0) @binding(5) var<uniform> scorer: Scorer;
@group(0) @binding(6) var<storage, read> copy: Scorer;

const LANES = 256;
const ROUNDING = (FEATURES + 3) * 0x1.04p-24f;
const CONSTANT_SLOPES = CONSTANT_QUADS * ANCHORS;
const STAGED_SLOPES = (POINT_QUADS - CONSTANT_QUADS) * ANCHORS;

var<workgroup> staged: array<vec4f, STAGED_SLOPES + 1>;

// `zero` keeps the compiler from lifting all the staged slopes out of the loop, into registers that it lacks.
fn slope_at(index: u32, zero: u32) -> vec4f {
  if STAGED_SLOPES == 0 || (CONSTANT_SLOPES > 0 && index < CONSTANT_SLOPES) { return scorer.slopes[index]; }
  return staged[index - CONSTANT_SLOPES + zero];
}

fn decide(row: u32, candidates: u32) -> u32 {
  if countOneBits(candidates) == 1u || row >= space.row_count { return firstTrailingBit(candidates); }
  // None is left only where the scores overflowed.
  var verdict = UNDECIDED;
  for (var rest = select(candidates, 0xffffffffu >> (32 - ANCHORS), candidates == 0u); rest != 0u; rest &= rest - 1u) {
    verdict = compare_exactly(verdict, row, firstTrailingBit(rest));
  }
  count_run_off(verdict);
  return verdict.index;
}

@compute @workgroup_size(LANES)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32,
  @builtin(subgroup_invocation_id) member: u32,
  @builtin(subgroup_size) member_count: u32,
) {
  for (var index = lane; index < STAGED_SLOPES; index += LANES) { staged[index] = copy.slopes[CONSTANT_SLOPES + index]; }
  //#if FOLLOWED
  begin_following(lane);
  //#end
  _ = copy.tile_count;
  workgroupBarrier();

  let start = workgroup_number(group, groups) * scorer.tile_count * 256u;
  let end = min(start + scorer.tile_count * 256u, space.row_count);
  for (var first_row = start; first_row < end; first_row += 256u) {
    let row = first_row + lane;
    let zero = first_row & bitcast<u32>(space.zero);
    //#if FOLLOWED
    let state = follower_state(row);
    //#end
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
    let limit = least + (4.0 * ROUNDING * (3.0 * norm + 2.0 * max(0.0, least + norm)) + 0x1p-110f);
    var candidates = 0u;
    //#unroll c ANCHORS
    candidates |= select(0u, 1u << $c, score_$c <= limit);
    //#end
    let nearest = decide(row, candidates);
    assignments[row] = nearest;
    //#if FOLLOWED
    follow(row, nearest, state, member, member_count);
    //#end
  }
  //#if FOLLOWED
  end_following(lane);
  //#end
}
