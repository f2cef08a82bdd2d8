// Sums each feature's weighted values, their squares and their weights, around a centre. Missing cells are left out.
// Reference: sumMoments in src/primitives/moments/reference.ts.
//
// Bindings  2 centres  read        vec4f[POINT_QUADS]
//           3 totals   read_write  [feature][3], for whole quads
// Shape     A workgroup takes one quad of 16,384 rows. Each invocation sums its 64 rows in registers.

@group(0) @binding(2) var<storage, read> centres: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> totals: array<atomic<u32>>;

const LOCAL_TOTALS = 12;

@compute @workgroup_size(256)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  let quad = workgroup_number(group, groups) % POINT_QUADS;
  let start = workgroup_number(group, groups) / POINT_QUADS * 16384u;
  //#unroll p 4
  //#unroll m 3
  var sum_$p_$m = Wide();
  //#end
  //#end
  for (var row = start + lane; row < min(start + 16384u, space.row_count); row += 256u) {
    let cells = stored_quad(row, quad);
    let is_absent = vec4(is_missing(cells.x), is_missing(cells.y), is_missing(cells.z), is_missing(cells.w));
    let values = to_point(select(cells, vec4u(), is_absent), quad) - centres[quad];
    let weights = select(vec4f(weight_of(row) * UNIT_SCALE), vec4f(), is_absent);
    let weighted = values * weights;
    //#unroll p 4
    sum_$p_0 = add_wide(sum_$p_0, to_wide(weighted[$p]));
    sum_$p_1 = add_wide(sum_$p_1, to_wide(weighted[$p] * values[$p]));
    sum_$p_2 = add_wide(sum_$p_2, to_wide(weights[$p]));
    //#end
  }
  //#unroll p 4
  //#unroll m 3
  add_to_local(3 * $p + $m, sum_$p_$m);
  //#end
  //#end
  workgroupBarrier();
  if lane < LOCAL_TOTALS { add_to_total(quad * LOCAL_TOTALS + lane, local_total(lane)); }
}
