// Assigns rows of few features to at most 32 centroids, and updates the sums, in one read. The dot-product form, at half
// the arithmetic, rules out what it can, and the shared function settles the rest. docs/numbers.md proves the bound.
//
// Needs     CLUSTERS, CONSTANT_QUADS
// Bindings  5 scorer  uniform     a row's score for centroid c is |c|² − 2 c·point
//           6 copy    read        the same buffer
//           7 summed, 8 totals    as in sum-moves.wgsl
// Shape     A row stays in registers and every loop over it is unrolled. The slopes of the first quads are constant
//           operands. Past 2 KiB those thrash NVIDIA's constant cache, so the rest lie in workgroup memory. A subgroup adds a
//           moved row while it is still in the cache, with a lane a feature.

enable subgroups;
diagnostic(off, subgroup_uniformity);

struct Scorer {
  // Of 256 rows, for each workgroup.
  tile_count: u32,
  biases: array<vec4f, (CLUSTERS + 3) / 4>,
  // [quad][cluster], the order in which they are used.
  slopes: array<vec4f, POINT_QUADS * CLUSTERS>,
}

@group(0) @binding(5) var<uniform> scorer: Scorer;
@group(0) @binding(6) var<storage, read> copy: Scorer;
@group(0) @binding(7) var<storage, read_write> summed: array<u32>;
@group(0) @binding(8) var<storage, read_write> totals: array<atomic<u32>>;

const LANES = 256;
const ROUNDING = (FEATURES + 3) * 0x1.04p-24f;
const CONSTANT_SLOPES = CONSTANT_QUADS * CLUSTERS;
const STAGED_SLOPES = (POINT_QUADS - CONSTANT_QUADS) * CLUSTERS;

var<workgroup> staged: array<vec4f, STAGED_SLOPES + 1>;
var<workgroup> sum_scales: array<f32, FEATURES>;

// `zero` keeps the compiler from lifting all the staged slopes out of the loop, into registers that it lacks.
fn slope_at(index: u32, zero: u32) -> vec4f {
  if STAGED_SLOPES == 0 || (CONSTANT_SLOPES > 0 && index < CONSTANT_SLOPES) { return scorer.slopes[index]; }
  return staged[index - CONSTANT_SLOPES + zero];
}

fn decide(row: u32, candidates: u32) -> u32 {
  if countOneBits(candidates) == 1u || row >= space.row_count { return firstTrailingBit(candidates); }
  // None is left only where the scores overflowed.
  var verdict = UNDECIDED;
  for (var rest = select(candidates, 0xffffffffu >> (32 - CLUSTERS), candidates == 0u); rest != 0u; rest &= rest - 1u) {
    verdict = settle(verdict, row, firstTrailingBit(rest));
  }
  count_settled(verdict);
  return verdict.cluster;
}

fn apply(row: u32, now: u32, before: u32, member: u32, member_count: u32) {
  assignments[row] = now;
  let is_waiting = before != now + 1u && row < space.row_count;
  if is_waiting {
    summed[row] = now + 1u;
    transfer_count(row, now, before);
  }
  let clusters = now | (before << 8u);
  for (var waiting = subgroupBallot(is_waiting).x; waiting != 0u; waiting &= waiting - 1u) {
    let moved = subgroupShuffle(vec2u(row, clusters), firstTrailingBit(waiting));
    for (var feature = member; feature < FEATURES; feature += member_count) {
      transfer_feature(moved.y & 255u, moved.y >> 8u, feature, scaled_cell(moved.x, slot_of(feature), sum_scales[feature]));
    }
  }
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
  if lane < FEATURES { sum_scales[lane] = space.quads[lane / 4u].sum_scales[lane % 4u]; }
  _ = copy.tile_count;
  workgroupBarrier();

  let start = workgroup_number(group, groups) * scorer.tile_count * 256u;
  let end = min(start + scorer.tile_count * 256u, space.row_count);
  for (var first_row = start; first_row < end; first_row += 256u) {
    let row = first_row + lane;
    let zero = first_row & bitcast<u32>(space.zero);
    let before = summed[row];
    var norm = 0.0;
    //#unroll c CLUSTERS
    var score_$c = scorer.biases[$c / 4][$c % 4];
    //#end
    //#unroll q POINT_QUADS
    let point_$q = point_quad(row, $q);
    norm = add_products(norm, point_$q, point_$q);
    //#end
    //#unroll q POINT_QUADS
    //#unroll c CLUSTERS
    score_$c = add_products(score_$c, point_$q, slope_at($q * CLUSTERS + $c, zero));
    //#end
    //#end

    var least = MAX_F32;
    //#unroll c CLUSTERS
    least = min(least, score_$c);
    //#end
    let limit = least + (4.0 * ROUNDING * (3.0 * norm + 2.0 * max(0.0, least + norm)) + 0x1p-110f);
    var candidates = 0u;
    //#unroll c CLUSTERS
    candidates |= select(0u, 1u << $c, score_$c <= limit);
    //#end
    apply(row, decide(row, candidates), before, member, member_count);
  }
  workgroupBarrier();
  flush(CLUSTERS, 0u, lane, LANES);
}
