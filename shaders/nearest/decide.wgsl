// Assigns the rows of a batch from what multiply.wgsl found, and renews their bounds. An anchor is a candidate unless its lower
// bound exceeds some upper bound. A lone candidate is the answer, and several go to a run-off.
//
// Proof     In the terms of halve.wgsl, a squared distance is |q|² + 2h. So it is at least |q|² − 2 × the product, and at most
//           |q|² − 2 × (the product less its margin), each within 6κ, which also covers the rounding of |q|².
// Needs     AT_ONCE  candidates of a turn;  QUADS_AT_ONCE  quads whose loads are in flight
// Shape     One invocation a row. Each turn of its loop takes a few candidates, wherever they lie, so that a subgroup's rows hold
//           their run-offs side by side, and a row is read once for all of them.

@group(0) @binding(5) var<uniform> batch: Batch;
@group(0) @binding(6) var<storage, read> listed: array<u32>;
@group(0) @binding(7) var<storage, read_write> facts: array<RowFacts>;
@group(0) @binding(8) var<storage, read> groups: array<Group>;
@group(0) @binding(9) var<storage, read> findings: array<u32>;

const NONE = 0xffffffffu;
const MAX_LOWER = 0x1p40f;

var<private> place: u32;
// The best product of an anchor that is no candidate.
var<private> outside: f32 = NOTHING;
// The walk over the candidates: the groups of one word that have any, and those left in one group.
var<private> next_word: u32;
var<private> live_groups: u32;
var<private> group: u32;
var<private> near: u32;

fn found(index: u32, part: u32) -> f32 {
  return bitcast<f32>(findings[finding_index(batch, index, part, place)]);
}

fn next_candidate(limit: f32) -> u32 {
  let last = (batch.anchor_count - 1u) / 32u;
  while near == 0u {
    while live_groups == 0u {
      if 32u * next_word > last { return NONE; }
      for (var bit = 0u; bit < 32u && 32u * next_word + bit <= last; bit += 8u) {
        //#unroll i 8
        let top_$i = found(min(32u * next_word + bit + $i, last), TOP);
        //#end
        //#unroll i 8
        if top_$i < limit { outside = max(outside, top_$i); }
        live_groups |= u32(top_$i >= limit && 32u * next_word + bit + $i <= last) << (bit + $i);
        //#end
      }
      next_word++;
    }
    group = 32u * (next_word - 1u) + firstTrailingBit(live_groups);
    live_groups &= live_groups - 1u;
    outside = max(outside, found(group, REST));
    near = findings[finding_index(batch, group, NEAR, place)] & (NONE >> (32u - min(32u, batch.anchor_count - 32u * group)));
  }
  let member = firstTrailingBit(near);
  near &= near - 1u;
  return groups[group].anchors[member];
}

// The greatest product less its margin.
fn surest_product(errors: vec3f) -> f32 {
  let last = (batch.anchor_count - 1u) / 32u;
  var surest = 4.0 * NOTHING;
  for (var first = 0u; first <= last; first += 8u) {
    //#unroll i 8
    surest = max(surest, found(min(first + $i, last), TOP) - margin_of(errors, groups[min(first + $i, last)].errors));
    //#end
  }
  return surest;
}

fn next_other(limit: f32, first: u32) -> u32 {
  let candidate = next_candidate(limit);
  if candidate != first { return candidate; }
  return next_candidate(limit);
}

// A place with no candidate reads anchor 0, which costs little because all such read the same.
fn compare(so_far: Verdict, row: u32, candidates: array<u32, AT_ONCE>) -> Verdict {
  //#unroll c AT_ONCE
  let start_$c = select(candidates[$c], 0u, candidates[$c] == NONE) * POINT_QUADS;
  var sum_$c = 0.0;
  //#end
  for (var first = 0u; first < POINT_QUADS; first += QUADS_AT_ONCE) {
    //#unroll i QUADS_AT_ONCE
    let quad_$i = min(first + $i, POINT_QUADS - 1);
    let point_$i = point_quad(row, quad_$i);
    //#unroll c AT_ONCE
    let anchor_$i_$c = anchors[start_$c + quad_$i];
    //#end
    //#end
    //#unroll i QUADS_AT_ONCE
    if POINT_QUADS % QUADS_AT_ONCE == 0 || first + $i < POINT_QUADS {
      //#unroll c AT_ONCE
      sum_$c = add_squares(sum_$c, point_$i, anchor_$i_$c);
      //#end
    }
    //#end
  }
  var verdict = so_far;
  //#unroll c AT_ONCE
  if candidates[$c] != NONE { verdict = judge(verdict, candidates[$c], sum_$c); }
  //#end
  return verdict;
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  place = id.x;
  if place >= batch.row_count { return; }
  let row = listed[batch.first + place];
  var own = facts[row];
  let errors = errors_of(own);
  var limit = surest_product(errors);
  var upper = widened(sqrt(max(0.0, own.squares - 2.0 * limit + 3.0 * errors.z)), batch.scale);
  limit = max(limit, own_limit(own, batch.scale));
  var lower = MAX_LOWER;
  var first = NONE;
  if batch.is_partial != 0u {
    first = assignments[row];
    upper = min(upper, own.upper);
    lower = own.lower;
  } else {
    first = next_candidate(limit);
  }

  var verdict = UNDECIDED;
  var held = first;
  loop {
    var candidates: array<u32, AT_ONCE>;
    //#unroll c AT_ONCE
    candidates[$c] = held;
    if held != NONE { held = next_other(limit, first); }
    //#end
    if verdict.compared_count == 0u && candidates[1] == NONE { break; }
    verdict = compare(verdict, row, candidates);
    if held == NONE { break; }
  }
  lower = min(lower, sqrt(max(0.0, own.squares - 2.0 * outside - 3.0 * errors.z)) * (1.0 - SLACK));
  if verdict.compared_count > 0u {
    count_run_off(verdict);
    first = verdict.index;
    upper = widened(sqrt(verdict.distance) * batch.scale, batch.scale);
    lower = min(lower, (sqrt(verdict.runner_up) * (1.0 - SLACK) - 1e-17) * batch.scale);
  }
  assignments[row] = first;
  facts[row] = RowFacts(own.sizes, own.squares, min(upper, MAX_UPPER), lower);
}
