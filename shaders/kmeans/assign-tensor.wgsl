// Assigns rows to many centroids. Tensor cores multiply the f16 copies from halve.wgsl into a lower bound for each pair,
// and the shared function settles the centroids that the best upper bound does not rule out. docs/numbers.md has the proof.
// A product is minus that lower bound, so here the greatest wins.
//
// Needs     SUBGROUP, SUBGROUPS  invocations of a subgroup, and subgroups of a workgroup
//           ROW_FRAGMENTS        SUBGROUP / SIDE;  GROUP_FRAGMENTS  32 / SIDE;  GROUPS  TILE / 32
//           STAGE_LOADS          vec4u that an invocation copies of each panel;  ONE_PANEL
// Bindings  5 row_halves, 6 centroid_halves, 7 errors  read  from halve.wgsl
//           8 cluster_count  uniform
// Shape     An invocation owns a row. With one panel, a subgroup keeps its rows in registers as matrices throughout.
//           The next panel is fetched while this one is multiplied. Products come back through workgroup memory in groups
//           of 32 centroids, and a row remembers up to four groups that still hold candidates.

enable f16;
enable subgroups;
enable chromium_experimental_subgroup_matrix;
diagnostic(off, chromium.subgroup_matrix_uniformity);

@group(0) @binding(5) var<storage, read> row_halves: array<vec4u>;
@group(0) @binding(6) var<storage, read> centroid_halves: array<vec4u>;
@group(0) @binding(7) var<storage, read> errors: array<vec4f>;
@group(0) @binding(8) var<uniform> cluster_count: u32;

// With centroids on the left, storing a row's products side by side has no bank conflict.
alias Centroids = subgroup_matrix_left<f16, SIDE, SIDE>;
alias Rows = subgroup_matrix_right<f16, SIDE, SIDE>;
alias Products = subgroup_matrix_result<f32, SIDE, SIDE>;

const LANES = SUBGROUP * SUBGROUPS;
const STAGE_LENGTH = TILE * STAGE_STRIDE;
const PRODUCT_STRIDE = 9;

var<workgroup> stage: array<vec4u, STAGE_LENGTH>;
var<workgroup> products: array<vec4f, LANES * PRODUCT_STRIDE>;

// What the row's f16 copy lost, its norm, and what its own rounding adds to every bound.
var<private> row_errors: vec3f;
// A centroid whose product is below this cannot be the nearest.
var<private> limit: f32 = -MAX_F32;
// For each remembered group: its greatest product, its first cluster, and its candidates.
var<private> tops: vec4f = vec4f(-MAX_F32);
var<private> firsts: vec4u;
var<private> candidates: vec4u;
var<private> verdict: Verdict = UNDECIDED;

fn max_of(values: vec4f) -> f32 {
  return max(max(values.x, values.y), max(values.z, values.w));
}

fn first_of(flags: vec4<bool>) -> vec4<bool> {
  return vec4(flags.x, flags.y & !flags.x, flags.z & !any(flags.xy), flags.w & !any(flags.xyz));
}

// Bit b says that product b is at least `floor`. Shifting in a difference's sign is cheaper than comparing and selecting.
fn at_least(group: array<vec4f, 8>, floor: f32) -> u32 {
  var below = 0u;
  //#unroll i 8
  //#unroll j 4
  below = (below << 1u) | (bitcast<u32>(group[7 - $i][3 - $j] - floor) >> 31u);
  //#end
  //#end
  return ~below;
}

fn scan_group(row: u32, lane: u32, first: u32, error: vec4f) {
  var greatest = vec4f(-MAX_F32);
  //#unroll i 8
  let products_$i = products[lane * PRODUCT_STRIDE + $i];
  greatest = max(greatest, products_$i);
  //#end
  let top = max_of(greatest);
  if top < limit || first >= cluster_count || row >= space.row_count { return; }

  let group = array(products_0, products_1, products_2, products_3, products_4, products_5, products_6, products_7);
  limit = max(limit, top - (dot(row_errors.xy, error.xy) + error.z + row_errors.z));
  let found = at_least(group, limit) & (0xffffffffu >> (32u - min(32u, cluster_count - first)));

  // The group with the least top makes room. It is settled now if it still counts.
  let least = -max_of(-tops);
  let is_place = first_of(tops == vec4f(least));
  if least >= limit {
    verdict = settle(verdict, row, dot(firsts, vec4u(is_place)), dot(candidates, vec4u(is_place)));
  }
  tops = select(tops, vec4f(top), is_place);
  firsts = select(firsts, vec4u(first), is_place);
  candidates = select(candidates, vec4u(found), is_place);
}

