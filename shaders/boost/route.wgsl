// Lists, stripe by stripe, the sampled rows of each node whose histogram is wanted. Twin: assembly/boost/histogram.ts.
//
// Bindings  0 task   uniform
//           1 bins   read   u32[row_count][word_count]
//           2 trees  read   the growing tree. A payload is the node's place among those wanted, or node_count
//           3 keys   read   u32[row_count]: 0 for a row that is kept aside, else its random bits
//           4 order  write  u16[stripe][STRIPE_ROWS]: rows, counted from the stripe's first, node after node
//           5 ends   write  u32[stripe][node_count]: where each node's rows end in that list
// Shape     A workgroup sorts one stripe by counting. Each row is walked from the root again, which costs one read of
//           its bins and keeps no state, so a row needs just the two bytes of `order`.

@group(0) @binding(1) var<storage, read> bins: array<u32>;
@group(0) @binding(2) var<storage, read> trees: array<vec4u>;
@group(0) @binding(3) var<storage, read> keys: array<u32>;
@group(0) @binding(4) var<storage, read_write> order: array<u32>;
@group(0) @binding(5) var<storage, read_write> ends: array<u32>;

const ROWS_PER_LANE = STRIPE_ROWS / 256;

var<workgroup> counts: array<atomic<u32>, MOST_NODES>;
var<workgroup> starts: array<u32, MOST_NODES + 1>;
var<workgroup> sorted: array<u32, STRIPE_ROWS>;

fn is_sampled(key: u32) -> bool {
  var bits = key ^ task.sample_key;
  bits = (bits ^ (bits >> 16u)) * 0x85ebca6bu;
  bits = (bits ^ (bits >> 13u)) * 0xc2b2ae35u;
  return key != 0u && (bits ^ (bits >> 16u)) <= task.sample_limit;
}

@compute @workgroup_size(256)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  let stripe = workgroup_number(group, groups);
  if stripe * STRIPE_ROWS >= task.row_count { return; }
  // The node in the upper half, the rank among its rows in the lower.
  var places: array<u32, ROWS_PER_LANE>;
  for (var turn = 0u; turn < ROWS_PER_LANE; turn++) {
    let row = stripe * STRIPE_ROWS + turn * 256u + lane;
    var place = NONE + 0u;
    if row < task.row_count && (task.has_keys == 0u || is_sampled(keys[row])) {
      let node = payload_of(row * task.word_count, 0u, task.depth);
      if node < task.node_count { place = (node << 16u) | atomicAdd(&counts[node], 1u); }
    }
    places[turn] = place;
  }
  workgroupBarrier();
  if lane < task.node_count {
    var end = 0u;
    for (var node = 0u; node <= lane; node++) { end += atomicLoad(&counts[node]); }
    starts[lane + 1u] = end;
    ends[stripe * task.node_count + lane] = end;
  }
  workgroupBarrier();
  for (var turn = 0u; turn < ROWS_PER_LANE; turn++) {
    let place = places[turn];
    if place != NONE { sorted[starts[place >> 16u] + (place & 0xffffu)] = turn * 256u + lane; }
  }
  workgroupBarrier();
  for (var pair = lane; 2u * pair < starts[task.node_count]; pair += 256u) {
    order[stripe * (STRIPE_ROWS / 2u) + pair] = sorted[2u * pair] | (sorted[2u * pair + 1u] << 16u);
  }
}
