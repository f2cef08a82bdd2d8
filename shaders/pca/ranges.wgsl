// Finds each slot's least and greatest cell, as keys (quantiles/keys.wgsl).
//
// Needs     STRIPE_ROWS
// Bindings  0 row_count  read
//           1 rows       read        the chunk
//           2 ends       read_write  [slot][2]: the inverse of the least key, and the greatest. For whole quads
// Shape     A workgroup takes one quad of a stripe of rows.

@group(0) @binding(0) var<storage, read> row_count: u32;
@group(0) @binding(1) var<storage, read> rows: array<vec4u>;
@group(0) @binding(2) var<storage, read_write> ends: array<atomic<u32>>;

var<workgroup> local_ends: array<atomic<u32>, 8>;

@compute @workgroup_size(256)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  let quad = workgroup_number(group, groups) % QUADS;
  let start = workgroup_number(group, groups) / QUADS * STRIPE_ROWS;
  var lows = vec4u();
  var highs = vec4u();
  for (var row = start + lane; row < min(start + STRIPE_ROWS, row_count); row += 256u) {
    let cells = rows[quad_index(row, quad)];
    let keys = vec4u(key_of(cells.x), key_of(cells.y), key_of(cells.z), key_of(cells.w));
    lows = max(lows, ~keys);
    highs = max(highs, keys);
  }
  //#unroll p 4
  atomicMax(&local_ends[2 * $p], lows[$p]);
  atomicMax(&local_ends[2 * $p + 1], highs[$p]);
  //#end
  workgroupBarrier();
  if lane < 8u { atomicMax(&ends[8u * quad + lane], atomicLoad(&local_ends[lane])); }
}