fn decide(row: u32) {
  var alive = select(vec4u(), candidates, tops >= vec4f(limit));
  if verdict.compared_count == 0u && dot(countOneBits(alive), vec4u(1)) == 1u {
    assignments[row] = dot(firsts, vec4u(alive != vec4u())) + firstTrailingBit(dot(alive, vec4u(1)));
    return;
  }
  // Each turn takes one candidate, whatever its group, so that a subgroup's rows are settled side by side.
  while any(alive != vec4u()) {
    let is_next = vec4u(first_of(alive != vec4u()));
    let rest = dot(alive, is_next);
    let lowest = rest & (0u - rest);
    verdict = settle(verdict, row, dot(firsts, is_next), lowest);
    alive -= lowest * is_next;
  }
  assignments[row] = counted(verdict);
}

fn load_rows(first_row: u32, fragment: u32) -> Rows {
  return subgroupMatrixLoad<Rows, col_major>(&row_halves, row_octet_index(first_row, fragment * SIDE_OCTETS), SIDE_OCTETS);
}

@compute @workgroup_size(LANES)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(subgroup_id) subgroup: u32,
  @builtin(subgroup_invocation_id) member: u32,
) {
  let group_row = workgroup_number(group, groups) * LANES;
  if group_row >= space.row_count { return; }
  let lane = subgroup * SUBGROUP + member;
  let first_row = group_row + subgroup * SUBGROUP;
  let row = group_row + lane;

  let marks = row_halves[row_octet_index(row, OCTETS - 1)];
  let own = unpack2x16float(marks.x);
  row_errors = vec3f(own, select(2.0 * ROUNDING * own.y * own.y, 0x1p100f, marks.y != 0u));
  //#if ONE_PANEL
  //#unroll k PANEL_FRAGMENTS
  //#unroll r ROW_FRAGMENTS
  let rows_$r_$k = load_rows(first_row + $r * SIDE, $k);
  //#end
  //#end
  //#end
  //#unroll i STAGE_LOADS
  var fetched_$i = centroid_halves[$i * LANES + lane];
  //#end

  // The compiler would unroll a known count, and run out of registers.
  let panel_count = select(PANELS + bitcast<u32>(space.zero), 1u, ONE_PANEL);
  var next_stage = 0u;
  for (var first = 0u; first < cluster_count; first += TILE) {
    //#unroll g GROUPS
    let error_$g = errors[first / 32u + $g];
    //#end
    //#unroll r ROW_FRAGMENTS
    //#unroll g GROUPS
    //#unroll c GROUP_FRAGMENTS
    var sums_$r_$g_$c = Products();
    //#end
    //#end
    //#end
    for (var panel = 0u; panel < panel_count; panel++) {
      if !ONE_PANEL { workgroupBarrier(); }
      next_stage += STAGE_LENGTH;
      //#unroll i STAGE_LOADS
      if $i * LANES + lane < STAGE_LENGTH { stage[$i * LANES + lane] = fetched_$i; }
      fetched_$i = centroid_halves[next_stage + $i * LANES + lane];
      //#end
      workgroupBarrier();
      //#unroll k PANEL_FRAGMENTS
      //#if ONE_PANEL
      //#else
      //#unroll r ROW_FRAGMENTS
      let rows_$r_$k = load_rows(first_row + $r * SIDE, panel * PANEL_FRAGMENTS + $k);
      //#end
      //#end
      //#unroll g GROUPS
      //#unroll c GROUP_FRAGMENTS
      {
        let start = (32u * $g + $c * SIDE) * STAGE_STRIDE + $k * SIDE_OCTETS;
        let left = subgroupMatrixLoad<Centroids, row_major>(&stage, start, STAGE_STRIDE);
        //#unroll r ROW_FRAGMENTS
        sums_$r_$g_$c = subgroupMatrixMultiplyAccumulate(left, rows_$r_$k, sums_$r_$g_$c);
        //#end
      }
      //#end
      //#end
      //#end
    }

    //#unroll g GROUPS
    if $g > 0 { workgroupBarrier(); }
    //#unroll r ROW_FRAGMENTS
    //#unroll c GROUP_FRAGMENTS
    subgroupMatrixStore<col_major>(
      &products, (subgroup * SUBGROUP + $r * SIDE) * PRODUCT_STRIDE + $c * SIDE / 4, sums_$r_$g_$c, PRODUCT_STRIDE);
    //#end
    //#end
    workgroupBarrier();
    scan_group(row, lane, first + 32u * $g, error_$g);
    //#end
  }
  if row < space.row_count { decide(row); }
}
