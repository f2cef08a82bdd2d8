// Scores each candidate by the shared function. One that beats its query's worst becomes an entry in that query's chain.
//
// Bindings  6 links  read and write  by query position, then by candidate: the next candidate of the chain plus 1, or 0
//           7 row_order, 8 query_order, 9 global_rows  read  u32[position]

@group(0) @binding(6) var<storage, read_write> links: array<atomic<u32>>;
@group(0) @binding(7) var<storage, read> row_order: array<u32>;
@group(0) @binding(8) var<storage, read> query_order: array<u32>;
@group(0) @binding(9) var<storage, read> global_rows: array<u32>;

@compute @workgroup_size(LANES)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
  use_common_bindings();
  if atomicLoad(&candidates.has_overflowed) != 0u { return; }
  let count = atomicLoad(&candidates.count);
  for (var at = id.x; at < count; at += groups.x * LANES) {
    let pair = candidates.pairs[at];
    let list = lists[pair.x];
    let global_row = global_rows[pair.y];
    let query = query_order[pair.x];
    if global_row == NONE || query == NONE || global_row == list.own_row { continue; }
    if round.wants_earlier != 0u && global_row > list.own_row { continue; }
    let row = row_order[pair.y];
    var score = 0.0;
    // A sum of squares only grows.
    let limit = select(limit_of(pair.x), MAX_F32, IS_DOT);
    for (var first = 0u; first < POINT_QUADS && score <= limit; first += 16u) {
      for (var quad = first; quad < min(first + 16u, POINT_QUADS); quad++) {
        score = add_score(score, point_quad(row, quad), queries[query * POINT_QUADS + quad]);
      }
    }
    let entry = vec2u(global_row, key_of(bitcast<u32>(score)));
    if !is_before(entry, vec2u(list.worst_row, list.worst_key)) { continue; }
    candidates.pairs[at] = entry;
    atomicStore(&links[round.query_position_count + at], atomicExchange(&links[pair.x], at + 1u));
  }
}
