// How a filter hands the centroids that it cannot rule out to the shared function.
//
// Bindings  3 counters     read_write  the rows settled, then the distances that took, as a low and a high word
//           4 assignments  write       u32[row]

@group(0) @binding(3) var<storage, read_write> counters: array<atomic<u32>, 3>;
@group(0) @binding(4) var<storage, read_write> assignments: array<u32>;

struct Verdict {
  distance: f32,
  cluster: u32,
  compared_count: u32,
}

const UNDECIDED = Verdict(MAX_F32, 0u, 0u);

// Compares the row with one more cluster. Calls may come in any order.
fn settle(so_far: Verdict, row: u32, cluster: u32) -> Verdict {
  let distance = distance_to(row, cluster);
  let is_nearer = distance < so_far.distance || (distance == so_far.distance && cluster < so_far.cluster);
  return Verdict(select(so_far.distance, distance, is_nearer), select(so_far.cluster, cluster, is_nearer), so_far.compared_count + 1u);
}

fn count_settled(verdict: Verdict) {
  atomicAdd(&counters[0], 1u);
  if atomicAdd(&counters[1], verdict.compared_count) > ~verdict.compared_count { atomicAdd(&counters[2], 1u); }
}
