// A run-off: the shared function decides among the anchors that a filter cannot rule out.
//
// Bindings  3 counters     read_write  the rows that needed it, then the distances that took, as a low and a high word
//           4 assignments  read_write  u32[row]

@group(0) @binding(3) var<storage, read_write> counters: array<atomic<u32>, 3>;
@group(0) @binding(4) var<storage, read_write> assignments: array<u32>;

struct Verdict {
  distance: f32,
  index: u32,
  runner_up: f32,
  compared_count: u32,
}

const UNDECIDED = Verdict(MAX_F32, 0u, MAX_F32, 0u);

// Takes in the row's distance to one more anchor. Calls may come in any order.
fn judge(so_far: Verdict, index: u32, distance: f32) -> Verdict {
  let is_nearer = distance < so_far.distance || (distance == so_far.distance && index < so_far.index);
  let runner_up = min(so_far.runner_up, max(so_far.distance, distance));
  return Verdict(min(so_far.distance, distance), select(so_far.index, index, is_nearer), runner_up, so_far.compared_count + 1u);
}

fn count_run_off(verdict: Verdict) {
  atomicAdd(&counters[0], 1u);
  if atomicAdd(&counters[1], verdict.compared_count) > ~verdict.compared_count { atomicAdd(&counters[2], 1u); }
}
