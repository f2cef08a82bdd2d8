// Reference: binOf in src/primitives/quantiles/keys.ts.
//
// Needs     edges  array<u32> of ascending keys

fn bin_of(key: u32, first_edge: u32, edge_count: u32) -> u32 {
  var low = 0u;
  var high = edge_count;
  while low < high {
    let middle = (low + high) / 2u;
    if edges[first_edge + middle] < key { low = middle + 1u; } else { high = middle; }
  }
  return low;
}
