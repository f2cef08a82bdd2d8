// Finds the last individual of the elite, and the last that truncation lets breed. It runs only where one is needed.
// Reference: Standings.cutoff in src/algorithms/genetic/standings.ts.
//
// Bindings  0 islands  write  Island[island]
//           1 records  read   the generation just made
// Shape     One workgroup an island selects by radix, a byte at a time: those of the key, then those of the index.
//           Counts are integers, so the order of the atomics does not matter.

@group(0) @binding(0) var<storage, read_write> islands: array<Island>;
@group(0) @binding(1) var<storage, read> records: array<u32>;

const INDEX_MASK = 0xffffffffu >> (32 - 8 * INDEX_BYTE_COUNT);

var<workgroup> counts: array<atomic<u32>, 256>;
// The byte that was found, and how many individuals with it are still wanted.
var<workgroup> verdict: vec2u;

const KEY_BYTE_COUNT = select(4u, 8u, IS_WIDE);

// Compares as the ranking does, with x before y before z. The index fills z from the top.
fn sort_code(island_number: u32, index: u32) -> vec3u {
  let start = record_start(island_number, index);
  let key = vec2u(records[start], select(0u, records[start + REST_OFFSET], IS_WIDE));
  return vec3u(key ^ vec2u(0x80000000u), ~index << (32 - 8 * INDEX_BYTE_COUNT));
}

fn last_of_best(count: u32, island_number: u32, lane: u32) -> Rank {
  let size = islands[island_number].size;
  var found = vec3u();
  var known = vec3u();
  var wanted = count;
  for (var byte = 0u; byte < KEY_BYTE_COUNT + INDEX_BYTE_COUNT; byte++) {
    let part = select(byte / 4u, 2u, byte >= KEY_BYTE_COUNT);
    let shift = 24u - byte % 4u * 8u;
    // A lane adds up a run of equal bytes by itself, because a converged population would queue at one counter.
    var run = vec2u();
    for (var index = lane; index < size; index += RANK_LANE_COUNT) {
      let sorted = sort_code(island_number, index);
      let digit = (sorted[part] >> shift) & 255u;
      if (all((sorted & known) == found)) {
        if (digit != run.x) {
          atomicAdd(&counts[run.x], run.y);
          run = vec2u(digit, 0u);
        }
        run.y++;
      }
    }
    atomicAdd(&counts[run.x], run.y);
    workgroupBarrier();
    if (lane == 0u) {
      var digit = 255u;
      for (; digit > 0u && atomicLoad(&counts[digit]) < wanted; digit--) {
        wanted -= atomicLoad(&counts[digit]);
      }
      verdict = vec2u(digit, wanted);
    }
    let decided = workgroupUniformLoad(&verdict);
    found[part] |= decided.x << shift;
    known[part] |= 255u << shift;
    wanted = decided.y;
    atomicStore(&counts[lane % 256u], 0u);
    workgroupBarrier();
  }
  let key = key_of(i32(found.x ^ 0x80000000u), i32(found.y ^ 0x80000000u));
  return Rank(key, ~(found.z >> (32 - 8 * INDEX_BYTE_COUNT)) & INDEX_MASK);
}

@compute @workgroup_size(RANK_LANE_COUNT)
fn rank(@builtin(workgroup_id) place: vec3u, @builtin(local_invocation_index) lane: u32) {
  //#if RANKS_ELITE
  let last_elite = last_of_best(ELITE_COUNT, place.x, lane);
  if (lane == 0u) {
    islands[place.x].last_elite = last_elite;
  }
  //#end
  //#if SELECTS_BY_TRUNCATION
  let last_parent = last_of_best(islands[place.x].parent_count, place.x, lane);
  if (lane == 0u) {
    islands[place.x].last_parent = last_parent;
  }
  //#end
}
