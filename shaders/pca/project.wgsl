// Fills a chunk with the components of another's rows, and with copies of some of its slots. It starts with
// nearest/points.wgsl. Reference: project in src/primitives/pca/reference.ts.
//
// Needs     TARGET_QUADS    quads a row of the target
//           BAND, ROWS      the quads and the rows that an invocation makes
// Bindings  2 centres    read   vec4f[POINT_QUADS]
//           3 weights    read   vec4f[4 × POINT_QUADS][TARGET_QUADS]
//           4 sources    read   vec4i[TARGET_QUADS]: the slot to copy, or −1
//           5 projected  write  as shared/rows.wgsl says
// Shape     A workgroup takes 256 rows, which never pass the end of either buffer. Each weight that is loaded serves ROWS.

@group(0) @binding(2) var<storage, read> centres: array<vec4f>;
@group(0) @binding(3) var<storage, read> weights: array<vec4f>;
@group(0) @binding(4) var<storage, read> sources: array<vec4i>;
@group(0) @binding(5) var<storage, read_write> projected: array<vec4u>;

const LANES = 256 / ROWS;

fn store(row: u32, quad: u32, sums: vec4f) {
  if quad >= TARGET_QUADS { return; }
  var cells = bitcast<vec4u>(sums);
  let slots = sources[quad];
  //#unroll p 4
  if slots[$p] >= 0 { cells[$p] = stored_cell(row, u32(slots[$p])); }
  //#end
  projected[(row / 32u * TARGET_QUADS + quad) * 32u + row % 32u] = cells;
}

@compute @workgroup_size(LANES)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  const BANDS = (TARGET_QUADS + BAND - 1) / BAND;
  let first_quad = workgroup_number(group, groups) % BANDS * BAND;
  let row = workgroup_number(group, groups) / BANDS * 256u + lane;
  if row >= space.row_count { return; }
  // Adding this rounds a product by itself, since the compiler cannot know that it changes nothing.
  let zero = vec4f(space.zero);
  //#unroll r ROWS
  //#unroll b BAND
  var sums_$r_$b = vec4f();
  //#end
  //#end
  for (var quad = 0u; quad < POINT_QUADS; quad++) {
    //#unroll r ROWS
    let values_$r = point_quad(row + $r * LANES, quad) - centres[quad];
    //#end
    //#unroll p 4
    //#unroll b BAND
    let weights_$p_$b = weights[(4u * quad + $p) * TARGET_QUADS + min(first_quad + $b, TARGET_QUADS - 1)];
    //#unroll r ROWS
    sums_$r_$b += fma(vec4f(values_$r[$p]), weights_$p_$b, zero);
    //#end
    //#end
    //#end
  }
  //#unroll r ROWS
  //#unroll b BAND
  store(row + $r * LANES, first_quad + $b, sums_$r_$b);
  //#end
  //#end
}
