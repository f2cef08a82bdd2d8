// Keeps the k best of each list's entries. Their order of arrival changes only where they lie.
// Twin: keep in assembly/neighbors/search.ts.
//
// Bindings  6 links    read            from measure.wgsl
//           7 entries  read and write  [list][k] of (row, key). Once full, a heap with the worst on top

@group(0) @binding(6) var<storage, read> links: array<u32>;
@group(0) @binding(7) var<storage, read_write> entries: array<vec2u>;

fn sink(heap: u32, start: u32, entry: vec2u) {
  var hole = start;
  for (var child = 2u * hole + 1u; child < round.k; child = 2u * hole + 1u) {
    if child + 1u < round.k && is_before(entries[heap + child], entries[heap + child + 1u]) { child++; }
    if !is_before(entry, entries[heap + child]) { break; }
    entries[heap + hole] = entries[heap + child];
    hole = child;
  }
  entries[heap + hole] = entry;
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32) {
  use_common_bindings();
  let position = workgroup_number(group, groups) * LANES + lane;
  if position >= round.list_count || links[position] == 0u { return; }
  let heap = position * round.k;
  var list = lists[position];
  for (var link = links[position]; link != 0u; link = links[round.list_count + link - 1u]) {
    let entry = candidates.pairs[link - 1u];
    if list.size < round.k {
      entries[heap + list.size] = entry;
      list.size++;
      if list.size < round.k { continue; }
      for (var parent = round.k / 2u; parent > 0u; parent--) { sink(heap, parent - 1u, entries[heap + parent - 1u]); }
    } else if is_before(entry, entries[heap]) {
      sink(heap, 0u, entry);
    }
    list.worst_row = entries[heap].x;
    list.worst_key = entries[heap].y;
  }
  lists[position] = list;
}
