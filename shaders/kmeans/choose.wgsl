// Greedy k-means++ among weighted candidates, without a readback between steps. A step is two dispatches: with TRYING,
// every candidate's cost under each trial; without, the choice of the best trial and the draw of the next ones.
// One device does all of it and sums in a fixed order, so f32 gives the same choice every time.
//
// Bindings  0 course   read_write  the shape, and the state between dispatches
//           1 costs    read_write  f32[step % 2][trial][candidate]
//           2 sums     read_write  f32[trial][candidate / 64]
//           3, 4       read        TRYING: points as vec4f[quad][candidate], and weights. Padding weighs 0
//           3, 4                   otherwise: draws as f32[step][trial], and the chosen candidates

const MAX_TRIALS = 16;

struct Course {
  count: u32,
  quad_count: u32,
  trial_count: u32,
  step: u32,
  winner: u32,
  trials: array<u32, MAX_TRIALS>,
}

@group(0) @binding(0) var<storage, read_write> course: Course;
@group(0) @binding(1) var<storage, read_write> costs: array<f32>;
@group(0) @binding(2) var<storage, read_write> sums: array<f32>;

var<workgroup> shared_values: array<f32, 64>;

fn costs_start(step: u32, trial: u32) -> u32 {
  return (step % 2u * course.trial_count + trial) * course.count;
}

//#if TRYING
@group(0) @binding(3) var<storage, read> points: array<vec4f>;
@group(0) @binding(4) var<storage, read> weights: array<f32>;

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let count = course.count;
  let quad_count = course.quad_count;
  let step = course.step;
  let candidate = group.x * 64u + lane;
  let tried = course.trials[group.y];
  var squares = vec4f();
  for (var quad = 0u; quad < quad_count; quad += 4u) {
    //#unroll i 4
    let difference_$i = points[(quad + $i) * count + candidate] - points[(quad + $i) * count + tried];
    squares += difference_$i * difference_$i;
    //#end
  }
  var cost = dot(squares, vec4f(weights[candidate]));
  if step > 0u { cost = min(cost, costs[costs_start(step - 1u, course.winner) + candidate]); }
  costs[costs_start(step, group.y) + candidate] = cost;
  shared_values[lane] = cost;
  workgroupBarrier();
  if lane > 0u { return; }
  var sum = 0.0;
  for (var index = 0u; index < 64u; index++) { sum += shared_values[index]; }
  sums[group.y * count / 64u + group.x] = sum;
}
//#else
@group(0) @binding(3) var<storage, read> draws: array<f32>;
@group(0) @binding(4) var<storage, read_write> chosen: array<u32>;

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

@compute @workgroup_size(MAX_TRIALS)
fn main(@builtin(local_invocation_index) lane: u32) {
  let trial_count = course.trial_count;
  let trial = min(lane, trial_count - 1u);
  let step = course.step;
  let sum_count = course.count / 64u;
  var total = 0.0;
  for (var index = 0u; index < sum_count; index++) { total += sums[trial * sum_count + index]; }
  shared_values[lane] = total;
  workgroupBarrier();

  var winner = 0u;
  for (var other = 1u; other < trial_count; other++) {
    if shared_values[other] < shared_values[winner] { winner = other; }
  }
  let place = draws[step * trial_count + trial] * shared_values[winner];
  var coarse = Walk();
  for (var index = 0u; index < sum_count; index++) { coarse = walk_on(coarse, index, sums[winner * sum_count + index], place); }
  let start = costs_start(step, winner) + 64u * coarse.index;
  var fine = Walk();
  for (var index = 0u; index < 64u; index++) { fine = walk_on(fine, index, costs[start + index], coarse.rest); }

  let choice = course.trials[winner];
  storageBarrier();
  course.trials[lane] = 64u * coarse.index + fine.index;
  if lane > 0u { return; }
  chosen[step] = choice;
  course.winner = winner;
  course.step = step + 1u;
}
//#end
