// Finds the rows whose assignment is not the cluster that they are counted in, and moves them (see moves.wgsl).
//
// Needs     ROW_LANES  invocations that share a row: a power of two up to 32
// Bindings  2 plan         uniform     the clusters, and the rounds of 1,024 rows that a workgroup takes
//           3 assignments  read        u32[row]
//           4 summed       read_write  u32[row]: one more than the cluster that the row is counted in, or 0
//           5 totals       read_write
// Shape     Each round lists its moved rows, then adds them with a lane a feature, so that atomics seldom collide.

struct Plan {
  cluster_count: u32,
  round_count: u32,
}

@group(0) @binding(2) var<uniform> plan: Plan;
@group(0) @binding(3) var<storage, read> assignments: array<vec4u>;
@group(0) @binding(4) var<storage, read_write> summed: array<vec4u>;
@group(0) @binding(5) var<storage, read_write> totals: array<atomic<u32>>;

const SLICED = LOCAL_FEATURES < FEATURES;
const ROUND_ROWS = 1024;
const ROWS_AT_ONCE = 256 / ROW_LANES;

// The new cluster with the row's place in the round, and what `summed` held. The count only grows, so this is a ring.
var<workgroup> moves: array<vec2u, ROUND_ROWS>;
var<workgroup> move_count: atomic<u32>;

fn list_moves(first_row: u32, lane: u32) {
  let start = first_row + 4u * lane;
  if start >= space.row_count { return; }
  let now = assignments[start / 4u];
  let before = summed[start / 4u];
  if all(before == now + 1u) { return; }
  summed[start / 4u] = now + 1u;
  //#unroll i 4
  if before[$i] != now[$i] + 1u && start + $i < space.row_count {
    moves[atomicAdd(&move_count, 1u) % ROUND_ROWS] = vec2u(now[$i] * ROUND_ROWS + 4u * lane + $i, before[$i]);
    transfer_count(start + $i, now[$i], before[$i]);
  }
  //#end
}

fn add_feature(first_row: u32, feature: u32, start: u32, end: u32) {
  let slot = slot_of(feature);
  let scale = space.quads[feature / 4u].sum_scales[feature % 4u];
  for (var index = start; index < end; index += 4 * ROWS_AT_ONCE) {
    //#unroll i 4
    let moved_$i = moves[min(index + $i * ROWS_AT_ONCE, end - 1u) % ROUND_ROWS];
    let value_$i = scaled_cell(first_row + moved_$i.x % ROUND_ROWS, slot, scale);
    //#end
    //#unroll i 4
    if index + $i * ROWS_AT_ONCE < end { transfer_feature(moved_$i.x / ROUND_ROWS, moved_$i.y, feature, value_$i); }
    //#end
  }
}

@compute @workgroup_size(256)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  let first_round = workgroup_number(group, groups) * plan.round_count;
  var start = 0u;
  for (var round = first_round; round < first_round + plan.round_count; round++) {
    let first_row = round * ROUND_ROWS;
    list_moves(first_row, lane);
    let end = workgroupUniformLoad(&move_count);
    for (var first = 0u; first < FEATURES && start < end; first += ROW_LANES) {
      let feature = first + lane % ROW_LANES;
      if feature < FEATURES { add_feature(first_row, feature, start + lane / ROW_LANES, end); }
      if SLICED {
        workgroupBarrier();
        flush(plan.cluster_count, first, lane, 256u);
        workgroupBarrier();
      }
    }
    start = end;
    workgroupBarrier();
  }
  if LOCAL && !SLICED && start > 0u { flush(plan.cluster_count, 0u, lane, 256u); }
}
