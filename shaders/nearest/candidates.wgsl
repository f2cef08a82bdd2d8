// What the two tensor kernels share. Tensor cores multiply the f16 copies from halve.wgsl into minus a lower bound for each
// row and anchor, so the greatest product wins. A row keeps the anchors that its best upper bound does not rule out,
// and the shared function decides among those. halve.wgsl has the proof.
//
// Needs     SUBGROUP, SUBGROUPS  invocations of a subgroup, and subgroups of a workgroup
//           ROW_FRAGMENTS        SUBGROUP / SIDE;  GROUP_FRAGMENTS  32 / SIDE
//           STAGE_LOADS          vec4u that an invocation copies of each panel
// Bindings  5 row_halves, 6 anchor_halves, 7 errors  read  from halve.wgsl
//           8 anchor_count  uniform
// Shape     An invocation owns a row. Products come back through workgroup memory in groups of 32 anchors. All rows
//           hold their run-offs together after every 32 groups, because one row alone would hold up its whole workgroup.

enable f16;
enable subgroups;
enable chromium_experimental_subgroup_matrix;
diagnostic(off, chromium.subgroup_matrix_uniformity);

@group(0) @binding(5) var<storage, read> row_halves: array<vec4u>;
@group(0) @binding(6) var<storage, read> anchor_halves: array<vec4u>;
@group(0) @binding(7) var<storage, read> errors: array<vec4f>;
@group(0) @binding(8) var<uniform> anchor_count: u32;

alias Left = subgroup_matrix_left<f16, SIDE, SIDE>;
alias Right = subgroup_matrix_right<f16, SIDE, SIDE>;
alias Products = subgroup_matrix_result<f32, SIDE, SIDE>;

const LANES = SUBGROUP * SUBGROUPS;
const STAGE_LENGTH = TILE * STAGE_STRIDE;
const PRODUCT_STRIDE = 9;
const EPOCH = 1024u;
const NONE = 0xffffffffu;

var<workgroup> stage: array<vec4u, STAGE_LENGTH>;
var<workgroup> products: array<vec4f, LANES * PRODUCT_STRIDE>;

// The row's share of an error for each unit of an anchor's norm, and of what an anchor lost; then its own error.
var<private> row_errors: vec3f;
var<private> greatest: f32 = -MAX_F32;
// An anchor whose product is below this cannot be the nearest.
var<private> limit: f32 = -MAX_F32;
// This epoch's candidates: a bit for each group that has any, and a word for each group.
var<private> live_groups: u32;
var<private> candidates: array<u32, 32>;
// Of earlier epochs: a lone candidate whose distance was never needed, or else the verdict among several.
var<private> held: u32 = NONE;
var<private> verdict: Verdict = UNDECIDED;
var<private> has_verdict: bool;

fn begin_row(row: u32) {
  let marks = row_halves[row_octet_index(row, OCTETS - 1)];
  let own = unpack2x16float(marks.x);
  row_errors = vec3f(own, select((FEATURES + 8) * 0x1.04p-24f * own.y * own.y, 0x1p100f, marks.y != 0u));
}

fn scan_group(lane: u32, first: u32) {
  let error = errors[first / 32u];
  var tops = vec4f(-MAX_F32);
  //#unroll i 8
  let products_$i = products[lane * PRODUCT_STRIDE + $i];
  tops = max(tops, products_$i);
  //#end
  let top = max(max(tops.x, tops.y), max(tops.z, tops.w));
  limit = max(limit, top - (dot(row_errors.xy, error.xy) + error.z + row_errors.z));
  if top < limit || first >= anchor_count { return; }

  if greatest < limit {
    live_groups = 0u;
    held = NONE;
    has_verdict = false;
    verdict = Verdict(UNDECIDED.distance, UNDECIDED.index, verdict.compared_count);
  }
  greatest = max(greatest, top);
  // Shifting in a difference's sign is cheaper than comparing and selecting.
  var below = 0u;
  //#unroll i 8
  let products_down_$i = array(products_7, products_6, products_5, products_4, products_3, products_2, products_1, products_0)[$i];
  //#unroll j 4
  below = (below << 1u) | (bitcast<u32>(products_down_$i[3 - $j] - limit) >> 31u);
  //#end
  //#end
  let found = ~below & (0xffffffffu >> (32u - min(32u, anchor_count - first)));
  candidates[first / 32u % 32u] = found;
  live_groups |= u32(found != 0u) << (first / 32u % 32u);
}

// `last` is any anchor of the epoch that has been scanned.
fn end_epoch(row: u32, last: u32) {
  if live_groups == 0u || row >= space.row_count { return; }
  var first = last / EPOCH * EPOCH + 32u * firstTrailingBit(live_groups);
  var rest = candidates[firstTrailingBit(live_groups)];
  live_groups &= live_groups - 1u;
  if live_groups == 0u && countOneBits(rest) == 1u && held == NONE && !has_verdict {
    held = first + firstTrailingBit(rest);
    return;
  }
  has_verdict = true;
  // Each turn takes one candidate, whatever its group, so that a subgroup's rows are decided side by side.
  while rest != 0u {
    var index = held;
    if held == NONE {
      index = first + firstTrailingBit(rest);
      rest &= rest - 1u;
    }
    held = NONE;
    if rest == 0u && live_groups != 0u {
      first = last / EPOCH * EPOCH + 32u * firstTrailingBit(live_groups);
      rest = candidates[firstTrailingBit(live_groups)];
      live_groups &= live_groups - 1u;
    }
    verdict = compare_exactly(verdict, row, index);
  }
}

fn end_row(row: u32) {
  if verdict.compared_count > 0u { count_run_off(verdict); }
  if row < space.row_count { assignments[row] = select(held, verdict.index, held == NONE); }
}
