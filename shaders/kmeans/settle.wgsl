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

// Compares the row with cluster `first + b` for each bit b of `candidates`. Calls may come in any order.
fn settle(so_far: Verdict, row: u32, first: u32, candidates: u32) -> Verdict {
  var verdict = so_far;
  for (var rest = candidates; rest != 0u; rest &= rest - 1u) {
    let cluster = first + firstTrailingBit(rest);
    let distance = distance_to(row, cluster);
    if distance < verdict.distance || (distance == verdict.distance && cluster < verdict.cluster) {
      verdict.distance = distance;
      verdict.cluster = cluster;
    }
    verdict.compared_count++;
  }
  return verdict;
}

// Ends the settling of a row.
fn counted(verdict: Verdict) -> u32 {
  atomicAdd(&counters[0], 1u);
  if atomicAdd(&counters[1], verdict.compared_count) > ~verdict.compared_count { atomicAdd(&counters[2], 1u); }
  return verdict.cluster;
}
