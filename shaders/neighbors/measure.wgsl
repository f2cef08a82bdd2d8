// Scores each candidate by the shared function. One that beats a list's worst becomes an entry in that list's chain.
//
// Bindings  6 links  read and write  by list, then by candidate: the next candidate of the chain plus 1, or 0
//           7 row_order, 8 query_order, 9 global_rows  read  u32[position]

@group(0) @binding(6) var<storage, read_write> links: array<atomic<u32>>;
@group(0) @binding(7) var<storage, read> row_order: array<u32>;
@group(0) @binding(8) var<storage, read> query_order: array<u32>;
@group(0) @binding(9) var<storage, read> global_rows: array<u32>;

fn offer(list: u32, entry: vec2u, at: u32) {
  if !is_before(entry, vec2u(lists[list].worst_row, lists[list].worst_key)) { return; }
  candidates.pairs[at] = entry;
  atomicStore(&links[round.list_count + at], atomicExchange(&links[list], at + 1u));
}

@compute @workgroup_size(LANES)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
  use_common_bindings();
  if atomicLoad(&candidates.has_overflowed) != 0u { return; }
  let count = atomicLoad(&candidates.count);
  for (var at = id.x; at < count; at += groups.x * LANES) {
    let pair = candidates.pairs[at];
    let own_row = lists[round.first_query_list + pair.x].own_row;
    let global_row = global_rows[pair.y];
    let query = query_order[pair.x];
    if global_row == NONE || query == NONE || global_row == own_row || global_row < round.first_row { continue; }
    if round.wants_earlier != 0u && global_row > own_row { continue; }
    let row = row_order[pair.y];
    var score = 0.0;
    // A sum of squares only grows.
    let limit = select(max(query_limit(pair.x), row_limit(pair.y)), MAX_F32, IS_DOT);
    for (var first = 0u; first < POINT_QUADS && score <= limit; first += 16u) {
      for (var quad = first; quad < min(first + 16u, POINT_QUADS); quad++) {
        score = add_score(score, point_quad(row, quad), queries[query * POINT_QUADS + quad]);
      }
    }
    let key = key_of(bitcast<u32>(score));
    offer(round.first_query_list + pair.x, vec2u(global_row, key), at);
    if global_row >= round.first_offered_row { offer(pair.y, vec2u(own_row, key), round.candidate_room + at); }
  }
}
