// Greedy k-means++ among weighted candidates, without a readback between steps. The trials of a batch of steps are drawn
// together, so that one tiled sweep measures them all. Each step then judges its trials by the costs as they are by then.
// A batch ends early once the costs have fallen so far that its draws are stale.
// One device does all of it and sums in a fixed order, so f32 gives the same choice every time.
//
// Needs     DRAWS, MEASURES, STEPS  which of the three dispatches this is
// Bindings  0 plan       uniform     the shape, and a step's position in its batch
//           1 course     read_write  the state between dispatches, and the chosen candidates
//           2 costs      read_write  f32[candidate]
//           3 sums       read_write  f32[position % 2][trial, or COSTS][slice]: the costs of a slice of the candidates
//           4 distances  read_write  f32[position][trial][candidate], weighted
//           5 points     read        vec4f[candidate][quad]
//           6 weights    read        f32[candidate]. Padding weighs 0
//           7 draws      read        f32[step − 1][trial]

const MAX_BATCH_TRIALS = 256;
const COSTS = 15u;
const FRESH_SHARE = 0.75;

struct Plan {
  position: u32,
  step_count: u32,
  trial_count: u32,
  k: u32,
  // A whole number of slices.
  count: u32,
  slice_count: u32,
  quad_count: u32,
  unpadded_count: u32,
}

struct Course {
  chosen_count: u32,
  batch_start: u32,
  // The costs' total when this batch was drawn.
  drawn_total: f32,
  trials: array<u32, MAX_BATCH_TRIALS>,
  chosen: array<u32>,
}

@group(0) @binding(0) var<uniform> plan: Plan;
@group(0) @binding(1) var<storage, read_write> course: Course;
@group(0) @binding(2) var<storage, read_write> costs: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> sums: array<f32>;
@group(0) @binding(4) var<storage, read_write> distances: array<vec4f>;
@group(0) @binding(5) var<storage, read> points: array<vec4f>;
@group(0) @binding(6) var<storage, read> weights: array<vec4f>;
@group(0) @binding(7) var<storage, read> draws: array<f32>;

fn sum_index(position: u32, trial: u32, slice: u32) -> u32 {
  return (position % 2u * 16u + trial) * plan.slice_count + slice;
}

//#if DRAWS
// Walks to the last entry with any cost that starts at or below `place`, and says how far into it that lies.
struct Walk {
  index: u32,
  rest: f32,
  passed: f32,
}

fn walk_on(walk: Walk, index: u32, value: f32, place: f32) -> Walk {
  let is_here = value > 0.0 && walk.passed <= place;
  return Walk(select(walk.index, index, is_here), select(walk.rest, place - walk.passed, is_here), walk.passed + value);
}

@compute @workgroup_size(MAX_BATCH_TRIALS)
fn main(@builtin(local_invocation_index) lane: u32) {
  let first = sum_index(plan.step_count, COSTS, 0u);
  var total = 0.0;
  for (var slice = 0u; slice < plan.slice_count; slice++) { total += sums[first + slice]; }
  let place = total * draws[min((course.chosen_count - 1u) * plan.trial_count + lane, (plan.k - 1u) * plan.trial_count - 1u)];
  var coarse = Walk();
  for (var slice = 0u; slice < plan.slice_count; slice++) { coarse = walk_on(coarse, slice, sums[first + slice], place); }
  let quad_count = plan.count / plan.slice_count / 4u;
  var fine = Walk();
  for (var quad = coarse.index * quad_count; quad < (coarse.index + 1u) * quad_count; quad++) {
    let four = costs[quad];
    //#unroll i 4
    fine = walk_on(fine, 4u * quad + $i, four[$i], coarse.rest);
    //#end
  }
  course.trials[lane] = fine.index;
  if lane > 0u { return; }
  course.batch_start = course.chosen_count;
  course.drawn_total = total;
}
//#end

