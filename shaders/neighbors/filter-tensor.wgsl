// Lists the pairs that the product of their f16 copies does not rule out. src/primitives/neighbors/bound.ts has the proof.
// Twin: visit in assembly/neighbors/search.ts.
//
// Needs     SUBGROUP, SIDE        a subgroup's invocations, and the side of the square matrices that it multiplies
//           SPAN, TILE            a subgroup takes SPAN × SPAN matrices, and a workgroup TILE = 2 × SPAN × SIDE queries and rows
//           PANELS, PANEL_OCTETS  the columns pass in panels that are two matrices wide. An octet is eight f16 in a vec4u
//           LOADS, READS          vec4s that an invocation copies of each factor's panel, and reads of each strip of products
//           OFFERS                the rows keep lists, whose limits count too
// Bindings  6 tile_pairs  read  a tile of queries and one of rows for each workgroup
//           7 row_halves, 8 row_terms, 9 query_halves, 10 query_terms  read  from halve.wgsl
// Shape     The products stay in registers while the panels pass through workgroup memory, where an odd stride avoids bank
//           conflicts. The next panel is fetched meanwhile. Loading the matrices straight from the buffers is much slower.

enable f16;
enable subgroups;
enable chromium_experimental_subgroup_matrix;
diagnostic(off, chromium.subgroup_matrix_uniformity);

@group(0) @binding(6) var<storage, read> tile_pairs: array<vec2u>;
@group(0) @binding(7) var<storage, read> row_halves: array<vec4u>;
@group(0) @binding(8) var<storage, read> row_terms: array<vec2f>;
@group(0) @binding(9) var<storage, read> query_halves: array<vec4u>;
@group(0) @binding(10) var<storage, read> query_terms: array<vec2f>;

alias Left = subgroup_matrix_left<f16, SIDE, SIDE>;
alias Right = subgroup_matrix_right<f16, SIDE, SIDE>;

const HALF_TILE = TILE / 2;
const TILE_LANES = 4 * SUBGROUP;
const STRIDE = PANEL_OCTETS + 1;
const STRIP_QUADS = HALF_TILE / 4;
const STRIP_STRIDE = STRIP_QUADS + 2;
const QUERIES_A_READ = SUBGROUP / STRIP_QUADS;

// The queries' panel and the rows'. In the end, a strip of products for each subgroup.
var<workgroup> stage: array<vec4u, max(2 * TILE * STRIDE, 4 * SIDE * STRIP_STRIDE)>;
// By query of the tile: what undoes its scaling, and the least that a candidate's product less its row's bias can be.
var<workgroup> bars: array<vec2f, TILE>;
var<workgroup> query_biases: array<f32, select(1, TILE, OFFERS)>;

// How far a limit lowers the bar.
fn slack_of(limit: f32) -> f32 {
  return limit * select(0.5, 1.0, IS_DOT) + 0x1p-80f;
}

// `query` and `row` are the positions of the lane's first product, which lies at `at`.
fn sift(at: u32, query: u32, row: u32, scales: vec4f, biases: vec4f, slacks: vec4f) {
  var found = 0u;
  //#unroll i READS
  let bar_$i = bars[query % TILE + $i * QUERIES_A_READ];
  let values_$i = fma(bitcast<vec4f>(stage[at + $i * QUERIES_A_READ * STRIP_STRIDE]) * scales, vec4f(bar_$i.x), -biases);
  if OFFERS {
    let least = min(vec4f(bar_$i.y), query_biases[query % TILE + $i * QUERIES_A_READ] - slacks);
    if any(values_$i >= least) { found |= dot(vec4u(values_$i >= least), vec4u(1, 2, 4, 8)) << (4 * $i); }
  } else if max(max(values_$i.x, values_$i.y), max(values_$i.z, values_$i.w)) >= bar_$i.y {
    found |= dot(vec4u(values_$i >= vec4f(bar_$i.y)), vec4u(1, 2, 4, 8)) << (4 * $i);
  }
  //#end
  if found == 0u { return; }
  var place = claim_candidates(countOneBits(found));
  for (; found != 0u && place != NONE; found &= found - 1u) {
    let bit = firstTrailingBit(found);
    candidates.pairs[place] = vec2u(query + bit / 4u * QUERIES_A_READ, row + bit % 4u);
    place++;
  }
}

