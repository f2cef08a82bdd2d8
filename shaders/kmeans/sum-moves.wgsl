// Brings the clusters' exact sums up to date: a row that moved leaves its old cluster and joins its new one.
// Reference: addToCluster in src/algorithms/kmeans/reference.ts.
//
// Needs     LOCAL      whether sums gather in workgroup memory; SLICED, whether only for ROW_LANES features at a time
//           ROW_LANES  invocations that share a row: a power of two up to 32
// Bindings  2 plan         uniform     the clusters, and the rounds of 1,024 rows that a workgroup takes
//           3 assignments  read        u32[row]
//           4 summed       read_write  u32[row]: one more than the cluster that the row is counted in, or 0
//           5 totals       read_write  [cluster][STRIDE]
// Shape     Each round lists its moved rows, then adds them with a lane a feature, so that atomics seldom collide.

struct Plan {
  cluster_count: u32,
  round_count: u32,
}

@group(0) @binding(2) var<uniform> plan: Plan;
@group(0) @binding(3) var<storage, read> assignments: array<vec4u>;
@group(0) @binding(4) var<storage, read_write> summed: array<vec4u>;
@group(0) @binding(5) var<storage, read_write> totals: array<atomic<u32>>;

const TAIL = 1 + u32(WEIGHTED);
const STRIDE = FEATURES + TAIL;
const LOCAL_FEATURES = select(FEATURES, ROW_LANES, SLICED);
const LOCAL_STRIDE = LOCAL_FEATURES + TAIL;
const ROUND_ROWS = 1024;
const ROWS_AT_ONCE = 256 / ROW_LANES;

// A cluster needs 21 bits, so x also holds the row's place in the round.
var<workgroup> moves: array<vec2u, ROUND_ROWS>;
var<workgroup> move_count: atomic<u32>;

// `column` counts within a cluster's totals, and `local_column` within those in workgroup memory.
fn transfer(moved: vec2u, column: u32, local_column: u32, value: Wide) {
  let cluster = moved.x / ROUND_ROWS;
  if LOCAL {
    add_to_local(cluster * LOCAL_STRIDE + local_column, value);
    if moved.y > 0u { add_to_local((moved.y - 1u) * LOCAL_STRIDE + local_column, negate_wide(value)); }
  } else {
    add_to_total(cluster * STRIDE + column, value);
    if moved.y > 0u { add_to_total((moved.y - 1u) * STRIDE + column, negate_wide(value)); }
  }
}

fn flush(first_feature: u32, lane: u32) {
  for (var index = lane; index < plan.cluster_count * LOCAL_STRIDE; index += 256u) {
    let value = Wide(atomicExchange(&local_totals[index], 0u), atomicExchange(&local_totals[LOCAL_TOTALS + index], 0u));
    let local_column = index % LOCAL_STRIDE;
    let column = local_column + select(FEATURES - LOCAL_FEATURES, first_feature, local_column < LOCAL_FEATURES);
    if any(value != Wide()) { add_to_total(index / LOCAL_STRIDE * STRIDE + column, value); }
  }
}

fn list_moves(first_row: u32, lane: u32, now: vec4u, before: vec4u) {
  let start = first_row + 4u * lane;
  if start >= space.row_count || all(before == now + 1u) { return; }
  summed[start / 4u] = now + 1u;
  //#unroll i 4
  if before[$i] != now[$i] + 1u && start + $i < space.row_count {
    let moved = vec2u(now[$i] * ROUND_ROWS + 4u * lane + $i, before[$i]);
    moves[atomicAdd(&move_count, 1u) % ROUND_ROWS] = moved;
    transfer(moved, FEATURES, LOCAL_FEATURES, Wide(1u, 0u));
    if WEIGHTED { transfer(moved, FEATURES + 1, LOCAL_FEATURES + 1, to_wide(weight_of(start + $i) * UNIT_SCALE)); }
  }
  //#end
}

fn add_feature(first_row: u32, feature: u32, start: u32, end: u32) {
  let slot = slot_of(feature);
  let scale = space.quads[feature / 4u].sum_scales[feature % 4u];
  for (var index = start; index < end; index += 4 * ROWS_AT_ONCE) {
    //#unroll i 4
    let moved_$i = moves[min(index + $i * ROWS_AT_ONCE, end - 1u) % ROUND_ROWS];
    let row_$i = first_row + moved_$i.x % ROUND_ROWS;
    let value_$i = bitcast<f32>(stored_cell(row_$i, slot)) * scale * weight_of(row_$i);
    //#end
    //#unroll i 4
    if index + $i * ROWS_AT_ONCE < end { transfer(moved_$i, feature, feature % LOCAL_FEATURES, to_wide(value_$i)); }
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
  let last_quad = (space.row_count - 1u) / 4u;
  var now = assignments[min(first_round * 256u + lane, last_quad)];
  var before = summed[min(first_round * 256u + lane, last_quad)];
  // The count only grows, and `moves` is a ring.
  var start = 0u;
  for (var round = first_round; round < first_round + plan.round_count; round++) {
    let first_row = round * ROUND_ROWS;
    list_moves(first_row, lane, now, before);
    if round + 1u < first_round + plan.round_count {
      now = assignments[min((round + 1u) * 256u + lane, last_quad)];
      before = summed[min((round + 1u) * 256u + lane, last_quad)];
    }
    let end = workgroupUniformLoad(&move_count);
    for (var first = 0u; first < FEATURES && start < end; first += ROW_LANES) {
      let feature = first + lane % ROW_LANES;
      if feature < FEATURES { add_feature(first_row, feature, start + lane / ROW_LANES, end); }
      if SLICED {
        workgroupBarrier();
        flush(first, lane);
        workgroupBarrier();
      }
    }
    start = end;
    workgroupBarrier();
  }
  if LOCAL && !SLICED && start > 0u { flush(0u, lane); }
}