//#if MEASURES
// 64 candidates and 64 trials, four quads at a time. An invocation keeps 4 × 4 sums.
var<workgroup> candidate_tile: array<array<vec4f, 65>, 4>;
var<workgroup> trial_tile: array<array<vec4f, 65>, 4>;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let line = lane / 4u;
  let candidate_start = min(group.x * 64u + line, plan.unpadded_count - 1u) * plan.quad_count;
  let trial_start = course.trials[group.y * 64u + line] * plan.quad_count;
  //#unroll t 4
  var squares_$t = vec4f();
  //#end
  for (var first = 0u; first < plan.quad_count; first += 4u) {
    let quad = min(first + lane % 4u, plan.quad_count - 1u);
    let share = f32(first + lane % 4u < plan.quad_count);
    let fetched = array(points[candidate_start + quad] * share, points[trial_start + quad] * share);
    workgroupBarrier();
    candidate_tile[lane % 4u][line % 4u * 16u + line / 4u] = fetched[0];
    trial_tile[lane % 4u][line] = fetched[1];
    workgroupBarrier();
    //#unroll q 4
    //#unroll c 4
    let candidate_$q_$c = candidate_tile[$q][16u * $c + lane % 16u];
    //#end
    //#unroll t 4
    let trial_$q_$t = trial_tile[$q][lane / 16u * 4u + $t];
    //#unroll p 4
    let steps_$q_$t_$p = vec4f(candidate_$q_0[$p], candidate_$q_1[$p], candidate_$q_2[$p], candidate_$q_3[$p]) - trial_$q_$t[$p];
    squares_$t = fma(steps_$q_$t_$p, steps_$q_$t_$p, squares_$t);
    //#end
    //#end
    //#end
  }
  let four = group.x * 16u + lane % 16u;
  //#unroll t 4
  let trial_$t = group.y * 64u + lane / 16u * 4u + $t;
  if trial_$t < plan.step_count * plan.trial_count { distances[trial_$t * (plan.count / 4u) + four] = squares_$t * weights[four]; }
  //#end
}
//#end

//#if STEPS
// [trial, or COSTS][invocation]
var<workgroup> parts: array<array<f32, 129>, 16>;
var<workgroup> totals: array<f32, 16>;

// Leaves in `totals` the sums of the eight values that the invocations of each trial give.
fn total_by_trial(lane: u32, value: f32) {
  workgroupBarrier();
  parts[lane / 8u][lane % 8u] = value;
  workgroupBarrier();
  if lane < 16u {
    var total = 0.0;
    for (var part = 0u; part < 8u; part++) { total += parts[lane][part]; }
    totals[lane] = total;
  }
  workgroupBarrier();
}

// Each workgroup finds the last step's winner for itself, applies it to its slice, and sums that slice under this step's trials.
@compute @workgroup_size(128)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let position = plan.position;
  var part = 0.0;
  for (var slice = lane % 8u; slice < plan.slice_count; slice += 8u) { part += sums[sum_index(position + 1u, lane / 8u, slice)]; }
  total_by_trial(lane, part);
  var best = 0u;
  for (var trial = 1u; trial < plan.trial_count; trial++) { best = select(best, trial, totals[trial] < totals[best]); }
  let winner = (max(position, 1u) - 1u) * plan.trial_count + best;
  let is_fresh = position == 1u || totals[COSTS] >= FRESH_SHARE * course.drawn_total;
  let has_won = position > 0u && is_fresh && course.batch_start + position <= plan.k;
  if has_won && group.x == 0u && lane == 0u {
    course.chosen[course.batch_start + position - 1u] = course.trials[winner];
    course.chosen_count = course.batch_start + position;
  }

  let stride = plan.count / 4u;
  let first_trial = min(position, plan.step_count - 1u) * plan.trial_count;
  let quad_count = stride / plan.slice_count;
  //#unroll t 16
  var sum_$t = vec4f();
  //#end
  for (var quad = group.x * quad_count + lane; quad < (group.x + 1u) * quad_count; quad += 128u) {
    var cost = costs[quad];
    if has_won { cost = min(cost, distances[winner * stride + quad]); }
    //#unroll t 15
    sum_$t += min(cost, distances[(first_trial + min($t, plan.trial_count - 1u)) * stride + quad]);
    //#end
    sum_15 += cost;
    costs[quad] = cost;
  }
  //#unroll t 16
  parts[$t][lane] = dot(sum_$t, vec4f(1.0));
  //#end
  workgroupBarrier();
  part = 0.0;
  for (var index = lane % 8u; index < 128u; index += 8u) { part += parts[lane / 8u][index]; }
  total_by_trial(lane, part);
  if lane < 16u { sums[sum_index(position, lane, group.x)] = totals[lane]; }
}
//#end
