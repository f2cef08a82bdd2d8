// Finds the rows whose assignment is not the cluster that they are counted in, and moves them (see moves.wgsl).
//
// Needs     ROW_LANES  invocations that share a row, each with one quad: a power of two up to 8
// Bindings  2 plan         uniform
//           3 assignments  read        u32[row]
//           4 summed       read_write  u32[row]: one more than the cluster that the row is counted in, or 0
//           5 totals       read_write
// Shape     A workgroup takes one slice of the features over many rows, so that it flushes seldom. Each round lists its moved rows,
//           then adds them. Where there are several slices, `summed` must last until all are done, and a second dispatch sets it.

struct Plan {
  cluster_count: u32,
  // Of 1,024 rows, for each workgroup.
  round_count: u32,
  // With none, no feature is added.
  slice_count: u32,
}

@group(0) @binding(2) var<uniform> plan: Plan;
@group(0) @binding(3) var<storage, read> assignments: array<vec4u>;
@group(0) @binding(4) var<storage, read_write> summed: array<vec4u>;
@group(0) @binding(5) var<storage, read_write> totals: array<atomic<u32>>;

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
  let has_moved = (before != now + 1u) & (start + vec4u(0, 1, 2, 3) < vec4u(space.row_count));
  if !any(has_moved) { return; }
  let counts = plan.slice_count <= 1u;
  if counts { summed[start / 4u] = now + 1u; }
  var place = atomicAdd(&move_count, dot(vec4u(has_moved), vec4u(1)));
  //#unroll i 4
  if has_moved[$i] {
    moves[place % ROUND_ROWS] = vec2u(now[$i] * ROUND_ROWS + 4u * lane + $i, before[$i]);
    place++;
    if counts { transfer_count(start + $i, now[$i], before[$i]); }
  }
  //#end
}

// Neighbouring rows begin at different places of the quad, `turn`, so that their atomics seldom collide.
fn add_quad(first_row: u32, quad: u32, start: u32, end: u32, turn: u32) {
  let scales = space.quads[quad].sum_scales;
  for (var index = start; index < end; index += 2 * ROWS_AT_ONCE) {
    //#unroll i 2
    let moved_$i = moves[min(index + $i * ROWS_AT_ONCE, end - 1u) % ROUND_ROWS];
    let row_$i = first_row + moved_$i.x % ROUND_ROWS;
    var values_$i = bitcast<vec4f>(stored_quad(row_$i, quad)) * scales * weight_of(row_$i);
    //#end
    //#unroll i 2
    if index + $i * ROWS_AT_ONCE < end {
      values_$i = select(values_$i, values_$i.yzwx, turn % 2u == 1u);
      values_$i = select(values_$i, values_$i.zwxy, turn >= 2u);
      //#unroll p 4
      let feature_$p = 4u * quad + ($p + turn) % 4u;
      if FEATURES % 4 == 0 || feature_$p < FEATURES {
        transfer_feature(moved_$i.x / ROUND_ROWS, moved_$i.y, feature_$p, values_$i[$p]);
      }
      //#end
    }
    //#end
  }
}

@compute @workgroup_size(256)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  let number = workgroup_number(group, groups);
  let first_round = number / max(1u, plan.slice_count) * plan.round_count;
  let first_quad = number % max(1u, plan.slice_count) * ROW_LANES;
  let quad = first_quad + lane % ROW_LANES;
  let turn = select(0u, lane / ROW_LANES % 4u, FEATURES >= 4);
  var start = 0u;
  for (var round = first_round; round < first_round + plan.round_count; round++) {
    let first_row = round * ROUND_ROWS;
    list_moves(first_row, lane);
    let end = workgroupUniformLoad(&move_count);
    if plan.slice_count > 0u && quad < POINT_QUADS { add_quad(first_row, quad, start + lane / ROW_LANES, end, turn); }
    start = end;
    workgroupBarrier();
  }
  if LOCAL && start > 0u { flush(plan.cluster_count, 4u * first_quad, lane, 256u); }
}
