// Sums each block's whole costs as they are, and as they would be with each trial point as one more centroid.
//
// Needs     TRIALS  the most trial points
// Bindings  2 plan    read        the scale, whether there are trials, and vec4f[TRIALS][POINT_QUADS]
//           3 pieces  read        for each workgroup: its first row, the end of its rows, and their block
//           4 costs   read        f32[row]
//           5 totals  read_write  [block][1 + TRIALS]

struct Plan {
  scale: f32,
  has_trials: u32,
  trials: array<vec4f, TRIALS * POINT_QUADS>,
}

@group(0) @binding(2) var<storage, read> plan: Plan;
@group(0) @binding(3) var<storage, read> pieces: array<vec4u>;
@group(0) @binding(4) var<storage, read> costs: array<f32>;
@group(0) @binding(5) var<storage, read_write> totals: array<atomic<u32>>;

const LOCAL_TOTALS = 1 + TRIALS;

@compute @workgroup_size(256)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  let number = workgroup_number(group, groups);
  if number >= arrayLength(&pieces) { return; }
  let piece = pieces[number];
  var sum = Wide();
  //#unroll t TRIALS
  var sum_$t = Wide();
  //#end
  for (var row = piece.x + lane; row < piece.y; row += 256u) {
    let cost = costs[row];
    sum = add_wide(sum, to_wide(cost * plan.scale));
    if plan.has_trials == 0u { continue; }
    //#unroll t TRIALS
    var distance_$t = 0.0;
    //#end
    for (var quad = 0u; quad < POINT_QUADS; quad++) {
      let point = point_quad(row, quad);
      //#unroll t TRIALS
      distance_$t = add_squares(distance_$t, point, plan.trials[$t * POINT_QUADS + quad]);
      //#end
    }
    let weight = weight_of(row);
    //#unroll t TRIALS
    sum_$t = add_wide(sum_$t, to_wide(min(cost, distance_$t * weight) * plan.scale));
    //#end
  }
  add_to_local(0u, sum);
  //#unroll t TRIALS
  add_to_local(1 + $t, sum_$t);
  //#end
  workgroupBarrier();
  if lane < LOCAL_TOTALS { add_to_total(piece.z * LOCAL_TOTALS + lane, local_total(lane)); }
}
