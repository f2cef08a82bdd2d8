// What the shaders of one round share: filter-*.wgsl lists candidates, measure.wgsl scores them, and keep.wgsl keeps the best.
//
// Needs     IS_DOT
// Bindings  3 lists       read and write  see List in src/primitives/neighbors/engine.ts: by row position where the rows
//                                         keep lists, then by query position
//           4 candidates  read and write  a count, then pairs of positions: the query's and the row's. Where the rows keep
//                                         lists, as many places follow for their entries
//           5 round       uniform

struct List {
  worst_row: u32,
  worst_key: u32,
  size: u32,
  own_row: u32,
}

struct Candidates {
  count: atomic<u32>,
  // A count can wrap, so it alone does not tell.
  has_overflowed: atomic<u32>,
  pairs: array<vec2u>,
}

struct Round {
  tile_pair_count: u32,
  first_query_list: u32,
  list_count: u32,
  candidate_room: u32,
  k: u32,
  wants_earlier: u32,
  first_row: u32,
  first_offered_row: u32,
}

@group(0) @binding(3) var<storage, read_write> lists: array<List>;
@group(0) @binding(4) var<storage, read_write> candidates: Candidates;
@group(0) @binding(5) var<uniform> round: Round;

fn limit_of(list: u32) -> f32 {
  let key = lists[list].worst_key;
  return bitcast<f32>(select(~key, key & 0x7fffffffu, key >= 0x80000000u));
}

fn query_limit(position: u32) -> f32 {
  return limit_of(round.first_query_list + position);
}

fn row_limit(position: u32) -> f32 {
  if round.first_offered_row == NONE { return -MAX_F32; }
  return limit_of(position);
}

// The shared function, over the quads in order from 0.
fn add_score(score: f32, row: vec4f, query: vec4f) -> f32 {
  if IS_DOT { return add_products(score, -row, query); }
  return add_squares(score, row, query);
}

// Where `count` candidates may be written, or NONE.
fn claim_candidates(count: u32) -> u32 {
  let first = atomicAdd(&candidates.count, count);
  if first < round.candidate_room - count { return first; }
  atomicStore(&candidates.has_overflowed, 1u);
  return NONE;
}

fn is_before(left: vec2u, right: vec2u) -> bool {
  return left.y < right.y || (left.y == right.y && left.x < right.x);
}

fn use_common_bindings() {
  _ = vector_quad(0u, 0u);
  _ = &lists;
  _ = &candidates;
  _ = &round;
}