@compute @workgroup_size(TILE_LANES)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(subgroup_id) subgroup: u32,
  @builtin(subgroup_invocation_id) member: u32,
) {
  use_common_bindings();
  if workgroup_number(group, groups) >= round.tile_pair_count { return; }
  let tiles = tile_pairs[workgroup_number(group, groups)];
  let lane = subgroup * SUBGROUP + member;
  let starts = tiles * (PANELS * PANEL_OCTETS * TILE) + lane;
  //#unroll i LOADS
  var queries_$i = query_halves[starts.x + $i * TILE_LANES];
  var rows_$i = row_halves[starts.y + $i * TILE_LANES];
  //#end
  for (var query = lane; query < TILE; query += TILE_LANES) {
    let terms = query_terms[TILE * tiles.x + query];
    bars[query] = vec2f(terms.x, terms.y - slack_of(query_limit(TILE * tiles.x + query)));
    if OFFERS { query_biases[query] = terms.y; }
  }
  let own_queries = subgroup % 2u * HALF_TILE;
  let own_rows = subgroup / 2u * HALF_TILE;
  //#unroll i SPAN
  //#unroll j SPAN
  var sums_$i_$j = subgroup_matrix_result<f32, SIDE, SIDE>();
  //#end
  //#end

  for (var panel = 1u; panel <= PANELS; panel++) {
    let next = starts + min(panel, PANELS - 1) * (PANEL_OCTETS * TILE);
    workgroupBarrier();
    //#unroll i LOADS
    let place_$i = ($i * TILE_LANES + lane) % TILE * STRIDE + ($i * TILE_LANES + lane) / TILE;
    stage[place_$i] = queries_$i;
    stage[TILE * STRIDE + place_$i] = rows_$i;
    //#end
    //#unroll i LOADS
    queries_$i = query_halves[next.x + $i * TILE_LANES];
    rows_$i = row_halves[next.y + $i * TILE_LANES];
    //#end
    workgroupBarrier();
    //#unroll k 2
    //#unroll j SPAN
    let right_$k_$j = subgroupMatrixLoad<Right, col_major>(&stage, (TILE + own_rows + $j * SIDE) * STRIDE + $k * SIDE / 8, STRIDE);
    //#end
    //#unroll i SPAN
    let left_$k_$i = subgroupMatrixLoad<Left, row_major>(&stage, (own_queries + $i * SIDE) * STRIDE + $k * SIDE / 8, STRIDE);
    //#unroll j SPAN
    sums_$i_$j = subgroupMatrixMultiplyAccumulate(left_$k_$i, right_$k_$j, sums_$i_$j);
    //#end
    //#end
    //#end
  }

  let query = TILE * tiles.x + own_queries + member / STRIP_QUADS;
  let row = TILE * tiles.y + own_rows + member % STRIP_QUADS * 4u;
  //#unroll j 4
  let terms_$j = row_terms[row + $j];
  //#end
  let scales = vec4f(terms_0.x, terms_1.x, terms_2.x, terms_3.x);
  let biases = vec4f(terms_0.y, terms_1.y, terms_2.y, terms_3.y);
  var slacks = vec4f();
  if OFFERS { slacks = vec4f(slack_of(limit_of(row)), slack_of(limit_of(row + 1)), slack_of(limit_of(row + 2)), slack_of(limit_of(row + 3))); }
  let strip = subgroup * SIDE * STRIP_STRIDE;
  //#unroll i SPAN
  workgroupBarrier();
  //#unroll j SPAN
  subgroupMatrixStore<row_major>(&stage, strip + $j * SIDE / 4, sums_$i_$j, STRIP_STRIDE);
  //#end
  workgroupBarrier();
  sift(strip + member / STRIP_QUADS * STRIP_STRIDE + member % STRIP_QUADS, query + $i * SIDE, row, scales, biases, slacks);
  //#end
}
