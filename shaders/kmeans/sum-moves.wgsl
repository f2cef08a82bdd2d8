// Brings the clusters' exact sums up to date: a row that moved leaves its old cluster and joins its new one.
// Reference: addToCluster in src/algorithms/kmeans/reference.ts.
//
// Needs     LOCAL      whether all the totals fit in workgroup memory
//           ROW_LANES  invocations that share a row: a power of two up to 32
// Bindings  2 plan         uniform     the number of totals, and the rounds of 1,024 rows that a workgroup takes
//           3 assignments  read        u32[row]
//           4 summed       read_write  u32[row]: one more than the cluster that the row is counted in, or 0
//           5 totals       read_write  [cluster][STRIDE]
// Shape     Each round lists its moved rows, then adds them with a lane a feature, so that atomics seldom collide.

struct Plan {
  total_count: u32,
  round_count: u32,
}

@group(0) @binding(2) var<uniform> plan: Plan;
@group(0) @binding(3) var<storage, read> assignments: array<vec4u>;
@group(0) @binding(4) var<storage, read_write> summed: array<vec4u>;
@group(0) @binding(5) var<storage, read_write> totals: array<atomic<u32>>;

const STRIDE = FEATURES + 1 + u32(WEIGHTED);
const ROUND_ROWS = 1024;
const ROWS_AT_ONCE = 256 / ROW_LANES;

// A cluster needs 21 bits, so x also holds the row's place in the round.
var<workgroup> moves: array<vec2u, ROUND_ROWS>;
var<workgroup> move_count: atomic<u32>;

fn add(index: u32, value: Wide) {
  //#if LOCAL
  add_to_local(index, value);
  //#else
  add_to_total(index, value);
  //#end
}

fn transfer(moved: vec2u, column: u32, value: Wide) {
  add((moved.x / ROUND_ROWS) * STRIDE + column, value);
  if moved.y > 0u { add((moved.y - 1u) * STRIDE + column, negate_wide(value)); }
}

fn list_moves(first_row: u32, lane: u32) {
  let start = first_row + 4u * lane;
  if start >= space.row_count { return; }
  let now = assignments[start / 4u];
  let before = summed[start / 4u];
  if all(before == now + 1u) { return; }
  summed[start / 4u] = now + 1u;
  //#unroll i 4
  if before[$i] != now[$i] + 1u && start + $i < space.row_count {
    let moved = vec2u(now[$i] * ROUND_ROWS + 4u * lane + $i, before[$i]);
    moves[atomicAdd(&move_count, 1u) % ROUND_ROWS] = moved;
    transfer(moved, FEATURES, Wide(1u, 0u));
    if WEIGHTED { transfer(moved, FEATURES + 1, to_wide(weight_of(start + $i) * UNIT_SCALE)); }
  }
  //#end
}

@compute @workgroup_size(256)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  let first_round = workgroup_number(group, groups) * plan.round_count;
  // The count only grows, and `moves` is a ring.
  var start = 0u;
  for (var round = first_round; round < first_round + plan.round_count; round++) {
    let first_row = round * ROUND_ROWS;
    list_moves(first_row, lane);
    let end = workgroupUniformLoad(&move_count);
    for (var feature = lane % ROW_LANES; feature < FEATURES && start < end; feature += ROW_LANES) {
      let slot = slot_of(feature);
      let scale = space.quads[feature / 4u].sum_scales[feature % 4u];
      for (var index = start + lane / ROW_LANES; index < end; index += 4 * ROWS_AT_ONCE) {
        //#unroll i 4
        let moved_$i = moves[min(index + $i * ROWS_AT_ONCE, end - 1u) % ROUND_ROWS];
        let row_$i = first_row + moved_$i.x % ROUND_ROWS;
        let value_$i = bitcast<f32>(stored_cell(row_$i, slot)) * scale * weight_of(row_$i);
        //#end
        //#unroll i 4
        if index + $i * ROWS_AT_ONCE < end { transfer(moved_$i, feature, to_wide(value_$i)); }
        //#end
      }
    }
    start = end;
    workgroupBarrier();
  }

  //#if LOCAL
  for (var index = lane; index < plan.total_count && start > 0u; index += 256u) { add_to_total(index, local_total(index)); }
  //#end
}
