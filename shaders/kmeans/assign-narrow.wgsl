// Assigns rows of few features to at most 32 centroids. The dot-product form, at half the arithmetic, rules out what it
// can, and the shared function settles the rest. docs/numbers.md proves the bound.
//
// Needs     CLUSTERS, ROWS (an invocation)
// Bindings  5 scorer  uniform  a row's score for centroid c is |c|² − 2 c·point
// Shape     A row stays in registers, and every loop is unrolled so that the coefficients are plain constant operands.

struct Scorer {
  slopes: array<vec4f, CLUSTERS * POINT_QUADS>,
  biases: array<vec4f, (CLUSTERS + 3) / 4>,
}

@group(0) @binding(5) var<uniform> scorer: Scorer;

const LANES = 256 / ROWS;
const ROUNDING = (FEATURES + 3) * 0x1.04p-24f;

fn decide(row: u32, candidates: u32) {
  if countOneBits(candidates) == 1u {
    assignments[row] = firstTrailingBit(candidates);
  } else if row < space.row_count {
    // None is left only where the scores overflowed.
    record(row, settle(UNDECIDED, row, 0u, select(candidates, 0xffffffffu >> (32 - CLUSTERS), candidates == 0u)));
  }
}

@compute @workgroup_size(LANES)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  let first_row = workgroup_number(group, groups) * 256u;
  if first_row >= space.row_count { return; }
  let row = first_row + lane;
  //#unroll r ROWS
  var norm_$r = 0.0;
  var least_$r = MAX_F32;
  //#unroll q POINT_QUADS
  let point_$r_$q = point_quad(row + $r * LANES, $q);
  norm_$r = add_products(norm_$r, point_$r_$q, point_$r_$q);
  //#end
  //#end

  //#unroll c CLUSTERS
  //#unroll r ROWS
  var score_$r_$c = scorer.biases[$c / 4][$c % 4];
  //#end
  //#unroll q POINT_QUADS
  //#unroll r ROWS
  score_$r_$c = add_products(score_$r_$c, point_$r_$q, scorer.slopes[$c * POINT_QUADS + $q]);
  //#end
  //#end
  //#unroll r ROWS
  least_$r = min(least_$r, score_$r_$c);
  //#end
  //#end

  //#unroll r ROWS
  let limit_$r = least_$r + (4.0 * ROUNDING * (3.0 * norm_$r + 2.0 * max(0.0, least_$r + norm_$r)) + 0x1p-110f);
  var candidates_$r = 0u;
  //#unroll c CLUSTERS
  candidates_$r |= select(0u, 1u << $c, score_$r_$c <= limit_$r);
  //#end
  //#end
  //#unroll r ROWS
  decide(row + $r * LANES, candidates_$r);
  //#end
}
