// Lists the pairs that the product of their f16 copies does not rule out. src/primitives/neighbors/bound.ts has the proof.
// Twin: visit in assembly/neighbors/search.ts.
//
// Needs     SUBGROUP, SIDE, STEPS, and READS = SIDE² / SUBGROUP
// Bindings  6 tile_pairs  read  a tile of 8 × SIDE queries and one of 16 × SIDE rows for each workgroup
//           7 row_halves, 8 row_terms, 9 query_halves, 10 query_terms  read  from halve.wgsl
// Shape     Each of eight subgroups keeps 4 × 4 matrices of products in registers, which is eight loads for sixteen
//           multiplications. The next step's are loaded meanwhile. Products come back through workgroup memory.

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

const SIDE_OCTETS = SIDE / 8;
const MATRIX_OCTETS = SIDE * SIDE_OCTETS;
const STRIDE = SIDE + 2;
const QUERIES_A_READ = SUBGROUP / SIDE;

var<workgroup> products: array<vec4f, 8 * SIDE * STRIDE>;
// By query of the tile: what undoes its scaling, and the least that a candidate's product less its row's bias can be.
var<workgroup> bars: array<vec2f, 8 * SIDE>;

fn load_queries(first: u32, step: u32) -> Left {
  return subgroupMatrixLoad<Left, row_major>(&query_halves, (first / SIDE * STEPS + step) * MATRIX_OCTETS, SIDE_OCTETS);
}

fn load_rows(first: u32, step: u32) -> Right {
  return subgroupMatrixLoad<Right, col_major>(&row_halves, (first / SIDE * STEPS + step) * MATRIX_OCTETS, SIDE_OCTETS);
}

// `queries` and `rows` are the positions of the lane's first products, which lie at `at`.
fn sift(at: u32, queries: u32, rows: u32, scales: vec4f, biases: vec4f) {
  var found = 0u;
  //#unroll i READS
  {
    let bar = bars[queries % (8 * SIDE) + $i * QUERIES_A_READ];
    let values = fma(products[at + $i * QUERIES_A_READ * STRIDE] * scales, vec4f(bar.x), -biases);
    if max(max(values.x, values.y), max(values.z, values.w)) >= bar.y {
      found |= dot(vec4u(values >= vec4f(bar.y)), vec4u(1, 2, 4, 8)) << (4 * $i);
    }
  }
  //#end
  if found == 0u { return; }
  var place = claim_candidates(countOneBits(found));
  for (; found != 0u && place != NONE; found &= found - 1u) {
    let bit = firstTrailingBit(found);
    candidates.pairs[place] = vec2u(queries + bit / 4u * QUERIES_A_READ, rows + bit % 4u);
    place++;
  }
}

@compute @workgroup_size(8 * SUBGROUP)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(subgroup_id) subgroup: u32,
  @builtin(subgroup_invocation_id) member: u32,
) {
  use_common_bindings();
  if workgroup_number(group, groups) >= round.tile_pair_count { return; }
  let tiles = tile_pairs[workgroup_number(group, groups)];
  let first_query = (2u * tiles.x + subgroup % 2u) * 4 * SIDE;
  let first_row = (4u * tiles.y + subgroup / 2u) * 4 * SIDE;
  let lane = subgroup * SUBGROUP + member;
  if lane < 8 * SIDE {
    let position = 8 * SIDE * tiles.x + lane;
    let terms = query_terms[position];
    bars[lane] = vec2f(terms.x, terms.y - (limit_of(position) * select(0.5, 1.0, IS_DOT) + 0x1p-80f));
  }

  //#unroll i 4
  var next_queries_$i = load_queries(first_query + $i * SIDE, 0u);
  var next_rows_$i = load_rows(first_row + $i * SIDE, 0u);
  //#unroll j 4
  var sums_$i_$j = subgroup_matrix_result<f32, SIDE, SIDE>();
  //#end
  //#end
  for (var step = 1u; step <= STEPS; step++) {
    //#unroll i 4
    let queries_$i = next_queries_$i;
    let rows_$i = next_rows_$i;
    next_queries_$i = load_queries(first_query + $i * SIDE, min(step, STEPS - 1));
    next_rows_$i = load_rows(first_row + $i * SIDE, min(step, STEPS - 1));
    //#end
    //#unroll i 4
    //#unroll j 4
    sums_$i_$j = subgroupMatrixMultiplyAccumulate(queries_$i, rows_$j, sums_$i_$j);
    //#end
    //#end
  }

  let own_rows = first_row + member % SIDE * 4u;
  //#unroll j 4
  let terms_$j = row_terms[own_rows + $j];
  //#end
  let scales = vec4f(terms_0.x, terms_1.x, terms_2.x, terms_3.x);
  let biases = vec4f(terms_0.y, terms_1.y, terms_2.y, terms_3.y);
  let strip = subgroup * SIDE * STRIDE;
  //#unroll i 4
  if $i > 0 { workgroupBarrier(); }
  //#unroll j 4
  subgroupMatrixStore<row_major>(&products, strip + $j * SIDE / 4, sums_$i_$j, STRIDE);
  //#end
  workgroupBarrier();
  sift(strip + member / SIDE * STRIDE + member % SIDE, first_query + $i * SIDE + member / SIDE, own_rows, scales, biases);
  //#end
}
