// Lists the pairs whose score is within the query's limit or the row's, by the shared function itself.
//
// Needs     TILE
// Bindings  6 tile_pairs  read  a tile of queries and a tile of rows for each workgroup
//           7 row_order, 8 query_order  read  u32[position]
// Shape     An invocation owns a row, and takes 16 queries for each read of it.

@group(0) @binding(6) var<storage, read> tile_pairs: array<vec2u>;
@group(0) @binding(7) var<storage, read> row_order: array<u32>;
@group(0) @binding(8) var<storage, read> query_order: array<u32>;

@compute @workgroup_size(TILE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32) {
  use_common_bindings();
  if workgroup_number(group, groups) >= round.tile_pair_count { return; }
  let tiles = tile_pairs[workgroup_number(group, groups)];
  let row_position = tiles.y * TILE + lane;
  let row = row_order[row_position];
  if row == NONE { return; }
  let own_limit = row_limit(row_position);
  for (var first = tiles.x * TILE; first < (tiles.x + 1u) * TILE; first += 16u) {
    if query_order[first] == NONE { break; }
    //#unroll i 16
    let start_$i = select(query_order[first + $i], 0u, query_order[first + $i] == NONE) * POINT_QUADS;
    var score_$i = 0.0;
    //#end
    for (var quad = 0u; quad < POINT_QUADS; quad++) {
      let point = point_quad(row, quad);
      //#unroll i 16
      score_$i = add_score(score_$i, point, queries[start_$i + quad]);
      //#end
    }
    var found = 0u;
    //#unroll i 16
    found |= u32(score_$i <= max(query_limit(first + $i), own_limit)) << $i;
    //#end
    if found == 0u { continue; }
    var at = claim_candidates(countOneBits(found));
    if at == NONE { return; }
    for (; found != 0u; found &= found - 1u) {
      candidates.pairs[at] = vec2u(first + firstTrailingBit(found), row_position);
      at++;
    }
  }
}
