// An island's state, and the tally of a generation. Shared by the three kernels.
// Reference: ranking.ts and Standings in src/algorithms/genetic/.
//
// Layout    An island has CAPACITY records of RECORD_WORD_COUNT words: the key's head, the packed genome, and with IS_WIDE
//           the key's rest. Key and genes lie together, so the read that judges a parent also fetches it. A plane for
//           each word was no faster on an H200.

const INVALID_HEAD = i32(-2147483648);
const UNREACHABLE_HEAD = 2147483647i;

struct Key {
  head: i32,
  //#if IS_WIDE
  rest: i32,
  //#end
}

//#if IS_WIDE
fn key_of(head: i32, rest: i32) -> Key {
  return Key(head, rest);
}

fn rest_of(key: Key) -> i32 {
  return key.rest;
}
//#else
fn key_of(head: i32, rest: i32) -> Key {
  return Key(head);
}

fn rest_of(key: Key) -> i32 {
  return 0;
}
//#end

fn beats(one: Key, other: Key) -> bool {
  return (one.head > other.head) | ((one.head == other.head) & (rest_of(one) > rest_of(other)));
}

// A place in the ranking. Equal keys rank by index.
struct Rank {
  key: Key,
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
  worst_head: i32,
  best: Rank,
  last_elite: Rank,
  last_parent: Rank,
}

struct Migrant {
  // The one in which it joins. Generation 0 takes none.
  generation: u32,
  record: array<u32, RECORD_WORD_COUNT>,
}

struct Tally {
  best: Rank,
  // Among the valid.
  worst_head: i32,
  // Times SUM_SCALE, so that it cannot overflow.
  merit_sum: f32,
  invalid_count: u32,
}

// `first_index` is the best for as long as no individual is valid.
fn empty_tally(first_index: u32) -> Tally {
  return Tally(Rank(key_of(INVALID_HEAD, 0), first_index), UNREACHABLE_HEAD, 0.0, 0u);
}

// From a record's start.
const REST_OFFSET = RECORD_WORD_COUNT - 1;

fn record_start(island_number: u32, index: u32) -> u32 {
  return (island_number * CAPACITY + index) * RECORD_WORD_COUNT;
}

fn key_of_merit(merit: f32) -> Key {
  let bits = bitcast<i32>(merit);
  let magnitude = bits & 0x7fffffff;
  return key_of(select(select(magnitude, -magnitude, bits < 0), INVALID_HEAD, magnitude >= 0x7f800000), 0);
}

// `size` is below 2^53, with its low word first. The head is its first 24 bits as an f32.
fn key_of_whole(size: vec2u, sign: i32) -> Key {
  let dropped = max(24u, select(32u - countLeadingZeros(size.x), 64u - countLeadingZeros(size.y), size.y > 0u)) - 24u;
  let first_bits = (size.x >> dropped) | ((size.y << (31u - dropped)) << 1u);
  let head = bitcast<i32>(f32(first_bits)) + i32(dropped << 23u);
  return key_of(sign * head, sign * i32(size.x & ((1u << dropped) - 1u)));
}

fn merit_of_head(head: i32) -> f32 {
  return bitcast<f32>(select(head, -head | INVALID_HEAD, head < 0));
}

fn ranks_with(one: Rank, last: Rank) -> bool {
  return beats(one.key, last.key) | (!beats(last.key, one.key) & (one.index <= last.index));
}

// `one` lies after all that are in the tally.
fn with_individual(tally: Tally, one: Rank) -> Tally {
  var best = tally.best;
  if (beats(one.key, best.key)) {
    best = one;
  }
  let is_valid = one.key.head != INVALID_HEAD;
  let worst_head = min(tally.worst_head, select(UNREACHABLE_HEAD, one.key.head, is_valid));
  let merit = merit_of_head(select(0, one.key.head, is_valid));
  return Tally(best, worst_head, tally.merit_sum + merit * SUM_SCALE, tally.invalid_count + u32(!is_valid));
}

fn merge(left: Tally, right: Tally) -> Tally {
  var best = right.best;
  if (ranks_with(left.best, best)) {
    best = left.best;
  }
  // The choice changes no sum. It keeps a driver from adding several merges' terms in another order.
  let merit_sum = select(left.merit_sum + right.merit_sum, left.merit_sum, right.worst_head == UNREACHABLE_HEAD);
  return Tally(best, min(left.worst_head, right.worst_head), merit_sum, left.invalid_count + right.invalid_count);
}

var<workgroup> lane_tallies: array<Tally, LANE_COUNT>;

// The workgroup's tally, in lane 0. The tree is fixed, so the f32 sum is the same wherever the island lies. Two of its
// levels share a barrier, so LANE_COUNT is a power of 4.
fn merge_lanes(own: Tally, lane: u32) -> Tally {
  var tally = own;
  for (var quarter = u32(LANE_COUNT) / 4u; quarter > 0u; quarter /= 4u) {
    if (lane >= quarter && lane < 4u * quarter) {
      lane_tallies[lane] = tally;
    }
    workgroupBarrier();
    if (lane < quarter) {
      let odd = merge(lane_tallies[lane + quarter], lane_tallies[lane + 3u * quarter]);
      tally = merge(merge(tally, lane_tallies[lane + 2u * quarter]), odd);
    }
  }
  return tally;
}
