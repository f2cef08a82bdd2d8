// An island's state, and the tally of a generation. Shared by the three kernels.
// Reference: ranking.ts and Standings in src/algorithms/genetic/.
//
// Layout    Records are u32[island][CAPACITY][RECORD_WORD_COUNT]: the rank key, then the packed genome. Key and genes
//           lie together, so the read that judges a parent also fetches it.

const INVALID_KEY = i32(-2147483648);
const UNREACHABLE_KEY = 2147483647i;

// A place in the ranking. Equal keys rank by index.
struct Rank {
  key: i32,
  index: u32,
}

struct Island {
  size: u32,
  first_key: u32,
  second_key: u32,
  parent_count: u32,
  // The one to make next.
  generation: u32,
  // Set while the records of a snapshot wait for their tally.
  is_restoring: u32,
  worst_key: i32,
  best: Rank,
  last_elite: Rank,
  last_parent: Rank,
}

struct Tally {
  best: Rank,
  // Among the valid.
  worst_key: i32,
  // Times SUM_SCALE, so that it cannot overflow.
  merit_sum: f32,
  invalid_count: u32,
}

const EMPTY_TALLY = Tally(Rank(INVALID_KEY, 0xffffffffu), UNREACHABLE_KEY, 0.0, 0u);

fn record_start(island_number: u32, index: u32) -> u32 {
  return (island_number * CAPACITY + index) * RECORD_WORD_COUNT;
}

fn key_of_merit(merit: f32) -> i32 {
  let bits = bitcast<i32>(merit);
  let magnitude = bits & 0x7fffffff;
  return select(select(magnitude, -magnitude, bits < 0), INVALID_KEY, magnitude >= 0x7f800000);
}

fn merit_of_key(key: i32) -> f32 {
  return bitcast<f32>(select(key, -key | INVALID_KEY, key < 0));
}

fn ranks_with(one: Rank, last: Rank) -> bool {
  return one.key > last.key || (one.key == last.key && one.index <= last.index);
}

fn tally_of(one: Rank) -> Tally {
  if (one.key == INVALID_KEY) {
    return Tally(one, UNREACHABLE_KEY, 0.0, 1u);
  }
  return Tally(one, one.key, merit_of_key(one.key) * SUM_SCALE, 0u);
}

fn merge(left: Tally, right: Tally) -> Tally {
  var best = right.best;
  if (ranks_with(left.best, best)) {
    best = left.best;
  }
  let worst_key = min(left.worst_key, right.worst_key);
  return Tally(best, worst_key, left.merit_sum + right.merit_sum, left.invalid_count + right.invalid_count);
}

var<workgroup> lane_tallies: array<Tally, LANE_COUNT>;

// The workgroup's tally, in lane 0. The tree is fixed, so the f32 sum is the same wherever the island lies.
fn merge_lanes(own: Tally, lane: u32) -> Tally {
  var tally = own;
  for (var half = u32(LANE_COUNT) / 2u; half > 0u; half /= 2u) {
    if (lane >= half && lane < 2u * half) {
      lane_tallies[lane] = tally;
    }
    workgroupBarrier();
    if (lane < half) {
      tally = merge(tally, lane_tallies[lane + half]);
    }
  }
  return tally;
}
